//go:build bench

package proxies_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

func TestUnknownTraffic(t *testing.T) {
	app := application(t)
	race(t, &contender{name: "Halfspan", address: startHalfspan(t, app, size{}).address, load: reads},
		&contender{name: "Caddy", address: caddy(t, app, ""), load: reads, goal: 1.5},
		&contender{name: "Traefik", address: traefik(t, app), load: reads, goal: 1.2})
}

func TestProtectedWrites(t *testing.T) {
	app, rows := application(t), startRowService(t)
	h := startHalfspan(t, app, size{})
	ours := &contender{name: "Halfspan", address: h.address, load: spending(h.issue)}
	race(t, ours,
		&contender{name: "Caddy + row service", address: caddy(t, app, forwardAuth(rows.address, "/check")), load: spending(rows.issue), goal: 2},
		&contender{name: "nginx + row service", address: nginxWithService(t, app, rows.address), load: spending(rows.issue), goal: 1.2})
	h.checkRecorded(ours.finished)
}

func TestDecisionsWithTheirDispatches(t *testing.T) {
	app := application(t)
	h := startHalfspan(t, app, size{})
	ours := &contender{name: "Halfspan", address: h.address, load: h.calls}
	race(t, ours, &contender{name: "Caddy + OPA", address: caddyWithOPA(t, app), load: checks, goal: 1})
	h.checkRecorded(ours.finished)
}

func TestTenTimesTheSize(t *testing.T) {
	app := application(t)
	large, usual := startHalfspan(t, app, size{500, 100_000, 1_000_000}), startHalfspan(t, app, size{50, 10_000, 100_000})
	for _, work := range []struct {
		name         string
		large, usual load
	}{{"unknown", reads, reads}, {"writes", spending(large.issue), spending(usual.issue)}, {"decisions", large.calls, usual.calls}} {
		race(t, &contender{name: "Ten times: " + work.name, address: large.address, load: work.large},
			&contender{name: "Usual: " + work.name, address: usual.address, load: work.usual, goal: 1 / 1.2})
	}
}

// TestAddedLatency sends one write at a time, with a pause in which the last outcome is committed.
func TestAddedLatency(t *testing.T) {
	const samples, pause = 1000, time.Millisecond
	app, rows := application(t), startRowService(t)
	h := startHalfspan(t, app, size{})
	hop, permitted, unused := caddy(t, app, ""), h.issue(samples), rows.issue(samples)
	var direct, viaCaddy, viaHalfspan, commit []float64
	timed := func(times *[]float64, do func()) {
		time.Sleep(pause)
		began := time.Now()
		do()
		*times = append(*times, float64(time.Since(began).Microseconds()))
	}
	for i, w := range permitted {
		timed(&direct, func() { send(t, app, w) })
		timed(&viaCaddy, func() { send(t, hop, w) })
		timed(&viaHalfspan, func() { send(t, h.address, w) })
		timed(&commit, func() { rig.Must(t, rows.consume(unused[i].permit)) })
	}
	h.checkRecorded(samples)
	added, caddyHop := median(viaHalfspan)-median(direct), median(viaCaddy)-median(direct)
	ratio := added / (median(commit) + caddyHop)
	fmt.Printf("Halfspan adds %.0f µs (p99 %.0f); one commit takes %.0f µs, and Caddy's hop %.0f µs\nThat is %.2fx their sum, goal under 2x: %s\n",
		added, quantile(viaHalfspan, 0.99)-median(direct), median(commit), caddyHop, ratio, verdict(ratio < 2))
}

func send(t *testing.T, address string, w write) {
	request, err := http.NewRequest(http.MethodPost, "http://"+address+"/write", strings.NewReader(w.body))
	rig.Must(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, protocol.PermitHeader: {w.permit}}
	response, err := http.DefaultClient.Do(request)
	rig.Must(t, err)
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s answered %s: %v", address, response.Status, err)
	}
}
