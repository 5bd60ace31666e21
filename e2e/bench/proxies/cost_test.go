//go:build bench && linux

package proxies_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"sync"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
)

const fiveSteps = `
site: Bench
origin: http://127.0.0.1:1
upstream: http://127.0.0.1:2
limits: {session_burst: 100000}
routes:
  form: {path: /form, controls: {note: {label: Note}, next: {role: button, name: Next}}}
operations:
  write: {request: POST /write, inputs: {note: string}, form: {note: {input: note}}, succeeds: {status: 200}}
workflows:
  write:
    steps: [{id: a, click: form.next}, {id: b, click: form.next}, {id: c, click: form.next}, {id: d, fill: form.note, input: note}, {id: e, click: form.next, sends: write}]
`

// TestCostToTheDatabase gives the figures from which the manual estimates one PostgreSQL's reach.
func TestCostToTheDatabase(t *testing.T) {
	h := startHalfspan(t, application(t), size{})
	printCost(t, "An API call", h.databaseURL, func() int {
		calls := &contender{name: "Halfspan", address: h.address, load: h.calls}
		for range *rounds {
			calls.round(t)
		}
		h.checkRecorded(calls.finished)
		return calls.finished
	})

	r := rig.Start(t, fiveSteps, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	printCost(t, "A five-step task", r.DatabaseURL, func() int {
		const each = 40
		var agents sync.WaitGroup
		for range connections {
			agents.Go(func() {
				for range each {
					agent, note := rig.NewAgent(t, r.Origin), rand.Text()
					agent.Send(agent.Permit(rig.Assignment("write", map[string]any{"note": note}), rig.Form("/write", "note="+note)))
					if task := agent.Record(); task.Status != protocol.TaskDone {
						t.Errorf("a task ended %s", task.Status)
					}
				}
			})
		}
		agents.Wait()
		return connections * each
	})
}

func printCost(t *testing.T, name, url string, work func() (done int)) {
	used := func() (cpu, logged, stored float64) {
		for _, pid := range storetest.Value[[]int](t, url, `SELECT array_agg(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()`) {
			var nanoseconds float64
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid)); err == nil { // It may have just left.
				_, err = fmt.Sscan(string(stat), &nanoseconds)
				rig.Must(t, err)
			}
			cpu += nanoseconds
		}
		return cpu, storetest.Value[float64](t, url, `SELECT (pg_current_wal_lsn() - '0/0')::float8`),
			storetest.Value[float64](t, url, `SELECT pg_database_size(current_database())::float8`)
	}
	cpu, logged, stored := used()
	n := float64(work()) * 1000
	cpuAfter, loggedAfter, storedAfter := used()
	fmt.Printf("%-18s %4.0f µs of PostgreSQL's CPU, %4.1f kB of WAL, %4.1f kB stored\n", name, (cpuAfter-cpu)/n, (loggedAfter-logged)/n, (storedAfter-stored)/n)
}
