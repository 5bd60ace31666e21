//go:build bench && linux

package browser_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"halfspan/e2e/rig"
)

var measures = []struct {
	heading  string
	decimals int
	of       func(sample) float64
}{
	{"First page, ms", 0, func(s sample) float64 { return s.firstPage.Seconds() * 1000 }},
	{"Whole task, ms", 0, func(s sample) float64 { return s.task.waited.Seconds() * 1000 }},
	{"Tool calls", 0, func(s sample) float64 { return float64(s.task.calls) }},
	{"File reads", 0, func(s sample) float64 { return float64(s.task.fileReads) }},
	{"Text, kB", 1, func(s sample) float64 { return float64(s.task.textBytes) / 1000 }},
	{"tools/list, kB", 1, func(s sample) float64 { return float64(s.toolListBytes) / 1000 }},
	{"PSS, MiB", 0, func(s sample) float64 { return float64(s.pssBytes) / (1 << 20) }},
}

const method = `
Median (least-most) of %d rounds on %d cores, then the ratio to Halfspan. The ledger was checked after every run.
First page: from starting the server. A peer shows the sign-in page; Halfspan also signs in.
Whole task: time in tool calls, from signed out to the receipt, on the running server. A peer reuses its tab;
  Halfspan opens a new session. The owner's passkey ceremony is left out.
Text: what the task's tools returned as text, with the snapshot files that they pointed to.
PSS: the MCP server and its browser at the first page. Halfspan's guardian and PostgreSQL, which the site runs, are left out.

`

func printMethod(t *testing.T, browsers ...string) {
	t.Helper()
	fmt.Printf(method, *rounds, runtime.NumCPU())
	for _, browser := range browsers {
		fmt.Print(browser, ": ", output(t, browser, "--version"))
	}
	fmt.Print(runtime.Version(), ", Node ", output(t, "node", "--version"))
	_, packages, _ := strings.Cut(output(t, "npm", "ls", "--no-update-notifier"), "\n")
	fmt.Print(packages)
}

func (c *contestant) spread(of func(sample) float64) (least, median, most float64) {
	var values []float64
	for _, s := range c.samples {
		values = append(values, of(s))
	}
	slices.Sort(values)
	n := len(values)
	return values[0], (values[(n-1)/2] + values[n/2]) / 2, values[n-1]
}

func printTable(t *testing.T, title string, ours *contestant, others []*contestant) {
	t.Helper()
	all := append([]*contestant{ours}, others...)
	rows := []string{""}
	for _, c := range all {
		rows[0] += "\t" + c.name
	}
	for _, m := range measures {
		row := []string{m.heading}
		_, base, _ := ours.spread(m.of)
		format := func(value float64) string { return fmt.Sprintf("%.*f", m.decimals, value) }
		for _, c := range all {
			least, median, most := c.spread(m.of)
			cell := format(median)
			if format(least) != format(most) {
				cell += fmt.Sprintf(" (%s-%s)", format(least), format(most))
			}
			if c != ours && base > 0 {
				cell += fmt.Sprintf(" %.2fx", median/base)
			}
			row = append(row, cell)
		}
		rows = append(rows, strings.Join(row, "\t"))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, err := fmt.Fprintf(table, "%s\n%s\n\n", title, strings.Join(rows, "\n"))
	rig.Must(t, err)
	rig.Must(t, table.Flush())
}
