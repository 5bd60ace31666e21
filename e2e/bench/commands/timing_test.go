//go:build bench && linux

// Package commands_test times each command on a usual input and on a far larger one. It fails only
// when a run did not do its work.
package commands_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"halfspan/e2e/rig"
)

var (
	rounds = flag.Int("rounds", 5, "how often each command runs")
	given  = flag.String("binary", "", "a halfspan to time instead of this tree's")
)

func TestMain(m *testing.M) { rig.Main(m) }

func binary(t *testing.T) string {
	if *given != "" {
		return *given
	}
	return rig.Binary(t)
}

// enough is how long one figure may take before no further round of it is begun.
const enough = 5 * time.Second

// measure prints the median and the spread of the times that run returns, and how many there were.
func measure(name string, count int, run func() (took time.Duration, remark string)) {
	var times []float64
	var remark string
	for began := time.Now(); len(times) < count && time.Since(began) < enough; {
		var took time.Duration
		took, remark = run()
		times = append(times, took.Seconds()*1000)
	}
	count = len(times)
	slices.Sort(times)
	fmt.Printf("%-60s %9.2f ms (%.2f-%.2f, of %d) %s\n", name, (times[(count-1)/2]+times[count/2])/2, times[0], times[count-1], count, remark)
}

// command times halfspan, whose output must hold want.
func command(t *testing.T, name, want string, args ...string) {
	t.Helper()
	path := binary(t)
	measure(name, *rounds, func() (time.Duration, string) {
		var output bytes.Buffer
		cmd := exec.Command(path, args...)
		cmd.Stdout, cmd.Stderr = &output, &output
		began := time.Now()
		rig.Must(t, cmd.Start())
		peak := make(chan uint64, 1)
		go func() { peak <- peakMemory(cmd.Process.Pid) }()
		err := cmd.Wait() // A faulty file fails by design, so the output decides.
		took := time.Since(began)
		if !bytes.Contains(output.Bytes(), []byte(want)) {
			t.Fatalf("%s (%v) did not print %q:\n%s", name, err, want, output.Bytes()[max(0, output.Len()-2000):])
		}
		return took, fmt.Sprint(<-peak>>20, " MiB")
	})
}

// peakMemory polls, because the kernel's own figure for a child starts from its parent's.
func peakMemory(pid int) (peak uint64) {
	process, err := procfs.NewProc(pid)
	for ; err == nil; time.Sleep(5 * time.Millisecond) {
		var status procfs.ProcStatus
		status, err = process.NewStatus()
		peak = max(peak, status.VmHWM)
	}
	return peak
}

// numbered repeats text, with its number for each #.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

func fileOf(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	rig.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
