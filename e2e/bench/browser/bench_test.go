//go:build bench && linux

// Package browser_test times one bank transfer over MCP with Halfspan and with the browser tools that check nothing.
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

var rounds = flag.Int("rounds", 5, "measured rounds, after one that warms the caches")

func TestMain(m *testing.M) { rig.Main(m) }

// A contestant is one MCP server on one browser, with the script that works it.
type contestant struct {
	name string
	// bank returns the origin of the bank that keeps the ledger.
	bank     func(*testing.T) string
	server   func() *exec.Cmd
	open     func(a *agent, origin string)
	transfer func(a *agent, origin string, order bank.Order)
	// leave closes a browser that would outlive the server.
	leave   func(*agent)
	samples []sample
}

type sample struct {
	firstPage     time.Duration
	task          cost
	toolListBytes int
	pssBytes      uint64
}

func TestTransfer(t *testing.T) {
	output(t, "npm", "install", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
	chromium, shell := installed(t, "chromium"), installed(t, "chromium-headless-shell")
	ours, onChromium, onShell := halfspan(t, shell), peers(t, chromium), peers(t, shell)
	// Daemons that a peer detaches stay among this process's descendants, to be measured and ended.
	rig.Must(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))

	order := slices.Concat([]*contestant{ours}, onChromium, onShell)
	for round := range *rounds + 1 {
		for _, c := range order {
			if s := c.run(t, fmt.Sprint("Round ", round)); round > 0 {
				c.samples = append(c.samples, s)
			}
		}
		slices.Reverse(order)
	}

	printMethod(t, chromium, shell)
	printTable(t, "Each on its default browser: Halfspan on the headless shell, the peers on Chromium", ours, onChromium)
	printTable(t, "All on the headless shell", ours, onShell)
}

func (c *contestant) run(t *testing.T, memo string) (s sample) {
	defer func() {
		if t.Failed() {
			t.Logf("while running %s: %s", c.name, c.server())
		}
	}()
	origin := c.bank(t)
	before := len(ledger(t, origin))
	spared := descendants(t, nil)
	defer endRun(t, spared)

	started := time.Now()
	a := connect(t, c.server())
	defer func() { _ = a.client.Close() }() // How a server exits is not measured.
	c.open(a, origin)
	s.firstPage = time.Since(started)
	s.pssBytes = pssBytes(descendants(t, spared))
	s.toolListBytes = a.toolListBytes()

	order := bank.Order{From: "checking", To: "savings", Amount: "1.00", Memo: memo}
	a.cost = cost{}
	c.transfer(a, origin, order)
	s.task = a.cost
	if booked := ledger(t, origin)[before:]; len(booked) != 1 || booked[0].Order != order {
		t.Fatalf("the bank booked %+v, want only %+v", booked, order)
	}
	if c.leave != nil {
		c.leave(a)
	}
	return s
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
