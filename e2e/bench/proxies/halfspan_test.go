//go:build bench

package proxies_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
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

// A halfspan serves at its default settings, apart from room for the calls of one busy agent.
type halfspan struct {
	t                                            *testing.T
	address, databaseURL, credential, delegation string
	agent                                        *protocol.Agent
}

// A size is what a site holds besides the measured writes.
type size struct{ operations, sessions, records int }

func startHalfspan(t *testing.T, app string, besides size) *halfspan {
	h := &halfspan{t: t, address: rig.FreeAddress(t), databaseURL: storetest.URL(t)}
	dir := t.TempDir()
	origin, path := "http://"+h.address, filepath.Join(dir, "site.yaml")
	text := fmt.Appendf(nil, "site: Bench\norigin: %s\nupstream: http://%s\nlogin: {cookies: sid}\nlimits: {session_burst: 100000}\napi: {identity_check: POST /who}\noperations:\n", origin, app)
	const operation = "  %s: {api: true, request: POST /%[1]s, inputs: {note: string}, json: {note: {input: note}}, succeeds: {status: 200}, returns: all}\n"
	for i := range besides.operations {
		text = fmt.Appendf(text, operation, fmt.Sprint("other", i))
	}
	text = fmt.Appendf(text, operation, "write")
	rig.Must(t, os.WriteFile(path, text, 0o600))
	// Its line for each write goes to a file, so that reading the log is no part of the load.
	serve := exec.Command("sh", "-c", `exec "$0" serve "$1" --data "$2" 2>"$2/log"`, rig.Binary(t), path, dir)
	serve.Env = append(os.Environ(), "DATABASE_URL="+h.databaseURL)
	rig.Launch(t, origin, serve)

	// A second guardian stands in for the owner and for the person who consents.
	keys, err := permit.LoadKeys(filepath.Join(dir, "keys.json"))
	rig.Must(t, err)
	db, err := store.Open(t.Context(), h.databaseURL)
	rig.Must(t, err)
	defer db.Close()
	g, err := guardian.New(t.Context(), guardian.Options{Store: db, Keys: keys})
	rig.Must(t, err)
	site, err := workflows.Parse(path, text, workflows.Options{})
	rig.Must(t, err)
	rig.Must(t, g.Publish(t.Context(), site, nil, false))
	_, h.credential, err = g.RegisterAgent(origin, "Bench", evidence.Person{})
	rig.Must(t, err)
	h.agent = protocol.NewClient(origin, &http.Transport{MaxIdleConnsPerHost: connections}).Agent(h.credential)
	asked, err := h.agent.AskConsent(t.Context(), protocol.Scope{Operations: []string{"write"}})
	rig.Must(t, err)
	_, token, _ := strings.Cut(asked.Next.URL, "request=")
	rig.Must(t, g.Sites()[0].Consent(token, "customer"))
	h.delegation = asked.Next.Delegation
	if besides.sessions > 0 {
		h.fill(origin, besides)
	}
	return h
}

// fill stores live sessions with bound logins, and their records, a third of which are dispatches.
func (h *halfspan) fill(origin string, besides size) {
	storetest.Exec(h.t, h.databaseURL, fmt.Sprintf(`
		INSERT INTO sessions (id, version, site, status, subject, address, opened_at, expires_at, seq, head, state)
			SELECT 's_' || md5(n::text), 1, '%[1]s', 'live', 'user ' || n, '192.0.2.1', now(), now() + '1 hour', 0, '', '{}' FROM generate_series(1, %[2]d) n;
		INSERT INTO bindings (fingerprint, session_id, subject) SELECT left(md5(id), 24), id, subject FROM sessions WHERE state = '{}';
		INSERT INTO evidence (session_id, seq, lines) SELECT 's_' || md5((n %% %[2]d + 1)::text), n / %[2]d + 1, repeat(md5(n::text), 12) FROM generate_series(1, %[3]d) n;
		INSERT INTO dispatches (id, session_id, site, task, step, operation, subject, repeat_key, outcome, http_status, sent_at)
			SELECT 'd_' || md5(n::text), 's_' || md5((n %% %[2]d + 1)::text), '%[1]s', 't_' || md5(n::text), 'call', 'other0', '', md5(n::text), 'responded', 200, now() - '1 day'::interval
			FROM generate_series(1, %[3]d / 3) n`, origin, besides.sessions, besides.records))
	storetest.Exec(h.t, h.databaseURL, `VACUUM ANALYZE`)
	storetest.Exec(h.t, h.databaseURL, `CHECKPOINT`)
}

// issue gets a permit for each of n writes.
func (h *halfspan) issue(n int) []write {
	issued := make([]write, n)
	var calls errgroup.Group
	calls.SetLimit(connections)
	for i := range issued {
		calls.Go(func() error {
			body := newBody()
			ruling, err := h.agent.Decide(h.t.Context(), protocol.Call{Delegation: h.delegation, Request: &protocol.Request{
				Method: http.MethodPost, URL: "http://" + h.address + "/write", Headers: http.Header{"Content-Type": {"application/json"}}, Text: body,
			}})
			if issued[i] = (write{ruling.Next.Permit, body}); err == nil && ruling.Decision != protocol.Allow {
				err = fmt.Errorf("got %+v", ruling)
			}
			return err
		})
	}
	rig.Must(h.t, calls.Wait())
	return issued
}

// calls asks for each permit and then spends it.
func (h *halfspan) calls(*testing.T) []string {
	return []string{"-d3s", "--", "calls", h.credential, h.delegation}
}

// checkRecorded fails unless every answered write is on record as a success.
func (h *halfspan) checkRecorded(answered int) {
	rig.Eventually(h.t, "every write's outcome is recorded", func() bool {
		return storetest.Value[int](h.t, h.databaseURL, `SELECT count(*) FROM dispatches WHERE outcome = 'succeeded'`) >= answered
	})
}
