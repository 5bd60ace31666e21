package access

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
)

// A client is the Go transport, with a count of the decisions that it asks for.
type client struct {
	*site
	protocol.Transport
	decisions atomic.Int32
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (a agent) client() *client {
	c := &client{site: a.site, Transport: protocol.Transport{Origin: a.Origin, Credential: a.credential, Delegation: a.delegation}}
	c.Base = roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == protocol.DecisionsPath {
			c.decisions.Add(1)
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	return c
}

// do returns the answer's body, or else the ruling that stopped the request.
func (c *client) do(r rig.Request, intent protocol.Intent) (string, protocol.Ruling) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(protocol.WithIntent(c.t.Context(), intent), r.Method, c.Transport.Origin+r.Target, strings.NewReader(r.Body))
	rig.Must(c.t, err)
	request.Header = r.With("Cookie", "sid=cat").Header
	response, err := (&http.Client{Transport: &c.Transport}).Do(request)
	if refused, ok := errors.AsType[*protocol.RulingError](err); ok {
		return "", refused.Ruling
	}
	rig.Must(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	rig.Must(c.t, err)
	return string(body), protocol.Ruling{}
}

func (c *client) gets(r rig.Request, intent protocol.Intent, want string) {
	c.t.Helper()
	if body, ruling := c.do(r, intent); body != want {
		c.t.Fatalf("%s: got %s %+v, want %s", r.Target, body, ruling, want)
	}
}

func (c *client) stopped(r rig.Request, want protocol.Verdict) protocol.Next {
	c.t.Helper()
	body, ruling := c.do(r, protocol.Intent{})
	if ruling.Decision != want {
		c.t.Fatalf("%s: got %s %+v, want %s", r.Target, body, ruling, want)
	}
	return ruling.Next
}

func TestTheClientWritesOnlyWhatItsCallerChose(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		c := s.agentWithin("ann", protocol.Scope{Operations: []string{"pay", "ping"}, Bounds: map[string]protocol.Bound{"amount": {Max: "60"}}}).client()
		c.stopped(payment("stranger", 5), protocol.Deny)
		c.stopped(payment("bob", 501), protocol.Deny)
		offer := c.stopped(payment("bob", 90), protocol.NarrowerOffered).Offer
		s.got(0)
		c.gets(payment("bob", 90), protocol.Intent{Offer: offer}, `{"id":7}`)
		c.gets(payment("bob", "5.0"), protocol.Intent{}, `{"id":7}`)
		c.stopped(payment("bob", "5.0"), protocol.Deny)
		c.gets(payment("bob", "5.0"), protocol.Intent{Again: true}, `{"id":7}`)
		c.gets(rig.Request{Method: http.MethodPost, Target: "/ping"}, protocol.Intent{}, "{}")
		if got := s.got(4); !strings.Contains(got[0].Body, "60") || got[1].Body != payment("bob", "5.0").Body {
			t.Errorf("the handler received %v", got)
		}
	})
}

func TestTheClientWaitsForApprovalIfAsked(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		c, owner := s.agentOf("ann", "wire").client(), s.owner()
		wire := func(amount int) rig.Request {
			r := payment("bob", amount)
			r.Target = "/wires"
			return r
		}
		waiting := c.stopped(wire(4), protocol.NeedsApproval)
		rig.Must(t, owner.Approve(t.Context(), waiting.URL))
		c.gets(wire(4), protocol.Intent{Pending: waiting.Pending}, `{"id":7}`)

		signed := make(chan error, 1)
		c.OnApproval = func(link string) { go func() { signed <- owner.Approve(t.Context(), link) }() }
		c.gets(wire(5), protocol.Intent{}, `{"id":7}`)
		rig.Must(t, <-signed)
		c.OnApproval = func(link string) { rig.Must(t, owner.Deny(t.Context(), link)) }
		c.stopped(wire(6), protocol.Deny)
		s.got(2)
	})
}

func TestTheClientReusesAReadGrant(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentOf("ann", "list")
		c := a.client()
		for i := range 11 {
			c.gets(rig.Get("/payments"), protocol.Intent{}, `{"items":[{"id":7}]}`)
			if asked := int(c.decisions.Load()); asked != 1+i/10 {
				t.Fatalf("%d reads took %d decisions", i+1, asked)
			}
		}
		c.gets(rig.Get("/rates"), protocol.Intent{}, `{"eur":1.1,"key":""}`)
		c.stopped(rig.Get("/unlisted"), protocol.Deny)
		rig.Must(t, s.Guardian.RevokeDelegation(a.delegation, evidence.Person{}))
		c.stopped(rig.Get("/payments"), protocol.NeedsConsent)
		s.got(12)
	})
}
