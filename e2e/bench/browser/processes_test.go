//go:build bench && linux

package browser_test

import (
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"halfspan/e2e/rig"
)

// exitGrace is how long a run's processes get to end by themselves.
const exitGrace = 3 * time.Second

// descendants lists this test's live processes, without the spared ones and theirs.
func descendants(t *testing.T, spared []procfs.Proc) []procfs.Proc {
	t.Helper()
	all, err := procfs.AllProcs()
	rig.Must(t, err)
	children := map[int][]procfs.Proc{}
	for _, p := range all {
		isSpared := slices.ContainsFunc(spared, func(s procfs.Proc) bool { return s.PID == p.PID })
		if stat, err := p.Stat(); err == nil && stat.State != "Z" && !isSpared {
			children[stat.PPID] = append(children[stat.PPID], p)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

func pssBytes(processes []procfs.Proc) (total uint64) {
	for _, p := range processes {
		if memory, err := p.ProcSMapsRollup(); err == nil { // It may have ended since it was listed.
			total += memory.Pss
		}
	}
	return total
}

// endRun keeps one run's processes from slowing the next, or counting in its memory.
func endRun(t *testing.T, spared []procfs.Proc) {
	t.Helper()
	deadline := time.Now().Add(exitGrace)
	rig.Eventually(t, "the run's processes end", func() bool {
		left := descendants(t, spared)
		if time.Now().After(deadline) {
			for _, p := range left {
				_ = syscall.Kill(p.PID, syscall.SIGKILL) // It may have ended since it was listed.
			}
		}
		return len(left) == 0
	})
}
