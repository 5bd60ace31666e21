package operate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"halfspan/e2e/rig"
	"halfspan/store/storetest"
)

func TestMain(m *testing.M) { rig.Main(m) }

const siteFile = `site: Notes
origin: %s
upstream: %s
login: {cookies: [sid]}
routes:
  new: {path: /new, controls: {save: {role: button, name: Save}}}
operations:
  save:
    request: POST /notes
    form: {text: {opaque: 20}}
    succeeds: {status: 200}
workflows:
  save:
    start: new
    steps: [{click: new.save, sends: save}]
`

var save = rig.Assignment("save", nil)

// A site is halfspan serve in front of an application that hangs up on the note "drop".
type site struct {
	*rig.Process
	t                      *testing.T
	origin, data, database string
}

func serve(t *testing.T, database func(testing.TB) string, args ...string) *site {
	return serveFile(t, siteFile, database, args...)
}

func serveFile(t *testing.T, text string, database func(testing.TB) string, args ...string) *site {
	t.Parallel()
	app := rig.NewApp(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("text") == "drop" {
			panic(http.ErrAbortHandler)
		}
	}))
	s := &site{t: t, origin: "http://" + rig.FreeAddress(t), data: t.TempDir(), database: database(t)}
	file := filepath.Join(t.TempDir(), "site.yaml")
	rig.Must(t, os.WriteFile(file, fmt.Appendf(nil, text, s.origin, app.URL), 0o600))
	s.Process = rig.Serve(t, s.origin, []string{"DATABASE_URL=" + s.database, "OPENAI_API_KEY=test-key"}, append([]string{"--drafts", "--data", s.data, file}, args...)...)
	return s
}

var shared = storetest.URL

func private(testing.TB) string { return "" }

func (s *site) agent(login string) *rig.Agent {
	a := rig.NewAgent(s.t, s.origin)
	origin, err := url.Parse(s.origin)
	rig.Must(s.t, err)
	a.Jar.SetCookies(origin, []*http.Cookie{{Name: "sid", Value: login + "-login-of-some-length"}})
	return a
}

func (s *site) run(args ...string) (stdout, stderr string, err error) {
	var out, errs bytes.Buffer
	cmd := exec.Command(rig.Binary(s.t), append(args, "--data", s.data)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "DATABASE_URL="+s.database), &out, &errs
	err = cmd.Run()
	return out.String(), errs.String(), err
}

// try runs a command whose output must be safe for a terminal.
func (s *site) try(args ...string) (stdout, stderr string, err error) {
	s.t.Helper()
	stdout, stderr, err = s.run(args...)
	if strings.ContainsFunc(stdout+stderr, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		s.t.Errorf("%q printed a control character: %q", args, stdout+stderr)
	}
	return stdout, stderr, err
}

func (s *site) says(want string, args ...string) string {
	s.t.Helper()
	stdout, stderr, err := s.try(args...)
	if err != nil || !strings.Contains(stdout, want) {
		s.t.Fatalf("%q: %v, want %q in:\n%s%s", args, err, want, stdout, stderr)
	}
	return stdout
}

func (s *site) fails(want string, args ...string) {
	s.t.Helper()
	if stdout, stderr, err := s.try(args...); err == nil || !strings.Contains(stderr, want) {
		s.t.Fatalf("%q: %v, want a failure with %q:\n%s%s", args, err, want, stdout, stderr)
	}
}

func decoded[T any](s *site, args ...string) (value T) {
	s.t.Helper()
	rig.Must(s.t, json.Unmarshal([]byte(s.says("", append(args, "--json")...)), &value))
	return value
}
