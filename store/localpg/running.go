package localpg

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// RunsIn reports whether the cluster of a data folder is running, and starts nothing.
func RunsIn(dir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, "postgres", "data", "postmaster.pid")) // Without it there is no id to scan.
	var pid int
	if _, err := fmt.Sscan(string(text), &pid); err != nil || pid <= 0 {
		return false
	}
	process, err := os.FindProcess(pid)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}
