package manual_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"halfspan/e2e/rig"
)

// commands returns what the page tells a reader to type, in order. A server that it gives to an MCP
// client, on a command line or in JSON, counts as a command too.
func (p page) commands(t *testing.T) (commands []string) {
	for _, b := range p.blocks {
		switch b.language {
		case "sh", "bash", "shell", "console":
			script, err := syntax.NewParser().Parse(strings.NewReader(b.text), p.name)
			rig.Must(t, err)
			for _, statement := range script.Stmts {
				command := b.text[statement.Pos().Offset():statement.End().Offset()]
				commands = append(commands, command)
				if _, server, found := strings.Cut(command, " -- "); found && strings.Contains(command, " mcp add ") {
					commands = append(commands, server)
				}
			}
		case "json":
			commands = append(commands, serversIn(t, b.text)...)
		}
	}
	return commands
}

func serversIn(t *testing.T, configuration string) (commands []string) {
	if !strings.Contains(configuration, `"command"`) {
		return nil
	}
	type servers = map[string]struct {
		Command string
		Args    []string
	}
	var file struct{ MCPServers, Servers servers }
	rig.Must(t, json.Unmarshal([]byte(configuration), &file))
	for _, s := range slices.Concat(slices.Collect(maps.Values(file.MCPServers)), slices.Collect(maps.Values(file.Servers))) {
		commands = append(commands, strings.Join(append([]string{path.Base(s.Command)}, s.Args...), " "))
	}
	if commands == nil {
		t.Errorf("no server was found in %s", configuration)
	}
	return commands
}

// callsIn returns the words of each program that a line of shell starts, however deep in it.
func callsIn(line string) (calls [][]string, err error) {
	script, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, err
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		var words []string
		for _, word := range call.Args {
			value, err := expand.Literal(nil, word)
			if err != nil || value == "" {
				value = "VALUE"
			}
			words = append(words, value)
		}
		if words[0] == "sudo" && len(words) > 1 {
			if words = words[1:]; words[0] == "-u" && len(words) > 2 {
				words = words[2:]
			}
		}
		calls = append(calls, words)
		return true
	})
	return calls, nil
}

var (
	mentionsACall = regexp.MustCompile(`(^|[ (/])(halfspan|make) `)
	// signedPrefix is the text that begins a signed message, such as "halfspan evidence 1".
	signedPrefix = regexp.MustCompile(`^halfspan \w+ \d+$`)
)

// argumentsOf returns each distinct call of the program in the manual, in blocks and in running
// text, with a page that has it.
func argumentsOf(t *testing.T, program string) map[string]string {
	found := map[string]string{}
	for _, p := range allPages(t) {
		for _, line := range slices.Concat(p.commands(t), p.spans) {
			if !mentionsACall.MatchString(line) || signedPrefix.MatchString(line) {
				continue
			}
			calls, err := callsIn(line)
			if err != nil {
				t.Errorf("%s: %s: %v", p.name, line, err)
			}
			for _, words := range calls {
				if path.Base(words[0]) == program {
					found[strings.Join(words[1:], "\n")] = p.name
				}
			}
		}
	}
	if len(found) == 0 {
		t.Fatalf("the manual never calls %s", program)
	}
	return found
}

// accepts has halfspan parse the arguments. With --help first, it does nothing else.
func accepts(t *testing.T, arguments ...string) (complaint string, ok bool) {
	cmd := exec.Command(rig.Binary(t), append([]string{"--help"}, arguments...)...)
	output, err := cmd.CombinedOutput()
	return string(output), err == nil
}

func TestHalfspanHasEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	for _, wrong := range [][]string{{"no-such-command"}, {"owners", "no-such-command"}, {"serve", "site.yaml", "--no-such-flag"}} {
		if _, ok := accepts(t, wrong...); ok {
			t.Fatalf("halfspan %q passes, so this test proves nothing", wrong)
		}
	}
	for call, name := range argumentsOf(t, "halfspan") {
		arguments := strings.FieldsFunc(call, func(r rune) bool { return r == '\n' })
		if complaint, ok := accepts(t, arguments...); !ok {
			t.Errorf("%s: halfspan %s\n%s", name, strings.Join(arguments, " "), complaint)
		}
	}
}

func TestTheMakefileHasEveryTargetAndVariable(t *testing.T) {
	t.Parallel()
	makefile := string(readFile(t, "Makefile"))
	for call, name := range argumentsOf(t, "make") {
		for word := range strings.Lines(call) {
			word = strings.TrimSpace(word)
			want := "\n" + word + ":"
			if variable, _, assigns := strings.Cut(word, "="); assigns {
				want = "$(" + variable + ")"
			}
			if !strings.Contains(makefile, want) {
				t.Errorf("%s: the Makefile does not know %s", name, word)
			}
		}
	}
}

func TestWholeSiteFilesLoad(t *testing.T) {
	t.Parallel()
	var files []string
	for _, p := range allPages(t) {
		for _, b := range p.blocks {
			if b.language == "yaml" && strings.Contains(b.text, "\norigin:") {
				files = append(files, filepath.Join(t.TempDir(), path.Base(p.name)+".yaml"))
				rig.Must(t, os.WriteFile(files[len(files)-1], []byte(b.text), 0o600))
			}
		}
	}
	// With no files, check fails too.
	if output, err := exec.Command(rig.Binary(t), append([]string{"check"}, files...)...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
