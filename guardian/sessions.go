package guardian

import (
	"net/netip"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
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
	if burst := s.File.Limits.SessionBurst; !s.g.rates.allow(s.origin+" "+network(address), burst) {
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

// Recorded returns the session of the API call whose token this is. It may only be read or closed.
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
