//go:build soak && linux

package soak_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/consent"
	"halfspan/guardian/protocol"
	"halfspan/supervisor"
)

func (d *deployment) jobs(t *testing.T) []*job {
	person, err := bank.SignIn(t.Context(), d.origin)
	rig.Must(t, err)
	reader := d.signIn(t)
	supervised := &http.Client{Jar: reader.Jar}
	api := d.delegate(t, person)
	return []*job{
		{name: "unknown requests", every: 20 * time.Millisecond, run: func(t *testing.T) {
			if strings.Contains(d.fetch(t, person, "/accounts", "", "New transfer"), protocol.ManifestPath) {
				t.Error("a person's page was changed")
			}
		}},
		{name: "supervised reads", every: 50 * time.Millisecond, run: func(t *testing.T) { d.fetch(t, supervised, "/accounts", "", protocol.ManifestPath) }},
		{name: "API reads", every: 200 * time.Millisecond, opensSession: true, run: func(t *testing.T) {
			d.revision.RLock()
			defer d.revision.RUnlock()
			d.fetch(t, api(), "/api/accounts", "", "last_four")
		}},
		{name: "API payments", every: 250 * time.Millisecond, opensSession: true, run: func(t *testing.T) { d.pay(t, api()) }},
		{name: "protected writes", every: time.Second, opensSession: true, run: d.transferByProtocol},
		{name: "refused writes", every: 500 * time.Millisecond, opensSession: true, run: d.writeWithoutPermit},
		{name: "abandoned tasks", every: 2 * time.Second, run: d.abandonTask},
		{name: "dropped uploads", every: time.Second, run: func(t *testing.T) {
			d.dial(t, "POST /login HTTP/1.1\r\nHost: %s\r\nContent-Length: 9999\r\n\r\nuser=").Close()
			d.dial(t, "POST /login HTTP/1.1\r\nHost: %s\r\nCookie: "+reader.Cookie()+"\r\nContent-Length: 9999\r\n\r\nuser=").Close()
		}},
		{name: "silent connections", every: 12 * time.Second, run: d.fallSilent},
		{name: "browser tasks", every: 6 * time.Second, run: d.transferInBrowser},
		{name: "console tours", every: 5 * time.Second, run: func(t *testing.T) {
			for path := range strings.FieldsSeq("/ /sessions /dispatches /agents /people /sites /sites/budgets /sessions/" + reader.Opened.Session + "/records") {
				_, err := d.owner.Read(t.Context(), d.console+path)
				rig.Must(t, err)
			}
		}},
		{name: "reloads", every: 20 * time.Second, run: d.reload},
	}
}

// fetch GETs a path, or POSTs JSON to it, and wants a success that shows the text.
func (s *site) fetch(t testing.TB, client *http.Client, path, body, shows string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.origin+path, strings.NewReader(body))
	if rig.Must(t, err); body != "" {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	rig.Must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if rig.Must(t, err); response.StatusCode > http.StatusCreated || !strings.Contains(string(answer), shows) {
		t.Fatalf("%s gave %s, without %q: %s", path, response.Status, shows, answer)
	}
	return string(answer)
}

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

func (s *site) signIn(t testing.TB) *rig.Agent {
	a := rig.NewAgent(t, s.origin)
	csrf := csrfField.FindStringSubmatch(a.Send(rig.Get("/login")).Body)
	if csrf == nil || a.Send(rig.Form("/login", "csrf="+csrf[1]+"&user="+bank.User+"&password="+bank.Password)).Status != http.StatusSeeOther {
		t.Fatal("an agent could not sign in")
	}
	return a
}

// delegate returns a maker of API clients. A new one holds no read grant, so each call is decided.
func (s *site) delegate(t testing.TB, person *http.Client) func() *http.Client {
	var agent struct{ Credential string }
	s.administer(t, &agent, "agents", "register", s.origin, "Soak")
	asked, err := protocol.NewClient(s.origin, nil).Agent(agent.Credential).AskConsent(t.Context(), protocol.Scope{Operations: []string{"list_accounts", "pay"}})
	rig.Must(t, err)
	_, err = consent.Give(t.Context(), person, asked.Next.URL)
	rig.Must(t, err)
	return func() *http.Client {
		return &http.Client{Transport: &protocol.Transport{Origin: s.origin, Credential: agent.Credential, Delegation: asked.Next.Delegation}}
	}
}

func newOrder() bank.Order {
	return bank.Order{From: "checking", To: "savings", Amount: "0.01", Memo: rand.Text()}
}

func (d *deployment) pay(t *testing.T, api *http.Client) {
	d.revision.RLock()
	defer d.revision.RUnlock()
	order := newOrder()
	body, err := json.Marshal(order)
	rig.Must(t, err)
	d.fetch(t, api, "/api/transfers", string(body), order.Memo)
	d.finished.Store(order.Memo, true)
}

