//go:build soak && linux

package soak_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"
)

// sampling shares no factor with the jobs' periods, so it does not always find the same one running.
const sampling = 1700 * time.Millisecond

// tableRows is how many lines the run is printed in. Each has the medians of its samples.
const tableRows = 10

// watch samples until ctx ends, and then judges each gauge.
func (d *deployment) watch(ctx context.Context, t *testing.T) {
	gauges, began, cpuBefore := d.gauges(t), time.Now(), d.cpuSeconds(t)
	series := make([][]float64, len(gauges))
	printRow := func(label string, cell func(i int) string) {
		fmt.Printf("%-8s", label)
		for i := range gauges {
			fmt.Printf(" %8s", cell(i))
		}
		fmt.Println()
	}
	printRow("", func(i int) string { return gauges[i].of })
	printRow("(MiB)", func(i int) string { return gauges[i].name })
	var rows, printed int
	for ticks := time.Tick(sampling); ctx.Err() == nil; <-ticks {
		for i, g := range gauges {
			series[i] = append(series[i], g.read())
		}
		if elapsed := time.Since(began); elapsed+sampling > *duration*time.Duration(rows+1)/tableRows {
			printRow(elapsed.Round(time.Second).String(), func(i int) string { return fmt.Sprintf("%.1f", median(series[i][printed:])) })
			rows, printed = rows+1, len(series[0])
		}
	}
	if time.Since(began) < *duration-sampling {
		t.Fatal("the run was cut short")
	}
	printRow("growth", func(i int) string { return fmt.Sprintf("%+.1f", gauges[i].judge(series[i]).growth) })
	printRow("allowed", func(i int) string { return fmt.Sprintf("%+.1f", gauges[i].judge(series[i]).allowed) })
	fmt.Printf("serve, mcp and the browser used %.2f of a core.\n", (d.cpuSeconds(t)-cpuBefore)/time.Since(began).Seconds())
	for i, g := range gauges {
		if v := g.judge(series[i]); v.growth > v.allowed {
			t.Errorf("%s %s grew by %.1f, and may by %.1f", g.of, g.name, v.growth, v.allowed)
		} else if slices.Max(series[i]) == 0 {
			t.Errorf("%s %s was never read", g.of, g.name)
		}
	}
}

// cpuSeconds includes children that have ended.
func (d *deployment) cpuSeconds(t *testing.T) (total float64) {
	const ticksPerSecond = 100
	for _, p := range append(descendants(t, d.mcp.Process.Pid), process(t, d.mcp.Process.Pid), process(t, d.serve.Process.Pid)) {
		if s, err := p.Stat(); err == nil {
			total += s.CPUTime() + float64(s.CUTime+s.CSTime)/ticksPerSecond
		}
	}
	return total
}

type verdict struct{ growth, allowed float64 }

// judge compares the run's last quarter with its second. The first is warm-up.
func (g gauge) judge(samples []float64) verdict {
	quarter := len(samples) / 4
	before, after := median(samples[quarter:2*quarter]), median(samples[len(samples)-quarter:])
	return verdict{after - before, g.slack + g.share*before}
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func TestALeakCountsAndNeitherWarmUpNorASpikeDoes(t *testing.T) {
	for leaks, samples := range map[bool][]float64{
		true:  {10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21},
		false: {1, 5, 9, 20, 21, 20, 20, 21, 20, 21, 90, 20},
	} {
		if v := (gauge{slack: 2}).judge(samples); (v.growth > v.allowed) != leaks {
			t.Errorf("%v gave %+v", samples, v)
		}
	}
}
