package rig

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
)

var (
	// cacheDir is read before any test can move the home folder.
	cacheDir, errNoCache = os.UserCacheDir()
	binaryDir            string
)

// build keeps one binary for all packages, which go build links again only if the code has changed.
// Each package runs a hard link to it, which a later build leaves as it is.
var build = sync.OnceValues(func() (path string, err error) {
	dir := filepath.Join(cacheDir, "halfspan-tests")
	if err := cmp.Or(errNoCache, os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	shared := filepath.Join(dir, "halfspan")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", shared, "halfspan/cmd/halfspan").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	if binaryDir, err = os.MkdirTemp(dir, "run-"); err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "halfspan")
	return path, os.Link(shared, path)
})

type suite struct{ *testing.M }

func (s suite) Run() int {
	defer func() { _ = os.RemoveAll(binaryDir) }()
	return s.M.Run()
}

// Main runs a package's tests and then removes the database and the binary. Call it from TestMain.
func Main(m *testing.M) { storetest.Main(suite{m}) }

// Binary returns the path of halfspan, built once for the package's tests.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	Must(t, err)
	return path
}

// A Process is a running halfspan.
type Process struct {
	*exec.Cmd
	output lockedBuffer
	exited chan struct{}
}

// Serve runs halfspan serve with the arguments and extra environment, and returns once it is ready
// at origin. It is stopped when the test ends.
func Serve(t testing.TB, origin string, env []string, args ...string) *Process {
	t.Helper()
	cmd := exec.Command(Binary(t), append([]string{"serve"}, args...)...)
	cmd.Env = append(append(os.Environ(), "DATABASE_URL="), env...)
	return Launch(t, origin, cmd)
}

// Launch is Serve for a command that the test has prepared.
func Launch(t testing.TB, origin string, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, exited: make(chan struct{})}
	p.Stdout, p.Stderr = &p.output, &p.output
	Must(t, p.Start())
	go func() {
		_ = p.Wait() // ProcessState has the result.
		close(p.exited)
	}()
	t.Cleanup(func() { p.End(syscall.SIGTERM) })
	Eventually(t, "halfspan serve is ready", func() bool {
		select {
		case <-p.exited:
			t.Fatalf("halfspan serve ended:\n%s", p.Log())
		default:
		}
		response, err := http.Get(origin + protocol.ReadyPath)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return p
}

// End signals the process and waits for it to exit.
func (p *Process) End(signal os.Signal) {
	_ = p.Process.Signal(signal) // It may have exited already.
	<-p.exited
}

// Log is what the process has printed.
func (p *Process) Log() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.buffer.String()
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}
