//go:build bench && linux

// Package browser_test times Halfspan over MCP: beside the browser tools that check nothing, on large
// pages, on real applications and with many sessions. It fails for work left undone, and never for a time.
package browser_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
)

var rounds = flag.Int("rounds", 3, "measured rounds, after one that warms the caches")

// thinking stands for a model's turn. In it each server and browser finishes what its start left to do.
const thinking = 400 * time.Millisecond

func TestMain(m *testing.M) {
	// Daemons that a peer detaches stay among this process's descendants, to be measured and ended.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		panic(err)
	}
	rig.Main(m)
}

// A contestant is one MCP server on one browser, with the script that works it.
type contestant struct {
	name string
	// bank returns the origin of the bank that keeps the ledger.
	bank     func(*testing.T) string
	server   func() *exec.Cmd
	open     func(a *agent, origin string)
	transfer func(a *agent, origin string, order bank.Order)
	// visit opens a page, and observe looks at it again with one call.
	visit   func(a *agent, url string) (page string)
	observe func(a *agent) (page string)
	// leave closes a browser that would outlive the server.
	leave func(*agent)
	// script, if set, makes the transfer with no server.
	script func(memo string) sample
	// hurried begins the task with no time for thinking.
	hurried bool
	samples []sample
}

type sample struct {
	firstPage     time.Duration
	task          cost
	toolListBytes int
	pssBytes      uint64
}

// alternate runs every entrant once a round, in an order that it reverses each time. Round 0 warms the caches.
func alternate[E any](entrants []E, run func(entrant E, round int)) {
	order := slices.Clone(entrants)
	for round := range *rounds + 1 {
		for _, entrant := range order {
			run(entrant, round)
		}
		slices.Reverse(order)
	}
}

func (c *contestant) note(round int, s sample) {
	if round > 0 {
		c.samples = append(c.samples, s)
	}
}

func TestTransferOnDefaultBrowsers(t *testing.T) {
	chromium, shell := installed(t, "chromium"), installed(t, "chromium-headless-shell")
	ours, others := halfspan(t, shell), slices.Insert(peers(t, chromium), 0, playwright(t, "Playwright MCP", chromium))
	race(t, append([]*contestant{ours}, others...))

	printMethod(t, chromium, shell)
	printTable(t, "Each on its default browser: Halfspan on the headless shell, the peers on Chromium", measures, ours, others)
	task := ours.median(wholeTask)
	printTargets(t,
		atLeast("Whole task: the fastest peer's time over ours", least(others, wholeTask)/task, 2, "x"),
		atLeast("Whole task: Playwright MCP's time over ours", others[0].median(wholeTask)/task, 10, "x"),
		atLeast("Start to first page: the fastest peer's time over ours", least(others, firstPage)/ours.median(firstPage), 2, "x"),
		atMost("Tool calls, approval included", ours.median(toolCalls), 4, ""),
		atMost("tools/list", ours.median(toolList), 8, " kB"),
		atMost("Text returned for the task", ours.median(textRead), 3, " kB"),
		atMost("Memory with one page open: ours over Playwright MCP's", ours.median(memory)/least(others[:2], memory), 0.5, "x"),
	)
}

func TestTransferOnOneBrowser(t *testing.T) {
	shell := installed(t, "chromium-headless-shell")
	ours, others := halfspan(t, shell), peers(t, shell)
	bare := &contestant{name: "Bare chromedp", script: func(memo string) sample { return runBare(t, shell, memo) }}
	hurried := *ours
	hurried.name, hurried.hurried = "Halfspan with no pause, and so no spare tab", true
	race(t, append([]*contestant{ours, bare, &hurried}, others...))

	printTable(t, "\nAll on the headless shell", measures, ours, others)
	printTable(t, "Beside a script with no MCP, observations or checks", []measure{wholeTask}, ours, []*contestant{bare, &hurried})
	task := ours.median(wholeTask)
	printTargets(t,
		atLeast("Whole task: the fastest peer's time over ours", least(others, wholeTask)/task, 1, "x"),
		atMost("Whole task: our time over bare chromedp's", task/bare.median(wholeTask), 1.25, "x"),
	)
}

func race(t *testing.T, all []*contestant) {
	runs := 0 // Halfspan refuses a transfer that repeats an earlier one.
	alternate(all, func(c *contestant, round int) {
		runs++
		switch memo := fmt.Sprint("Run ", runs); {
		case c.script != nil:
			c.note(round, c.script(memo))
		case round == 0:
			c.serve(t, func(a *agent, _ func() uint64) { c.open(a, c.bank(t)) })
		default:
			c.note(round, c.run(t, memo))
		}
	})
}

// serve starts the contestant's server for use, and ends all that it started. pss measures those processes.
func (c *contestant) serve(t *testing.T, use func(a *agent, pss func() uint64)) {
	defer func() {
		if t.Failed() {
			t.Logf("while running %s: %s", c.name, c.server())
		}
	}()
	spared := descendants(t, nil)
	defer endRun(t, spared)
	a := connect(t, c.server())
	defer func() { _ = a.client.Close() }() // How a server exits is not measured.
	use(a, func() uint64 { return pssBytes(descendants(t, spared)) })
	if c.leave != nil {
		c.leave(a)
	}
}

func (c *contestant) run(t *testing.T, memo string) (s sample) {
	origin := c.bank(t)
	c.serve(t, func(a *agent, pss func() uint64) {
		c.open(a, origin)
		s.firstPage = time.Since(a.started)
		if !c.hurried {
			time.Sleep(thinking)
			s.pssBytes, s.toolListBytes = pss(), a.toolListBytes()
		}
		books(t, origin, []bank.Order{saving(memo)}, func() {
			s.task = a.spend(func() { c.transfer(a, origin, saving(memo)) })
		})
	})
	return s
}

func saving(memo string) bank.Order {
	return bank.Order{From: "checking", To: "savings", Amount: "1.00", Memo: memo}
}

// books fails the test unless work adds exactly the orders to the bank's ledger.
func books(t *testing.T, origin string, orders []bank.Order, work func()) {
	t.Helper()
	before := len(ledger(t, origin))
	work()
	booked := ledger(t, origin)[before:]
	isMissing := func(order bank.Order) bool {
		return !slices.ContainsFunc(booked, func(b bank.Transfer) bool { return b.Order == order })
	}
	if len(booked) != len(orders) || slices.ContainsFunc(orders, isMissing) {
		t.Fatalf("the bank booked %+v, want only %+v", booked, orders)
	}
}

func ledger(t *testing.T, origin string) []bank.Transfer {
	t.Helper()
	response, err := http.Get(origin + "/_staging/ledger")
	rig.Must(t, err)
	defer response.Body.Close()
	var books struct{ Transfers []bank.Transfer }
	rig.Must(t, json.NewDecoder(response.Body).Decode(&books))
	return books.Transfers
}

func installed(t *testing.T, browser string) string {
	t.Helper()
	path, err := exec.LookPath(browser)
	if err != nil {
		t.Fatalf("%v: run `sudo apt-get install %s`", err, browser)
	}
	return path
}

func output(t *testing.T, command string, args ...string) string {
	t.Helper()
	text, err := exec.Command(command, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%s: %v\n%s", command, err, exit.Stderr)
	}
	rig.Must(t, err)
	return string(text)
}
