package protocol_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"halfspan/guardian/protocol"
)

const credential = protocol.AgentPrefix + "g_example.secret"

// A standIn answers as a site does, with what a real one cannot be made to: dropped connections
// and stale grants. e2e/access runs the transport against the real ones.
type standIn struct {
	*httptest.Server
	decisions, dropped atomic.Int32
}

func newStandIn() *standIn {
	s := &standIn{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case protocol.DecisionsPath:
			s.decisions.Add(1)
			var call protocol.Call
			_ = json.NewDecoder(r.Body).Decode(&call)
			_ = json.NewEncoder(w).Encode(rule(call))
		case "/drop":
			s.dropped.Add(1)
			panic(http.ErrAbortHandler)
		case "/away":
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
		default:
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "received %s", body)
		}
	}))
	return s
}

func rule(call protocol.Call) protocol.Ruling {
	next := protocol.Next{Action: "send", Permit: "permit", Uses: 1, ExpiresAt: time.Now().Add(time.Minute)}
	switch {
	case call.Offer != "":
		next.Request = &protocol.Request{Method: call.Request.Method, URL: call.Request.URL, Text: "amount=500"}
	case string(call.Request.Body) == "amount=900":
		return protocol.Ruling{Decision: protocol.NarrowerOffered, Next: protocol.Next{Offer: "offer", Inputs: protocol.Inputs{"amount": []byte(`"500"`)}}}
	case strings.HasSuffix(call.Request.URL, "/stale"):
		next.Uses, next.ExpiresAt = 10, time.Now().Add(-time.Second)
	}
	return protocol.Ruling{Decision: protocol.Allow, Next: next}
}

func start(t *testing.T) (*standIn, *http.Client) {
	t.Parallel()
	site := newStandIn()
	t.Cleanup(site.Close)
	return site, &http.Client{Transport: &protocol.Transport{Origin: site.URL + "/", Credential: credential, Base: site.Client().Transport}}
}

func TestARequestIsNotReplayedOnAReusedConnection(t *testing.T) {
	site, client := start(t)
	for _, c := range [][2]string{{http.MethodPost, "a=1"}, {http.MethodPost, ""}, {http.MethodDelete, ""}, {http.MethodGet, ""}} {
		request, _ := http.NewRequestWithContext(t.Context(), c[0], site.URL+"/drop", strings.NewReader(c[1]))
		request.Header.Set("Idempotency-Key", "1")
		if _, err := client.Do(request); err == nil || site.dropped.Swap(0) != 1 {
			t.Errorf("%q was not sent exactly once: %v", c, err)
		}
	}
}

func TestAnotherOriginGetsNeitherCredentialNorPermit(t *testing.T) {
	site, client := start(t)
	var seen atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if seen.Add(1); r.Header.Get("Authorization")+r.Header.Get(protocol.PermitHeader) != "" {
			t.Errorf("another origin received %v", r.Header)
		}
	}))
	defer other.Close()
	for _, address := range []string{other.URL, site.URL + "/away?to=" + other.URL} {
		response, err := client.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	if seen.Load() != 2 || site.decisions.Load() != 1 {
		t.Errorf("%d arrived, after %d decisions", seen.Load(), site.decisions.Load())
	}
}

func TestAnExpiredGrantIsNotReused(t *testing.T) {
	site, client := start(t)
	for range 2 {
		response, err := client.Get(site.URL + "/stale")
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	if site.decisions.Load() != 2 {
		t.Errorf("it asked %d times", site.decisions.Load())
	}
}
