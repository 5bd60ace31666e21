// Package access holds one suite for API access, which runs against the proxy and the middleware.
package access

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian"
	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/proxy/middleware"
	"halfspan/store"
	"halfspan/store/storetest"
	"halfspan/workflows"
)

//go:embed site.yaml
var siteFile string

func TestMain(m *testing.M) {
	os.Setenv("LEDGER_KEY", ledgerKey)
	storetest.Main(m)
}

// A site is the ledger behind Halfspan, in either form.
type site struct {
	*rig.Rig
	t        *testing.T
	mu       sync.Mutex
	received []rig.Received
}

func onBoth(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, http.Handler) *rig.Rig{
		"proxy":      func(t *testing.T, app http.Handler) *rig.Rig { return rig.Start(t, siteFile, app) },
		"middleware": startMiddleware,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &site{t: t}
			s.Rig = start(t, s)
			test(t, s)
		})
	}
}

// startMiddleware makes the application its own upstream. The rig's guardian is a second one on the
// same database, as the commands' is.
func startMiddleware(t *testing.T, app http.Handler) *rig.Rig {
	server, pages := httptest.NewUnstartedServer(nil), httptest.NewUnstartedServer(nil)
	r := &rig.Rig{
		Origin: "http://" + server.Listener.Addr().String(), DatabaseURL: storetest.URL(t),
		Console: "http://" + strings.Replace(pages.Listener.Addr().String(), "127.0.0.1", "localhost", 1),
	}
	dir := t.TempDir()
	config := middleware.Config{
		SiteFile: filepath.Join(dir, "site.yaml"), KeyFile: filepath.Join(dir, "keys.json"), DatabaseURL: r.DatabaseURL, Console: r.Console, Drafts: true,
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	text := []byte(strings.NewReplacer("https://ledger.example", r.Origin, "http://127.0.0.1:3000", r.Origin).Replace(siteFile))
	rig.Must(t, os.WriteFile(config.SiteFile, text, 0o600))
	h, err := middleware.Open(t.Context(), config)
	rig.Must(t, err)
	t.Cleanup(h.Close)
	pages.Config.Handler = h.Console()
	server.Config.Handler = h.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		told := []string{middleware.Subject(r), middleware.Agent(r), middleware.Dispatch(r)}
		if !slices.Equal(told, []string{r.Header.Get(protocol.SubjectHeader), r.Header.Get(protocol.AgentHeader), r.Header.Get(protocol.DispatchHeader)}) {
			t.Errorf("the accessors say %q of %v", told, r.Header)
		}
		if r.URL.Path == "/check" && !middleware.FromGuardian(r) {
			http.Error(w, "unsigned", http.StatusUnauthorized)
			return
		}
		app.ServeHTTP(w, r)
	}))
	for _, s := range []*httptest.Server{server, pages} {
		s.Start()
		t.Cleanup(s.Close)
	}

	r.Keys, err = permit.LoadKeys(config.KeyFile)
	rig.Must(t, err)
	r.Store, err = store.Open(t.Context(), r.DatabaseURL)
	rig.Must(t, err)
	t.Cleanup(r.Store.Close)
	r.Guardian, err = guardian.New(t.Context(), guardian.Options{Store: r.Store, Keys: r.Keys, Console: r.Console})
	rig.Must(t, err)
	file, err := workflows.Parse(config.SiteFile, text, workflows.Options{})
	rig.Must(t, err)
	rig.Must(t, r.Guardian.Publish(t.Context(), file, []string{"pay"}, false))
	return r
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if r.URL.Path != "/check" {
		s.mu.Lock()
		s.received = append(s.received, rig.Received{Method: r.Method, Target: r.RequestURI, Header: r.Header.Clone(), Body: string(body)})
		s.mu.Unlock()
	}
	ledger(w, r)
}

// got returns what the handler has received, company checks aside, which must be n requests.
func (s *site) got(n int) []rig.Received {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.received) != n {
		s.t.Fatalf("the handler received %d requests, want %d: %v", len(s.received), n, s.received)
	}
	return slices.Clone(s.received)
}

