//go:build unix

package demo

import "syscall"

// detached keeps a signal to one client's process group from a stage that others use.
var detached = &syscall.SysProcAttr{Setsid: true}
