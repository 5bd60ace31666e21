//go:build bench && linux

package browser_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"halfspan/e2e/bank"
)

func TestFurtherSessions(t *testing.T) {
	const further = 10
	c := halfspan(t, installed(t, "chromium-headless-shell"))
	var each series
	for range *rounds {
		c.serve(t, func(a *agent, pss func() uint64) {
			c.open(a, "")
			time.Sleep(thinking)
			first := mebibytes(pss())
			for range further {
				c.open(a, "")
			}
			time.Sleep(thinking)
			each = append(each, (mebibytes(pss())-first)/further)
		})
	}
	fmt.Printf("\nPSS that each of %d further signed-in sessions adds, MiB: %s\n\n", further, each.format(1))
	printTargets(t, atMost("Memory for each further session", each.median(), 20, " MiB"))
}

func TestFiftySessions(t *testing.T) {
	c := halfspan(t, installed(t, "chromium-headless-shell"))
	rows := []string{"Sessions\tUntil the last is done, ms\tThe same for each, ms\tOne's time in tool calls, ms\tPSS with all open, MiB"}
	for _, sessions := range []int{5, 50} {
		orders, waited := make([]bank.Order, sessions), make(series, sessions)
		for i := range orders {
			orders[i] = saving(fmt.Sprint("Session ", i, " of ", sessions))
		}
		c.serve(t, func(a *agent, pss func() uint64) {
			c.open(a, "")
			var all float64
			books(t, c.bank(t), orders, func() {
				began := time.Now()
				var group sync.WaitGroup
				for i, order := range orders {
					group.Go(func() {
						own := &agent{t: t, client: a.client}
						c.transfer(own, "", order)
						waited[i] = milliseconds(own.waited)
					})
				}
				group.Wait()
				all = milliseconds(time.Since(began))
			})
			rows = append(rows, fmt.Sprintf("%d\t%.0f\t%.0f\t%s\t%.0f", sessions, all, all/float64(sessions), waited.format(0), mebibytes(pss())))
		})
	}
	printRows(t, "\nSessions at once on one server, each of which signs in and makes a transfer, approval included", rows...)
}
