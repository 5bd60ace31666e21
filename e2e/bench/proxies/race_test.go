//go:build bench

// Package proxies_test measures Halfspan beside other proxies, in alternating rounds. It fails only
// if a run did not do its work, never for a time.
package proxies_test

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"halfspan/e2e/rig"
)

var (
	rounds = flag.Int("rounds", 5, "rounds for each contender")
	writes = flag.Int("writes", 10_000, "permits that a round spends; they must all be issued within a permit's life")
)

const connections = 64

func TestMain(m *testing.M) { rig.Main(m) }

// newBody returns 256 bytes that no other write has.
func newBody() string { return `{"note":"` + strings.Repeat(rand.Text(), 10)[:245] + `"}` }

// A write is a body with the permit for it.
type write struct{ permit, body string }

// A load gives the arguments of wrk and of load.lua for one round.
type load func(t *testing.T) []string

func reads(*testing.T) []string { return []string{"-d3s"} }

func checks(*testing.T) []string { return []string{"-d3s", "--", "checks", newBody()} }

// spending sends each of a round's writes once.
func spending(issue func(n int) []write) load {
	return func(t *testing.T) []string {
		var lines strings.Builder
		for _, w := range issue(*writes + 2*connections) {
			fmt.Fprintln(&lines, w.permit, w.body)
		}
		path := filepath.Join(t.TempDir(), "writes")
		rig.Must(t, os.WriteFile(path, []byte(lines.String()), 0o600))
		return []string{"-d20s", "--", "writes", path, fmt.Sprint(*writes)}
	}
}

// A contender is a proxy under a load. goal is how many times as fast as it the first should be.
type contender struct {
	name, address string
	load          load
	goal          float64

	finished    int
	rates, p99s []float64
}

func (c *contender) round(t *testing.T) {
	args := append([]string{"-t1", fmt.Sprint("-c", connections), "-s", "load.lua", "http://" + c.address + "/page"}, c.load(t)...)
	output, err := exec.Command("wrk", args...).CombinedOutput()
	var seconds, p99 float64
	var finished, failures int
	_, result, _ := strings.Cut(string(output), "RESULT ")
	if _, scanErr := fmt.Sscan(result, &finished, &seconds, &p99, &failures); scanErr != nil || failures > 0 || finished == 0 {
		t.Fatalf("%s: %v\n%s", c.name, err, output)
	}
	c.finished, c.rates, c.p99s = c.finished+finished, append(c.rates, float64(finished)/seconds), append(c.p99s, p99)
}

// race prints each contender's figures, and how many times as fast the first is.
func race(t *testing.T, contenders ...*contender) {
	for range *rounds {
		for _, c := range contenders {
			c.round(t)
		}
	}
	for i, c := range contenders {
		fmt.Printf("%-26s %6.0f a second (%.0f to %.0f)  p99 %5.1f ms", c.name, median(c.rates), slices.Min(c.rates), slices.Max(c.rates), median(c.p99s))
		ratio := median(contenders[0].rates) / median(c.rates)
		if i > 0 {
			fmt.Printf("  the first is %.2fx", ratio)
		}
		if c.goal > 0 {
			fmt.Printf(", goal %.2fx: %s", c.goal, verdict(ratio >= c.goal))
		}
		fmt.Println()
	}
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "NOT MET"
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

func median(values []float64) float64 { return quantile(values, 0.5) }