func (s *site) owner() *softkey.Owner {
	invitation, err := approval.Invite(s.t.Context(), approval.Options{Origin: s.Console, Guardian: s.Guardian, Store: s.Store, Log: slog.New(slog.DiscardHandler)}, approval.Invitee{})
	rig.Must(s.t, err)
	owner := softkey.New()
	rig.Must(s.t, owner.Enrol(s.t.Context(), invitation.URL))
	return owner
}

func (s *site) send(r rig.Request) rig.Response {
	s.t.Helper()
	return rig.NewBrowser(s.t, s.Origin).Send(r)
}

// answered fails the test unless the application answers r with this status.
func (s *site) answered(r rig.Request, status int) rig.Response {
	s.t.Helper()
	response := s.send(r)
	if response.Status != status || response.Refusal != "" {
		s.t.Fatalf("%s %s: got %+v, want status %d", r.Method, r.Target, response, status)
	}
	return response
}

func (s *site) refused(r rig.Request, code protocol.Code) {
	s.t.Helper()
	if response := s.send(r); response.Refusal != code {
		s.t.Fatalf("%s %s %s: got %+v, want %s", r.Method, r.Target, r.Body, response, code)
	}
}

type agent struct {
	*site
	credential, delegation string
}

func (s *site) agentOf(subject string, operations ...string) agent {
	return s.agentWithin(subject, protocol.Scope{Operations: operations})
}

func (s *site) agentWithin(subject string, scope protocol.Scope) agent {
	credential, delegation := s.Delegate(s.t, scope, subject)
	return agent{s, credential, delegation}
}

func (a agent) id() string { return strings.Split(a.credential, ".")[1] }

// ask fails the test unless the call gets this decision, or is denied with this code.
func ask[Want protocol.Verdict | protocol.Code](a agent, call protocol.Call, want Want) protocol.Next {
	a.t.Helper()
	call.Delegation = a.delegation
	ruling, err := protocol.NewClient(a.Origin, nil).Agent(a.credential).Decide(a.t.Context(), call)
	rig.Must(a.t, err)
	if string(ruling.Decision) != string(want) && (ruling.Decision != protocol.Deny || string(ruling.Code) != string(want)) {
		a.t.Fatalf("got %+v, want %s", ruling, want)
	}
	if ruling.Next.Action == "" || (ruling.Next.Permit != "") != (ruling.Decision == protocol.Allow) {
		a.t.Fatalf("%+v has the wrong next step", ruling)
	}
	return ruling.Next
}

// permitted returns the request that the call is allowed, with its permit.
func (a agent) permitted(call protocol.Call) rig.Request {
	a.t.Helper()
	return a.requestIn(ask(a, call, protocol.Allow))
}

func (s *site) requestIn(next protocol.Next) rig.Request {
	r := next.Request
	return rig.Request{Method: r.Method, Target: strings.TrimPrefix(r.URL, s.Origin), Header: r.Headers, Body: r.Text}.With(protocol.PermitHeader, next.Permit)
}

func (a agent) signed(r rig.Request) rig.Request {
	return r.With("Authorization", "Bearer "+a.credential)
}

func callOf(operation string, inputs map[string]any) protocol.Call {
	return protocol.Call{Operation: operation, Inputs: rig.Assignment(operation, inputs).Inputs}
}

func pay(to string, amount any) protocol.Call {
	return callOf("pay", map[string]any{"to": to, "amount": amount})
}

func payment(to string, amount any) rig.Request {
	return rig.Request{Method: http.MethodPost, Target: "/payments", Body: fmt.Sprintf(`{"to":%q,"amount":%v}`, to, amount)}.With("Content-Type", "application/json")
}

func (s *site) exactly(r rig.Request) protocol.Call {
	return protocol.Call{Request: &protocol.Request{Method: r.Method, URL: s.Origin + r.Target, Headers: r.Header, Text: r.Body}}
}
