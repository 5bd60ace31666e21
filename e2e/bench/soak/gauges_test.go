//go:build soak && linux

package soak_test

import (
	"bufio"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/procfs"

	"halfspan/e2e/rig"
	"halfspan/store/storetest"
)

const mebibyte = 1 << 20

// A gauge is something that must not keep growing. It may rise by slack, and by a share of itself.
type gauge struct {
	of, name     string
	slack, share float64
	read         func() float64
}

// gauges have a slack that covers their noise. Resident memory has the most, since it follows the collector's cycle.
func (d *deployment) gauges(t *testing.T) []gauge {
	serve, mcp := process(t, d.serve.Process.Pid), process(t, d.mcp.Process.Pid)
	return []gauge{
		{"serve", "heap", 2, 0, func() float64 { return d.metric(t, "go_gc_heap_live_bytes") / mebibyte }},
		{"serve", "RSS", 8, 0.1, func() float64 { return d.metric(t, "process_resident_memory_bytes") / mebibyte }},
		{"serve", "gorout.", 10, 0, func() float64 { return d.metric(t, "go_goroutines") }},
		{"serve", "files", 2, 0, func() float64 { return descriptors(t, serve, false) }},
		{"serve", "sockets", 6, 0, func() float64 { return descriptors(t, serve, true) }},
		{"database", "conns", 2, 0, func() float64 {
			return storetest.Value[float64](t, d.database, `SELECT count(*)::float8 FROM pg_stat_activity
				WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`)
		}},
		{"mcp", "heap", 2, 0, func() float64 { return float64(d.trace.heap.Load()) }},
		{"mcp", "RSS", 4, 0.1, func() float64 { return float64(stat(t, mcp).ResidentMemory()) / mebibyte }},
		{"mcp", "gorout.", 5, 0, func() float64 { return float64(d.trace.goroutines.Load()) }},
		{"mcp", "files", 2, 0, func() float64 { return descriptors(t, mcp, false) }},
		{"mcp", "sockets", 4, 0, func() float64 { return descriptors(t, mcp, true) }},
		{"browser", "procs", 1, 0, func() float64 { return float64(len(descendants(t, mcp.PID))) }},
		// Its shared pages are left out, since their share moves with every other browser on the machine.
		{"browser", "private", 8, 0.1, func() (total float64) {
			for _, p := range descendants(t, mcp.PID) {
				if memory, err := p.ProcSMapsRollup(); err == nil { // It may have ended since it was listed.
					total += float64(memory.PrivateDirty) / mebibyte
				}
			}
			return total
		}},
	}
}

func (s *site) metric(t testing.TB, name string) float64 {
	t.Helper()
	response, err := http.Get("http://" + s.metrics + "/metrics")
	rig.Must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	rig.Must(t, err)
	_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatalf("there is no metric %s", name)
	}
	return value
}

func process(t testing.TB, pid int) procfs.Proc {
	p, err := procfs.NewProc(pid)
	rig.Must(t, err)
	return p
}

func stat(t testing.TB, p procfs.Proc) procfs.ProcStat {
	s, err := p.Stat()
	rig.Must(t, err)
	return s
}

// descriptors counts a process's open sockets, or all else that it has open.
func descriptors(t *testing.T, p procfs.Proc, sockets bool) float64 {
	targets, err := p.FileDescriptorTargets()
	rig.Must(t, err)
	return float64(len(slices.DeleteFunc(targets, func(target string) bool { return strings.HasPrefix(target, "socket:") != sockets })))
}

// descendants includes processes that have ended and were never waited for.
func descendants(t *testing.T, pid int) []procfs.Proc {
	all, err := procfs.AllProcs()
	rig.Must(t, err)
	children := map[int][]procfs.Proc{}
	for _, p := range all {
		if s, err := p.Stat(); err == nil {
			children[s.PPID] = append(children[s.PPID], p)
		}
	}
	found := children[pid]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

// mcp serves no metrics, so its runtime is asked to print each collection, and its goroutines each second.
const traceSetting = "GODEBUG=gctrace=1,schedtrace=1000,scheddetail=1"

var (
	collectionLine = regexp.MustCompile(`\d+->\d+->(\d+) MB`)
	goroutineLine  = regexp.MustCompile(`^\s+G\d+: status=(\d+)`)
)

// A runtimeTrace holds what was last printed. heap is in whole MiB.
type runtimeTrace struct{ heap, goroutines atomic.Int64 }

func (r *runtimeTrace) follow(log io.Reader) {
	const dead = "6"
	var counted int64
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := collectionLine.FindStringSubmatch(lines.Text()); found != nil {
			live, _ := strconv.ParseInt(found[1], 10, 64) // The pattern took digits.
			r.heap.Store(live)
		} else if found := goroutineLine.FindStringSubmatch(lines.Text()); found != nil && found[1] != dead {
			counted++
		} else if strings.HasPrefix(lines.Text(), "SCHED ") {
			r.goroutines.Store(counted)
			counted = 0
		}
	}
}
