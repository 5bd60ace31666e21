package localpg

import (
	"os/exec"
	"syscall"
)

// startTied starts cmd so that it shuts down when this process dies, however that happens.
func startTied(cmd *exec.Cmd) (untie func(), err error) {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGINT
	return func() {}, cmd.Start()
}
