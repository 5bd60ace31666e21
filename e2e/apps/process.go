// Package apps starts real, unchanged applications for tests, and puts Halfspan in front of them.
// Their site files, in sites, are examples to start from.
package apps

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"halfspan/e2e/rig"
)

// The account in each application that has accounts.
const (
	User     = "member"
	Password = "a-password-for-tests-1"
)

// A Server is a running application.
type Server struct {
	// URL reaches it directly, around Halfspan.
	URL string
	// User and Password are empty if it has no accounts.
	User, Password string
}

func (s Server) server() Server { return s }

// Secrets are what the login steps of the site files ask for.
func (s Server) Secrets() map[string]string {
	if s.User == "" {
		return nil
	}
	return map[string]string{"user": s.User, "password": s.Password}
}

// inRepository turns a path from the repository's root into an absolute one.
func inRepository(path string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", path)
}

// installed finds a program, by name or by absolute path, that the make target installs.
func installed(t testing.TB, program, target string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatalf("%v. Run `make %s`, which installs it.", err, target)
	}
	return path
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	rig.Must(t, os.WriteFile(path, []byte(text), 0o600))
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	rig.Must(t, err)
	return string(content)
}

// run runs a command to its end, and returns what it printed.
func run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// launch starts a server, waits until it answers readyURL with 200, and kills it when the test ends.
func launch(t testing.TB, cmd *exec.Cmd, readyURL string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	rig.Must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	tie(cmd)
	rig.Must(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It ends by being killed.
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have exited already.
		<-exited
		if output := readFile(t, log.Name()); t.Failed() {
			t.Logf("%s last printed:\n%s", filepath.Base(cmd.Path), output[max(0, len(output)-1000):])
		}
	})
	rig.Eventually(t, cmd.Path+" answers", func() bool {
		select {
		case <-exited:
			t.Fatalf("%s ended: %s", cmd.Path, cmd.ProcessState)
		default:
		}
		response, err := http.Get(readyURL) //nolint:gosec // The server that was just started.
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}
