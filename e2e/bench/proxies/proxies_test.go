//go:build bench

// Package proxies_test measures Halfspan beside other proxies, in alternating rounds. It fails only
// if a run did not do its work, never for a time.
package proxies_test

import (
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"halfspan/e2e/rig"
	"halfspan/guardian"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/store/storetest"
	"halfspan/workflows"
)

var rounds = flag.Int("rounds", 5, "rounds for each contender")

const (
	connections = 64
	// writes is how many permits a round spends. They must all be issued within a permit's life.
	writes = 12_000
)

var body = `{"note":"` + strings.Repeat("n", 245) + `"}`

func TestMain(m *testing.M) { rig.Main(m) }

// halfspan serves at its default settings, apart from room for the calls of one busy agent.
func halfspan(t *testing.T, app string) (address, databaseURL string, issue func(n int) []string) {
	address, databaseURL, dir := rig.FreeAddress(t), storetest.URL(t), t.TempDir()
	origin, path := "http://"+address, filepath.Join(dir, "site.yaml")
	text := fmt.Appendf(nil, `{site: Bench, origin: %q, upstream: "http://%s", login: {cookies: sid}, limits: {session_burst: 100000}, api: {identity_check: POST /who},
		operations: {write: {api: true, request: POST /write, inputs: {note: string}, json: {note: {input: note}}, succeeds: {status: 200}, returns: all}}}`, origin, app)
	rig.Must(t, os.WriteFile(path, text, 0o600))
	rig.Serve(t, origin, []string{"DATABASE_URL=" + databaseURL}, path, "--data", dir)

	// A second guardian stands in for the owner and for the person who consents.
	keys, err := permit.LoadKeys(filepath.Join(dir, "keys.json"))
	rig.Must(t, err)
	db, err := store.Open(t.Context(), databaseURL)
	rig.Must(t, err)
	defer db.Close()
	g, err := guardian.New(t.Context(), guardian.Options{Store: db, Keys: keys, Log: slog.New(slog.DiscardHandler)})
	rig.Must(t, err)
	site, err := workflows.Parse(path, text, workflows.Options{})
	rig.Must(t, err)
	rig.Must(t, g.Publish(t.Context(), site, nil, false))
	_, credential, err := g.RegisterAgent(t.Context(), origin, "Bench", evidence.Person{})
	rig.Must(t, err)
	agent := protocol.NewClient(origin, &http.Transport{MaxIdleConnsPerHost: connections}).Agent(credential)
	asked, err := agent.AskConsent(t.Context(), protocol.Scope{Operations: []string{"write"}})
	rig.Must(t, err)
	_, token, _ := strings.Cut(asked.Next.URL, "request=")
	rig.Must(t, g.Sites()[0].Consent(t.Context(), token, "customer"))

	call := protocol.Call{Delegation: asked.Next.Delegation, Again: true, Request: &protocol.Request{
		Method: http.MethodPost, URL: origin + "/write", Headers: http.Header{"Content-Type": {"application/json"}}, Text: body,
	}}
	return address, databaseURL, func(n int) []string {
		rig.Eventually(t, "the last round's outcomes are recorded", func() bool {
			return storetest.Value[int](t, databaseURL, `SELECT count(*) FROM dispatches WHERE outcome = 'pending'`) == 0
		})
		permits := make([]string, n)
		var calls errgroup.Group
		calls.SetLimit(connections)
		for i := range permits {
			calls.Go(func() error {
				ruling, err := agent.Decide(t.Context(), call)
				if permits[i] = ruling.Next.Permit; err == nil && ruling.Decision != protocol.Allow {
					err = fmt.Errorf("got %+v", ruling)
				}
				return err
			})
		}
		rig.Must(t, calls.Wait())
		return permits
	}
}

// A contender is a proxy. One that checks writes can issue permits.
type contender struct {
	name, address string
	issue         func(n int) []string
	rates, p99s   []float64
}

// round runs wrk for three seconds, or until the permits are spent.
func (c *contender) round(t *testing.T) {
	args := []string{"-t1", fmt.Sprint("-c", connections), "-d3s", "-s", "load.lua", "http://" + c.address + "/write"}
	if c.issue != nil {
		path := filepath.Join(t.TempDir(), "permits")
		rig.Must(t, os.WriteFile(path, []byte(strings.Join(c.issue(writes), "\n")), 0o600))
		args[2] = "-d20s"
		args = append(args, "--", path, body, fmt.Sprint(writes-2*connections))
	}
	output, err := exec.Command("wrk", args...).CombinedOutput()
	var rate, p99 float64
	var failures int
	_, result, _ := strings.Cut(string(output), "RESULT ")
	if _, scanErr := fmt.Sscan(result, &rate, &p99, &failures); scanErr != nil || failures > 0 {
		t.Fatalf("%s: %v\n%s", c.name, err, output)
	}
	c.rates, c.p99s = append(c.rates, rate), append(c.p99s, p99)
}

// race prints each contender's figures, and how many times as fast the first is.
func race(t *testing.T, contenders ...*contender) {
	for range *rounds {
		for _, c := range contenders {
			c.round(t)
		}
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for _, c := range contenders {
		fmt.Printf("%-22s %6.0f req/s (%.0f to %.0f)  p99 %5.1f ms  Halfspan is %.2fx\n",
			c.name, median(c.rates), slices.Min(c.rates), slices.Max(c.rates), median(c.p99s), median(contenders[0].rates)/median(c.rates))
	}
}

func TestUnknownTraffic(t *testing.T) {
	app := application(t)
	address, _, _ := halfspan(t, app)
	race(t, &contender{name: "Halfspan", address: address}, &contender{name: "Caddy", address: caddy(t, app, "")}, &contender{name: "Traefik", address: traefik(t, app)})
}

func TestProtectedWrites(t *testing.T) {
	app := application(t)
	address, databaseURL, permits := halfspan(t, app)
	service, rows := rowService(t, storetest.URL(t))
	race(t, &contender{name: "Halfspan", address: address, issue: permits},
		&contender{name: "Caddy + row service", address: caddy(t, app, service), issue: rows},
		&contender{name: "nginx + row service", address: nginxWithService(t, app, service), issue: rows})
	if got := storetest.Value[int](t, databaseURL, `SELECT count(*) FROM dispatches WHERE outcome = 'succeeded'`); got < *rounds*(writes-2*connections) {
		t.Errorf("the outcomes on record are %s", storetest.Value[string](t, databaseURL, `SELECT json_object_agg(outcome, n)::text FROM (SELECT outcome, count(*) n FROM dispatches GROUP BY 1) o`))
	}
}
