//go:build unix

// Package faults_test runs tasks across three guardians while they, the database and the
// application's connections fail. The seed fixes the tasks and the faults, but not their timing.
package faults_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/store/localpg"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

var (
	tasks = flag.Int("tasks", 300, "how many tasks to run")
	seed  = flag.Uint64("seed", 1, "chooses the tasks, the guardians and the faults")
)

const (
	agents = 24
	// taskPatience outlasts any one fault on a loaded machine.
	taskPatience = time.Minute
)

func TestMain(m *testing.M) { rig.Main(m) }

// A fleet is three guardians on one database.
type fleet struct {
	origin, dir, databaseDir string
	addresses                [3]string
	guardians                [3]*rig.Process
	database                 *localpg.Server
	transport                *http.Transport
}

func startFleet(t *testing.T, upstream string, siteBudget int) *fleet {
	f := &fleet{dir: t.TempDir(), transport: &http.Transport{MaxIdleConnsPerHost: 4 * agents}}
	var err error
	f.databaseDir, err = os.MkdirTemp("/tmp", "halfspan-faults-") // A short path keeps its URL across restarts.
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, os.RemoveAll(f.databaseDir)) })
	f.database, err = localpg.Start(t.Context(), f.databaseDir)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, f.database.Stop()) })
	for i := range f.addresses {
		f.addresses[i] = rig.FreeAddress(t)
		if i == 0 {
			f.origin = "http://" + f.addresses[0]
			rig.Must(t, os.WriteFile(filepath.Join(f.dir, "site.yaml"), fmt.Appendf(nil, siteFile, f.origin, upstream, subjectBudget, siteBudget), 0o600))
		}
		f.serve(t, i)
	}
	return f
}

func (f *fleet) serve(t *testing.T, i int) {
	f.guardians[i] = rig.Serve(t, "http://"+f.addresses[i], []string{"DATABASE_URL=" + f.database.URL()},
		filepath.Join(f.dir, "site.yaml"), "--drafts", "--data", f.dir, "--listen", f.addresses[i])
}

// end stops a guardian. The dispatches' primary key would hide a broken single-use check from the
// application, so the guardian must never have needed it.
func (f *fleet) end(t *testing.T, i int, signal syscall.Signal) {
	f.guardians[i].End(signal)
	if strings.Contains(f.guardians[i].Log(), "dispatches_pkey") {
		t.Errorf("guardian %d accepted a spent permit, and only the database stopped it", i)
	}
}

func (f *fleet) restartDatabase(t *testing.T) {
	rig.Must(t, f.database.Stop())
	database, err := localpg.Start(t.Context(), f.databaseDir)
	rig.Must(t, err)
	f.database = database
}

// crashDatabase is PostgreSQL's immediate shutdown, after which it must replay its log.
func (f *fleet) crashDatabase(t *testing.T) {
	text := storetest.Value[string](t, f.database.URL(), `SELECT pg_read_file('postmaster.pid')`)
	pid, err := strconv.Atoi(strings.Fields(text)[0])
	rig.Must(t, err)
	rig.Must(t, syscall.Kill(pid, syscall.SIGQUIT))
}

// inject causes fault number n, and repairs it.
func (f *fleet) inject(t *testing.T, n int, random *rand.Rand) string {
	switch n % 6 {
	case 2:
		f.restartDatabase(t)
		return "database restarted"
	case 5:
		f.crashDatabase(t)
		f.restartDatabase(t)
		return "database crashed"
	}
	i := random.IntN(len(f.guardians))
	f.end(t, i, syscall.SIGKILL)
	f.serve(t, i)
	return "guardian killed"
}

func TestNoFaultRepeatsOrLosesAWrite(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	app := &till{}
	for id := range *tasks {
		app.plans = append(app.plans, newPlan(id, random))
	}
	upstream := httptest.NewServer(app)
	t.Cleanup(upstream.Close)
	siteBudget := 2 * *tasks // About half of what the gifts ask for.
	f := startFleet(t, upstream.URL, siteBudget)

	happened := &counts{of: map[string]int{}}
	queue := make(chan plan, agents)
	var working sync.WaitGroup
	for range agents {
		working.Go(func() {
			for p := range queue {
				ctx, cancel := context.WithTimeout(t.Context(), taskPatience)
				(&hopper{fleet: f, random: rand.New(rand.NewPCG(*seed, uint64(p.id)+1))}).run(ctx, p, happened)
				if ctx.Err() != nil {
					happened.add("stuck")
				}
				cancel()
			}
		})
	}
	tasksPerFault := min(max(*tasks/13, 1), 100)
	for _, p := range app.plans {
		if queue <- p; (p.id+1)%tasksPerFault == 0 {
			happened.add(f.inject(t, p.id/tasksPerFault, random))
		}
	}
	close(queue)
	working.Wait()

	url := f.database.URL()
	storetest.Advance(t, url, limits.DispatchOverdue+time.Second)
	rig.Eventually(t, "every dispatch has an outcome", func() bool {
		return storetest.Value[int](t, url, `SELECT count(*) FROM dispatches WHERE outcome = 'pending'`) == 0
	})
	for i := range f.guardians {
		f.end(t, i, syscall.SIGTERM)
	}
	upstream.Close()
	audit(t, url, app.seen, siteBudget, happened)

	t.Logf("seed %d, %d tasks, %d requests received: %v", *seed, *tasks, len(app.seen), happened.of)
	for _, what := range []string{
		"guardian killed", "database restarted", "database crashed", "guardian unreachable", "guardian unavailable",
		string(dropUnread), string(dropApplied), "already_dispatched", "budget_exceeded", "outcome failed", "outcome uncertain",
		"site budget ran out", "subject budget ran out", "sent twice as declared",
	} {
		if happened.of[what] == 0 {
			t.Errorf("this never happened: %s", what)
		}
	}
	if happened.of["stuck"] > 0 || happened.of["task succeeded"] < *tasks/4 {
		t.Errorf("%d tasks were stuck and %d succeeded, want none and at least a quarter", happened.of["stuck"], happened.of["task succeeded"])
	}
}
