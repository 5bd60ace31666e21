package browser

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// connect gives the browser its ends of the pipe.
func connect(cmd *exec.Cmd, commands, answers *os.File) {
	in, out := syscall.Handle(commands.Fd()), syscall.Handle(answers.Fd())
	cmd.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: []syscall.Handle{in, out}}
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", in, out))
}

// killAll ends the browser, whose job object takes its helpers along. It fails only if it has gone.
func killAll(process *os.Process) {
	_ = process.Kill()
}
