//go:build unix

package localpg

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"halfspan/workflows/limits"
)

// A process is one of PostgreSQL's programs, running.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set before exited closes
}

// start runs a program in a process group of its own, so that Ctrl-C reaches only Halfspan,
// which can then finish its writes before it stops the database.
func (f *folder) start(lock *os.File, program string, args ...string) (*process, error) {
	log, err := f.newLog()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: f.runAs}

	p := &process{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux ties a child to the thread that started it, so that thread must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		untie, err := startTied(cmd)
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			untie()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// stop asks for PostgreSQL's fast shutdown, then its immediate one. Neither loses a commit.
func (p *process) stop() error {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = p.cmd.Process.Signal(signal) // fails only once it has exited
		select {
		case <-p.exited:
			return nil
		case <-time.After(limits.DatabaseStop):
		}
	}
	return fmt.Errorf("PostgreSQL (process %d) does not stop", p.cmd.Process.Pid)
}
