// Package requests_test sends requests through the real proxy and counts what the application received.
package requests_test

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

//go:embed site.yaml
var siteFile string

var (
	pay    = rig.Form("/shop/pay", "amount=100")
	order  = jsonTo(http.MethodPost, "/order", `{"order":{"amount":100}}`)
	attach = multipart("")
	ping   = rig.Request{Method: http.MethodPost, Target: "/ping/1"}
	revert = rig.Get("/wiki?do=revert")
	purge  = rig.Get("/purge")
)

func jsonTo(method, target, body string) rig.Request {
	return rig.Request{Method: method, Target: target, Body: body}.With("Content-Type", "application/json")
}

func multipart(partHeader string) rig.Request {
	body := "--b\r\nContent-Disposition: form-data; name=\"amount\"\r\n" + partHeader + "\r\n100\r\n--b--\r\n"
	return rig.Form("/attach", body).With("Content-Type", "multipart/form-data; boundary=b")
}

func at(r rig.Request, target string) rig.Request {
	r.Target = target
	return r
}

func saying(r rig.Request, body string) rig.Request {
	r.Body = body
	return r
}

func answerOK(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }

type shop struct {
	*rig.Rig
	t *testing.T
}

func open(t *testing.T, app http.HandlerFunc, moreSettings ...string) shop {
	t.Helper()
	return shop{rig.Start(t, siteFile+strings.Join(moreSettings, "\n"), app), t}
}

func (s shop) agent() *rig.Agent { return rig.NewAgent(s.t, s.Origin) }

// from gives the request an agent's cookies.
func from(a *rig.Agent, r rig.Request) rig.Request { return r.With("Cookie", a.Cookie()) }

func task(workflow string) protocol.Assignment {
	inputs := map[string]any{}
	if workflow == "pay" || workflow == "order" || workflow == "attach" {
		inputs["amount"] = 100
	}
	assignment := rig.Assignment(workflow, inputs)
	assignment.Again = true
	return assignment
}

// permitted opens a session, and returns its request with cookies and a permit.
func (s shop) permitted(workflow string, r rig.Request) (*rig.Agent, rig.Request) {
	s.t.Helper()
	a := s.agent()
	return a, from(a, a.Permit(task(workflow), r))
}

func (s shop) sessionOf(a *rig.Agent) string {
	state, err := a.State(s.t.Context(), 0)
	rig.Must(s.t, err)
	return state.Session
}

// A wire is a connection on which nothing is tidied.
type wire struct {
	net.Conn
	in *bufio.Reader
	t  *testing.T
}

func (s shop) host() string { return strings.TrimPrefix(s.Origin, "http://") }

func (s shop) write(r rig.Request) wire {
	s.t.Helper()
	conn, err := net.Dial("tcp", s.host())
	rig.Must(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	rig.Must(s.t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	r = r.With("Host", cmp.Or(r.Header.Get("Host"), s.host()))
	if r.Body != "" && r.Header["Content-Length"] == nil && r.Header["Transfer-Encoding"] == nil {
		r = r.With("Content-Length", fmt.Sprint(len(r.Body)))
	}
	var head strings.Builder
	rig.Must(s.t, r.Header.Write(&head))
	w := wire{conn, bufio.NewReader(conn), s.t}
	w.say(r.Method + " " + r.Target + " HTTP/1.1\r\n" + head.String() + "\r\n" + r.Body)
	return w
}

func (w wire) say(text string) {
	w.t.Helper()
	_, err := io.WriteString(w, text)
	rig.Must(w.t, err)
}

func (w wire) response(method string) *http.Response {
	w.t.Helper()
	response, err := http.ReadResponse(w.in, &http.Request{Method: method})
	rig.Must(w.t, err)
	return response
}

func (w wire) whole(method string) rig.Response {
	w.t.Helper()
	response := w.response(method)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	rig.Must(w.t, err)
	return rig.Response{Status: response.StatusCode, Header: response.Header, Body: string(body), Refusal: protocol.Code(response.Header.Get(protocol.RefusalHeader))}
}

func (s shop) send(r rig.Request) rig.Response {
	s.t.Helper()
	w := s.write(r)
	defer w.Close()
	return w.whole(r.Method)
}

func describe(r rig.Request) string {
	return fmt.Sprintf("%s %s %.60q %.40v", r.Method, r.Target, r.Body, r.Header)
}

// refuses checks that the application saw nothing. An empty code stands for any 403.
func (s shop) refuses(r rig.Request, code protocol.Code) rig.Response {
	s.t.Helper()
	before := len(s.App.Received())
	response := s.send(r)
	seen := len(s.App.Received()) - before
	if seen != 0 || response.Refusal == "" || response.Refusal != cmp.Or(code, response.Refusal) || response.Status != protocol.Refuse(code, "").Status {
		s.t.Errorf("%s: got %d %q and the application saw %d, want the refusal %q\n%.300s", describe(r), response.Status, response.Refusal, seen, code, response.Body)
	}
	return response
}

// passes checks that the application saw the request once, byte for byte.
func (s shop) passes(r rig.Request) rig.Received {
	s.t.Helper()
	before := len(s.App.Received())
	response := s.send(r)
	seen := s.App.Received()[before:]
	if len(seen) != 1 || response.Refusal != "" {
		s.t.Errorf("%s: the application saw %d requests, want 1\n%.300s", describe(r), len(seen), response.Body)
		return rig.Received{}
	}
	if got := seen[0]; got.Method != r.Method || got.Target != r.Target || got.Body != r.Body {
		s.t.Errorf("%s arrived as %s %s %.60q", describe(r), got.Method, got.Target, got.Body)
	}
	return seen[0]
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300v, want %.300v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