// transferByProtocol makes an approved transfer as a browser's supervisor would, and leaves its session open.
func (d *deployment) transferByProtocol(t *testing.T) {
	d.revision.RLock()
	defer d.revision.RUnlock()
	a, order := d.signIn(t), newOrder()
	rig.Must(t, a.Start(assignmentOf(order)))
	d.approve(t, a.Task.Approval.URL)
	fields := url.Values{
		"csrf": csrfField.FindStringSubmatch(a.Send(rig.Get("/transfers/new")).Body)[1:],
		"from": {order.From}, "to": {order.To}, "amount": {order.Amount}, "memo": {order.Memo},
	}
	request, err := a.Clear(a.Steps(), rig.Form("/transfers", fields.Encode()))
	rig.Must(t, err)
	if answer := a.Send(request); answer.Status != http.StatusSeeOther {
		t.Fatalf("a permitted transfer gave %d: %s", answer.Status, answer.Body)
	}
	d.finished.Store(order.Memo, true)
}

func assignmentOf(o bank.Order) protocol.Assignment {
	return rig.Assignment("transfer", map[string]any{"from": o.From, "to": o.To, "amount": o.Amount, "memo": o.Memo})
}

// writeWithoutPermit also leaves its session open.
func (d *deployment) writeWithoutPermit(t *testing.T) {
	if answer := d.signIn(t).Send(rig.Form("/transfers", "csrf=x&from=checking&to=savings&amount=1.00&memo=refused")); answer.Status != http.StatusForbidden || answer.Refusal == "" {
		t.Errorf("a write with no permit gave %d", answer.Status)
	}
}

func (d *deployment) approve(t *testing.T, link string) {
	d.signing.Lock()
	defer d.signing.Unlock()
	rig.Must(t, d.owner.Approve(t.Context(), link))
}

// abandonTask hangs up while it waits for an approval, and later leaves with a grant and a permit.
func (d *deployment) abandonTask(t *testing.T) {
	d.revision.RLock()
	defer d.revision.RUnlock()
	a := d.signIn(t)
	rig.Must(t, a.Start(assignmentOf(newOrder())))
	impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := a.State(impatient, time.Minute); impatient.Err() == nil {
		t.Fatalf("a wait for an approval ended by itself: %v", err)
	}
	d.approve(t, a.Task.Approval.URL)
	_, err := a.Step(0)
	rig.Must(t, err)
}

// dial sends the start of a request, whose format takes the host.
func (s *site) dial(t *testing.T, format string) net.Conn {
	host := strings.TrimPrefix(s.origin, "http://")
	conn, err := net.Dial("tcp", host)
	rig.Must(t, err)
	_, err = fmt.Fprintf(conn, format, host)
	rig.Must(t, err)
	return conn
}

// fallSilent stops in the middle of the headers, and waits to be cut off.
func (s *site) fallSilent(t *testing.T) {
	conn := s.dial(t, "GET /accounts HTTP/1.1\r\nHost: %s\r\n")
	defer conn.Close()
	rig.Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err := io.Copy(io.Discard, conn)
	rig.Must(t, err)
}

func (d *deployment) transferInBrowser(t *testing.T) {
	d.revision.RLock()
	defer d.revision.RUnlock()
	type with = map[string]any
	order := newOrder()
	session := d.call(t, "open_site", supervisor.OK, with{}).Session
	task := d.call(t, "start_task", supervisor.OK, with{"session": session, "workflow": "transfer", "goal": "Save", "inputs": order})
	d.approve(t, task.Approval.URL)
	seen := d.call(t, "await_decision", supervisor.Approved, with{"session": session})
	d.call(t, "propose", supervisor.Done, with{"session": session, "observation": seen.Observation.ID, "explanation": "As asked.", "steps": task.Steps})
	d.finished.Store(order.Memo, true)
	d.call(t, "read_page", supervisor.OK, with{"session": session})
	d.call(t, "close_session", supervisor.Closed, with{"session": session})
}

func (d *deployment) call(t *testing.T, tool string, want supervisor.Status, arguments map[string]any) (result supervisor.Result) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	answer, err := d.tools.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	rig.Must(t, err)
	encoded, err := json.Marshal(answer.StructuredContent)
	rig.Must(t, err)
	if rig.Must(t, json.Unmarshal(encoded, &result)); result.Status != want {
		t.Fatalf("%s gave %s", tool, encoded)
	}
	return result
}

func (d *deployment) reload(t *testing.T) {
	d.revision.Lock()
	defer d.revision.Unlock()
	served := func() string {
		manifest, err := protocol.NewClient(d.origin, nil).Manifest(t.Context())
		rig.Must(t, err)
		return manifest.Revision
	}
	before := served()
	d.saveFile(t)
	rig.Must(t, d.serve.Process.Signal(syscall.SIGHUP))
	rig.Eventually(t, "the new revision is served", func() bool { return served() != before })
}
