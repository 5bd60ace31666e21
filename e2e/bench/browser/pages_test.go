//go:build bench && linux

package browser_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/supervisor"
	"halfspan/workflows/page"
)

var (
	smallPage = invoices{rows: 200, fields: 6, paragraphs: 2}
	longTable = invoices{rows: 2_000, fields: 6, paragraphs: 20}
	longForm  = invoices{rows: 200, fields: 60, paragraphs: 2}
)

// observeAll fails the test unless the observation finds each of the page's controls once.
func (s *session) observeAll(v invoices) {
	s.agent.t.Helper()
	controls := s.call("observe", supervisor.OK, arguments{}).Observation.Controls
	if len(controls) != v.fields+2 || slices.ContainsFunc(controls, func(c page.ControlState) bool { return c.Count != 1 }) {
		s.agent.t.Fatalf("the observation has %.2000s", fmt.Sprint(controls))
	}
}

// serveAll keeps every contestant's server running for use.
func serveAll(t *testing.T, rest []*contestant, agents map[*contestant]*agent, use func(map[*contestant]*agent)) {
	if len(rest) == 0 {
		use(agents)
		return
	}
	rest[0].serve(t, func(a *agent, _ func() uint64) {
		agents[rest[0]] = a
		serveAll(t, rest[1:], agents, use)
	})
}

func TestObserveLongTable(t *testing.T) {
	site, shell := longTable.start(t), installed(t, "chromium-headless-shell")
	ours := supervising(t, shell, "mcp", "--site", site.Origin)
	others := peers(t, shell)
	all := append([]*contestant{ours}, others...)
	serveAll(t, all, map[*contestant]*agent{}, func(agents map[*contestant]*agent) {
		var s *session
		alternate(all, func(c *contestant, round int) {
			switch a := agents[c]; {
			case round == 0 && c == ours:
				s = a.openSite()
			case round == 0:
				c.visit(a, site.App.URL)
			case c == ours:
				c.note(round, sample{task: a.spend(func() { s.observeAll(longTable) })})
			default:
				c.note(round, sample{task: a.spend(func() { a.find(c.observe(a), "("+longTable.lastRow()+")") })})
			}
		})
	})

	observing := measure{"Observing, ms", 1, wholeTask.of}
	fmt.Printf("\nOne observation of a page (%v) that is open and has been observed before. Not like for like:\n", longTable)
	fmt.Print("Halfspan finds its configured controls, one of them by its row, and a peer describes the whole page.\n\n")
	printTable(t, "All on the headless shell", []measure{observing, textRead}, ours, others)
	printTargets(t, atLeast("Observing 2,000 rows: the fastest peer's time over ours", least(others, observing)/ours.median(observing), 20, "x"))
}

func TestEachTool(t *testing.T) {
	var headings []string
	var columns []*timings
	for _, v := range []invoices{smallPage, longForm, longTable} {
		site, times := v.start(t), &timings{}
		c := supervising(t, installed(t, "chromium-headless-shell"), "mcp", "--site", site.Origin)
		for round := range *rounds + 1 {
			c.serve(t, func(a *agent, _ func() uint64) {
				times.add(round, "mcp, until it has answered initialize", time.Since(a.started))
				v.useEachTool(a, site, round, times)
			})
		}
		if paid := site.App.Count(http.MethodPost, "/pay"); paid != *rounds+1 {
			t.Fatalf("the application got %d payments, want %d", paid, *rounds+1)
		}
		headings, columns = append(headings, v.String()), append(columns, times)
	}
	printTimings(t, "\nEach tool on a new server, ms: median (least-p99). propose fills every field, and pays one row.", headings, columns...)
}

func (v invoices) useEachTool(a *agent, site *rig.Rig, round int, times *timings) {
	timed := func(name string, work func()) { times.add(round, name, a.spend(work).waited) }
	notes := arguments{}
	for i := range v.fields {
		notes[fmt.Sprint("n", i)] = fmt.Sprint("Note ", i, " of round ", round)
	}
	var s *session
	var task supervisor.Result
	read := func(with arguments, want string) {
		if text := s.call("read_page", supervisor.OK, with).Untrusted.Text; !strings.Contains(text, want) {
			a.t.Fatalf("read_page lacks %q in %.300q", want, text)
		}
	}
	timed("open_site, with the rest of the browser's start", func() { s = a.openSite() })
	timed("observe", func() { s.observeAll(v) })
	timed("read_page", func() { read(arguments{}, "Payment is due") })
	timed("read_page, finding the last row", func() { read(arguments{"find": v.lastRow()}, v.lastRow()) })
	timed("start_task", func() { task = s.start("pay", notes) })
	rig.Must(a.t, site.Owner().Approve(a.t.Context(), task.Approval.URL))
	timed("await_decision, once approved", func() { s.call("await_decision", supervisor.Approved, arguments{}) })
	timed("propose", func() { s.propose(task) })
	times.add(round, "propose, for each step", a.waited/time.Duration(len(task.Steps)))
	timed("close_session", func() { s.call("close_session", supervisor.Closed, arguments{}) })
}
