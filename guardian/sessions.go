package guardian

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

type openedRecord struct {
	Status    protocol.SessionStatus `json:"status"`
	Site      string                 `json:"site"`
	Address   string                 `json:"address"`
	ExpiresAt time.Time              `json:"expires_at"`
}

// Open starts a session for the client at address, and returns it with its browser's marker.
func (s *Site) Open(address netip.Addr) (opened protocol.Opened, marker string, err error) {
	if burst := s.File.Limits.SessionBurst; !s.g.openings.allow(s.origin+" "+network(address), burst) {
		return opened, "", protocol.Refuse(protocol.RateLimited, "One address may open %d sessions in %s.", burst, limits.SessionRefill)
	}
	id := newID("s")
	opened = protocol.Opened{Session: id, Token: s.g.keys.Issue(permit.Bearer, s.origin, id)}
	err = s.g.change(id, func(t *turn) error {
		if err := checkRunning(t.Tx, s.origin); err != nil {
			return err
		}
		opened.ExpiresAt = t.Now().Add(limits.SessionLife)
		t.Session = decide.Session{
			ID: id, Site: s.origin, Address: address.String(), Status: protocol.SessionLive, OpenedAt: t.Now(), ExpiresAt: opened.ExpiresAt,
		}
		t.record(evidence.Session, "", openedRecord{t.Status, t.Site, t.Address, t.ExpiresAt})
		return nil
	})
	return opened, s.g.keys.Issue(permit.Marker, s.origin, id), err
}

// Authenticate returns the session whose bearer token this is.
func (s *Site) Authenticate(token string) (sessionID string, ok bool) {
	return s.g.keys.Open(permit.Bearer, s.origin, token)
}

// Recorded returns the session of the API call whose token this is. It may only be read.
func (s *Site) Recorded(token string) (sessionID string, ok bool) {
	return s.g.keys.Open(permit.Record, s.origin, token)
}

// Marked returns the session whose marker this is.
func (s *Site) Marked(marker string) (sessionID string, ok bool) {
	return s.g.keys.Open(permit.Marker, s.origin, marker)
}

// Close ends a session at its client's wish.
func (s *Site) Close(sessionID string) (state protocol.State, err error) {
	err = s.g.change(sessionID, func(t *turn) error {
		if t.Status == protocol.SessionLive {
			t.end(protocol.SessionClosed, "")
		}
		state = s.state(t)
		return nil
	})
	s.g.waiters.wake(sessionID)
	return state, err
}

// Terminate stops a session for good, with its permits and its grant, and holds its subject.
func (g *Guardian) Terminate(ctx context.Context, sessionID, cause string) error {
	return g.TerminateAs(ctx, sessionID, cause, evidence.Person{})
}

// TerminateAs is Terminate by a named person.
func (g *Guardian) TerminateAs(_ context.Context, sessionID, cause string, by evidence.Person) error {
	if !isID(sessionID) {
		return protocol.Refuse(protocol.NotFound, "There is no such session.")
	}
	var login decide.Login
	err := g.change(sessionID, func(t *turn) error {
		if t.Site == "" {
			return protocol.Refuse(protocol.NotFound, "There is no such session.")
		}
		if login = t.Login; t.Status != protocol.SessionTerminated {
			t.hold(Hold{ID: newID("h"), Verdict: review.Terminate, Reason: cause}, nil)
			t.terminate(cause)
			t.record(evidence.Hold, "", statusRecord{Status: "ordered", Person: &by})
		}
		return nil
	})
	if err == nil {
		g.mirror.bindAll(login.Current, binding{sessionID, login.User})
		g.mirror.setTerminated(sessionID, true)
	}
	return err
}

func (t *turn) terminate(cause string) {
	if t.Status == protocol.SessionTerminated {
		return
	}
	t.end(protocol.SessionTerminated, cause)
	t.SetTerminated(true)
	t.announce(workflows.SessionTerminated, t.ID)
	for _, c := range t.Login.Current {
		t.Bind(c.Fingerprint, t.Login.User) // Another session may have bound it since.
	}
	t.Notify(t.ID)
}

// Audit appends to the evidence of what operators did.
func (g *Guardian) Audit(_ context.Context, kind string, data any) error {
	return g.administer(func(t *turn) error {
		t.record(evidence.Kind(kind), "", data)
		return nil
	})
}

// network is what one client is taken to control: an IPv4 address, or an IPv6 /64.
func network(address netip.Addr) string {
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

func (t *turn) network() string {
	address, _ := netip.ParseAddr(t.Address) // Open wrote it.
	return network(address)
}

// openings limits new sessions by address in memory, so that a flood never reaches the database.
type openings struct {
	mu       sync.Mutex
	limiters *simplelru.LRU[string, *rate.Limiter]
}

func newOpenings() *openings {
	limiters, _ := simplelru.NewLRU[string, *rate.Limiter](limits.TrackedAddresses, nil) // Only a size below 1 fails.
	return &openings{limiters: limiters}
}

func (o *openings) allow(key string, burst int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	limiter, ok := o.limiters.Get(key)
	if !ok || limiter.Burst() != burst {
		limiter = rate.NewLimiter(rate.Limit(float64(burst)/limits.SessionRefill.Seconds()), burst)
		o.limiters.Add(key, limiter)
	}
	return limiter.Allow()
}
