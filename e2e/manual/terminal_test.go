package manual_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"halfspan/e2e/rig"
)

// A terminal is a shell that stops at the first command to fail.
type terminal struct {
	shell *exec.Cmd
	keys  io.WriteCloser
	lines *bufio.Scanner
	t     *testing.T
}

func openTerminal(t *testing.T, shell *exec.Cmd) *terminal {
	screen, err := shell.StdoutPipe()
	rig.Must(t, err)
	shell.Stderr = shell.Stdout
	keys, err := shell.StdinPipe()
	rig.Must(t, err)
	rig.Must(t, shell.Start())
	s := &terminal{shell, keys, bufio.NewScanner(screen), t}
	t.Cleanup(s.close)
	return s
}

// close presses Ctrl-C, and waits for what was running to end.
func (s *terminal) close() {
	_, _ = s.keys.Close(), s.shell.Process.Signal(os.Interrupt) // It may have ended already.
	for s.lines.Scan() {
		s.t.Log(s.lines.Text())
	}
	_ = s.shell.Wait()
}

// enter types a command, and gives each line that it prints to read, up to one that has last in it.
func (s *terminal) enter(command, last string, read func(line string)) {
	_, err := fmt.Fprintln(s.keys, command)
	rig.Must(s.t, err)
	for s.lines.Scan() {
		if read(s.lines.Text()); strings.Contains(s.lines.Text(), last) {
			return
		}
	}
	s.t.Fatalf("this failed: %s", command)
}
