package rig

import (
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

	"halfspan/store/storetest"
)

// NotesSite has one workflow, save, that posts a form with a text to /notes.
const NotesSite = `site: Notes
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

// An Install is what an operator has: the binary, a site file, a data folder and a database. Each
// command reads the fields as they then are, and a copy is a second guardian of the same site.
type Install struct {
	// Process is the latest that Serve started.
	*Process
	App                *App
	Origin, File, Data string
	// Database is empty for the private PostgreSQL.
	Database string
	Env      []string

	t testing.TB
}

// NewInstall writes a site file whose two %s are its origin and app's address. It starts no halfspan.
func NewInstall(t testing.TB, siteFile string, app http.Handler) *Install {
	t.Helper()
	in := &Install{
		t: t, App: NewApp(t, app), Origin: "http://" + FreeAddress(t),
		File: filepath.Join(t.TempDir(), "site.yaml"), Data: t.TempDir(), Database: storetest.URL(t),
	}
	in.Write(fmt.Sprintf(siteFile, in.Origin, in.App.URL))
	return in
}

// Write replaces the site file.
func (in *Install) Write(text string) { Must(in.t, os.WriteFile(in.File, []byte(text), 0o600)) }

// Command prepares halfspan with these arguments.
func (in *Install) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Binary(in.t), args...)
	cmd.Env = append(append(os.Environ(), "DATABASE_URL="+in.Database, "HALFSPAN_DATA="+in.Data), in.Env...)
	return cmd
}

// Serve publishes every workflow, and returns once the site is ready at Origin.
func (in *Install) Serve(args ...string) *Install {
	in.t.Helper()
	in.Process = Launch(in.t, in.Origin, in.Command(append([]string{"serve", "--drafts", in.File}, args...)...))
	return in
}

// Agent opens a session in a browser whose sid cookie is made from login.
func (in *Install) Agent(login string) *Agent {
	in.t.Helper()
	a := NewAgent(in.t, in.Origin)
	origin, err := url.Parse(in.Origin)
	Must(in.t, err)
	a.Jar.SetCookies(origin, []*http.Cookie{{Name: "sid", Value: login + "-login-of-some-length"}}) //nolint:gosec // It is a client's copy.
	return a
}

// try runs a command to its end. Whatever it prints must be safe for a terminal.
func (in *Install) try(args ...string) (stdout, stderr string, err error) {
	in.t.Helper()
	var out, complaint strings.Builder
	cmd := in.Command(args...)
	cmd.Stdout, cmd.Stderr = &out, &complaint
	err = cmd.Run()
	if all := out.String() + complaint.String(); strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		in.t.Errorf("%q printed a control character: %q", args, all)
	}
	return out.String(), complaint.String(), err
}

// Says runs a command that must succeed and print want, and returns all that it printed.
func (in *Install) Says(want string, args ...string) string {
	in.t.Helper()
	stdout, stderr, err := in.try(args...)
	if err != nil || !strings.Contains(stdout, want) {
		in.t.Fatalf("%q: %v, want %q in:\n%s%s", args, err, want, stdout, stderr)
	}
	return stdout
}

// Fails runs a command that must fail, with want on its standard error.
func (in *Install) Fails(want string, args ...string) {
	in.t.Helper()
	if stdout, stderr, err := in.try(args...); err == nil || !strings.Contains(stderr, want) {
		in.t.Fatalf("%q: %v, want a failure with %q:\n%s%s", args, err, want, stdout, stderr)
	}
}

// Decoded runs a command with --json.
func Decoded[T any](in *Install, args ...string) (value T) {
	in.t.Helper()
	Must(in.t, json.Unmarshal([]byte(in.Says("", append(args, "--json")...)), &value))
	return value
}
