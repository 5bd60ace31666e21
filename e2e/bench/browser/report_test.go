//go:build bench && linux

package browser_test

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"halfspan/e2e/rig"
)

// A measure is one row of a table.
type measure struct {
	heading  string
	decimals int
	of       func(sample) float64
}

var (
	firstPage = measure{"First page, ms", 0, func(s sample) float64 { return milliseconds(s.firstPage) }}
	wholeTask = measure{"Whole task, ms", 0, func(s sample) float64 { return milliseconds(s.task.waited) }}
	toolCalls = measure{"Tool calls", 0, func(s sample) float64 { return float64(s.task.calls) }}
	fileReads = measure{"File reads", 0, func(s sample) float64 { return float64(s.task.fileReads) }}
	textRead  = measure{"Text, kB", 1, func(s sample) float64 { return float64(s.task.textBytes) / 1000 }}
	toolList  = measure{"tools/list, kB", 1, func(s sample) float64 { return float64(s.toolListBytes) / 1000 }}
	memory    = measure{"PSS, MiB", 0, func(s sample) float64 { return mebibytes(s.pssBytes) }}
	measures  = []measure{firstPage, wholeTask, toolCalls, fileReads, textRead, toolList, memory}
)

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
func mebibytes(bytes uint64) float64       { return float64(bytes) / (1 << 20) }

const method = `
Median (least-p99) of %d rounds on %d cores, then the ratio to Halfspan. Under 100 runs, the p99 is the most.
  The ledger was checked after every run.
First page: from starting the server. A peer shows the sign-in page; Halfspan also signs in.
Whole task: time in tool calls, from signed out to the receipt, %v after the first page. A peer reuses its tab;
  Halfspan opens a new session, in the blank tab that it readied meanwhile. The owner's passkey ceremony is left out.
Text: what the task's tools returned as text, with the snapshot files that they pointed to.
PSS: the MCP server and its browser before the task, a blank tab included. Halfspan's guardian and PostgreSQL, which the site runs, are left out.

`

func printMethod(t *testing.T, browsers ...string) {
	t.Helper()
	fmt.Printf(method, *rounds, runtime.NumCPU(), thinking)
	for _, browser := range browsers {
		fmt.Print(browser, ": ", output(t, browser, "--version"))
	}
	fmt.Print(runtime.Version(), ", Node ", output(t, "node", "--version"))
	_, packages, _ := strings.Cut(output(t, "npm", "ls", "--no-update-notifier"), "\n")
	fmt.Print(packages)
}

// A series is one figure from each run.
type series []float64

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// p99 is by nearest rank.
func (s series) p99() float64 { return slices.Sorted(slices.Values(s))[(len(s)*99+99)/100-1] }

// format gives the median and, unless they are the same, the least and the p99.
func (s series) format(decimals int) string {
	text := func(value float64) string { return fmt.Sprintf("%.*f", decimals, value) }
	if low, high := text(slices.Min(s)), text(s.p99()); low != high {
		return fmt.Sprintf("%s (%s-%s)", text(s.median()), low, high)
	}
	return text(s.median())
}

func (c *contestant) series(m measure) (values series) {
	for _, s := range c.samples {
		values = append(values, m.of(s))
	}
	return values
}

func (c *contestant) median(m measure) float64 { return c.series(m).median() }

// least is the best median among the contestants.
func least(contestants []*contestant, m measure) float64 {
	best := math.Inf(1)
	for _, c := range contestants {
		best = min(best, c.median(m))
	}
	return best
}

func printTable(t *testing.T, title string, measures []measure, ours *contestant, others []*contestant) {
	t.Helper()
	all := append([]*contestant{ours}, others...)
	rows := []string{""}
	for _, c := range all {
		rows[0] += "\t" + c.name
	}
	for _, m := range measures {
		row := []string{m.heading}
		for _, c := range all {
			cell := c.series(m).format(m.decimals)
			if base := ours.median(m); c != ours && base > 0 {
				cell += fmt.Sprintf(" %.2fx", c.median(m)/base)
			}
			row = append(row, cell)
		}
		rows = append(rows, strings.Join(row, "\t"))
	}
	printRows(t, title, rows...)
}

func atLeast(what string, got, want float64, unit string) string {
	return target(what, got, fmt.Sprint("at least ", want), unit, got >= want)
}

func atMost(what string, got, want float64, unit string) string {
	return target(what, got, fmt.Sprint("at most ", want), unit, got <= want)
}

func target(what string, got float64, want, unit string, met bool) string {
	verdict := "NOT MET"
	if met {
		verdict = "met"
	}
	return fmt.Sprintf("%s\t%.4g%s\t%s%s\t%s", what, math.Round(got*100)/100, unit, want, unit, verdict)
}

func printTargets(t *testing.T, targets ...string) {
	t.Helper()
	printRows(t, "Targets, by medians", targets...)
}

// printRows aligns the cells, which tabs separate.
func printRows(t *testing.T, title string, rows ...string) {
	t.Helper()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, err := fmt.Fprintf(table, "%s\n%s\n\n", title, strings.Join(rows, "\n"))
	rig.Must(t, err)
	rig.Must(t, table.Flush())
}

// timings are the milliseconds that named things took, in the order in which they first came.
type timings struct {
	names []string
	of    map[string]series
}

// add leaves out round 0, which warms the caches.
func (m *timings) add(round int, name string, took time.Duration) {
	if round == 0 {
		return
	}
	if m.of == nil {
		m.of = map[string]series{}
	}
	if m.of[name] == nil {
		m.names = append(m.names, name)
	}
	m.of[name] = append(m.of[name], milliseconds(took))
}

// printTimings prints a column for each of the timings, which have the same names.
func printTimings(t *testing.T, title string, headings []string, columns ...*timings) {
	t.Helper()
	rows := []string{"\t" + strings.Join(headings, "\t")}
	for _, name := range columns[0].names {
		row := []string{name}
		for _, column := range columns {
			row = append(row, column.of[name].format(1))
		}
		rows = append(rows, strings.Join(row, "\t"))
	}
	printRows(t, title, rows...)
}
