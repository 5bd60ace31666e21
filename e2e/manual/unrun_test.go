package manual_test

import (
	"regexp"
	"slices"
	"testing"
)

// An exemption's pattern matches "PAGE: COMMAND".
type exemption struct{ pattern, reason string }

// unrun lists every command in the manual that these tests do not run. Its halfspan flags and make
// targets are still checked. One flag is left out of a command that does run: --acme, which needs
// a public address and a certificate authority.
var unrun = []exemption{
	{`: make test$`, "it runs this test"},
	{`: go test `, "a benchmark, which takes minutes"},
	{`: claude `, "another product's CLI; the server that it is given does run"},
	{`^docs/install.md: `, "a package manager, the machine's services or the archives of make dist; the README's make install does run"},
	{`: halfspan (record|login) `, "a person works in its window; e2e/recording and e2e/agent play that person"},
	{`^docs/recording.md: halfspan verify `, "it needs that recording"},
	{`: halfspan review test `, "it needs a model"},
	{`: halfspan import `, "it needs the reader's own API description"},
}

// exempt returns the index in unrun of the command's exemption, or -1.
func exempt(p page, command string) int {
	return slices.IndexFunc(unrun, func(e exemption) bool { return regexp.MustCompile(e.pattern).MatchString(p.name + ": " + command) })
}

func TestEveryCommandIsRunOrExempt(t *testing.T) {
	t.Parallel()
	used := map[int]bool{}
	for _, p := range allPages(t) {
		for _, command := range p.commands(t) {
			i := exempt(p, command)
			if used[i] = true; i < 0 && guides[p.name] == nil {
				t.Errorf("%s: no test runs %q: add its page to guides, or list it in unrun", p.name, command)
			}
		}
	}
	for i, e := range unrun {
		if !used[i] {
			t.Errorf("the manual no longer has %s (%s): remove it from unrun", e.pattern, e.reason)
		}
	}
}
