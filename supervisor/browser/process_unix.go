//go:build unix

package browser

import (
	"os"
	"os/exec"
	"syscall"
)

// connect gives the browser its ends of the pipe, and a process group of its own.
func connect(cmd *exec.Cmd, commands, answers *os.File) {
	cmd.ExtraFiles = []*os.File{commands, answers}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

// killAll ends the browser with its helpers. It fails only if they have all gone.
func killAll(process *os.Process) {
	_ = syscall.Kill(-process.Pid, syscall.SIGKILL)
}
