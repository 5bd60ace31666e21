//go:build soak && linux

// Package soak_test runs the built binary under a mixed load, and fails if anything keeps growing.
package soak_test

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

var duration = flag.Duration("duration", 20*time.Minute, "how long the mixed load runs; its first quarter is warm-up")

func TestMain(m *testing.M) { rig.Main(m) }

// A job is one kind of traffic. Each run checks its own answer.
type job struct {
	name  string
	every time.Duration
	run   func(*testing.T)
	// opensSession is set if each run leaves a document in the store's cache, and is quick.
	opensSession bool
	runs         atomic.Int64
}

func TestSoak(t *testing.T) {
	if *duration < time.Minute {
		t.Fatal("-duration must be at least 1m, or there are too few samples to compare")
	}
	d := deploy(t)
	jobs := d.jobs(t)
	fillCache(t, jobs)
	for _, j := range jobs {
		j.runs.Store(0)
	}

	ctx, stop := context.WithTimeout(t.Context(), *duration)
	defer stop()
	var running sync.WaitGroup
	for _, j := range jobs {
		running.Go(func() {
			defer stop()
			t.Run(j.name, func(t *testing.T) { j.repeat(ctx, t) })
		})
	}
	running.Go(func() {
		defer stop()
		t.Run("growth", func(t *testing.T) { d.watch(ctx, t) })
	})
	running.Wait()

	for _, j := range jobs {
		fmt.Printf("%8d  %s\n", j.runs.Load(), j.name)
		if due := int64(*duration / j.every); j.runs.Load() < due/2 {
			t.Errorf("%s ran %d times of %d, so the load was not the stated one", j.name, j.runs.Load(), due)
		}
	}
	d.checkBooks(t)
}

func (j *job) repeat(ctx context.Context, t *testing.T) {
	ticker := time.NewTicker(j.every)
	defer ticker.Stop()
	for ctx.Err() == nil && !t.Failed() {
		j.run(t)
		j.runs.Add(1)
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// fillCache brings the store's cache of documents to its bound, with the load's own mix. At the
// load's rate that would take the whole run, and an allowance for it would hide a leak of its size.
func fillCache(t *testing.T, jobs []*job) {
	var perSecond float64
	for _, j := range jobs {
		if j.opensSession {
			perSecond += 1 / j.every.Seconds()
		}
	}
	const workers = 8
	var filling sync.WaitGroup
	for range workers {
		filling.Go(func() {
			t.Run("filling the cache", func(t *testing.T) {
				for range int(limits.CachedDocuments/perSecond/workers) + 1 {
					for _, j := range jobs {
						for i := time.Duration(0); j.opensSession && i < time.Second/j.every; i++ {
							j.run(t)
						}
					}
				}
			})
		})
	}
	if filling.Wait(); t.Failed() {
		t.FailNow()
	}
}

// checkBooks wants each finished task in the bank's ledger once, and nothing else there.
func (d *deployment) checkBooks(t *testing.T) {
	booked := map[string]bool{}
	for _, transfer := range d.bank.Ledger() {
		if _, finished := d.finished.Load(transfer.Memo); !finished || booked[transfer.Memo] {
			t.Errorf("the bank booked %+v twice, or for no finished task", transfer)
		}
		booked[transfer.Memo] = true
	}
	var finished int
	for range d.finished.Range {
		finished++
	}
	var recorded int
	rig.Eventually(t, "every outcome is recorded", func() bool {
		recorded = storetest.Value[int](t, d.database, `SELECT count(*) FROM dispatches WHERE operation IN ('pay', 'transfer') AND outcome = 'succeeded'`)
		return recorded >= finished
	})
	fmt.Printf("Transfers: %d finished, %d in the ledger, %d on record.\n", finished, len(booked), recorded)
	if finished != len(booked) || finished != recorded {
		t.Error("the counts of transfers differ")
	}
	for line := range strings.Lines(d.serve.Log()) {
		if strings.Contains(line, "level=ERROR") {
			t.Errorf("serve logged %s", line)
		}
	}
}
