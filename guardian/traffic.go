package guardian

import (
	"slices"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

// CheckUnguarded comes before a supervised write that needs no permit. It asks the database, so
// that such writes too stop when a session ends or the database is away.
func (s *Site) CheckUnguarded(sessionID string) error {
	return s.g.change(sessionID, func(t *turn) error {
		if err := checkRunning(t.Tx, s.origin); err != nil || sessionID == "" {
			return err
		}
		return t.CheckLive(t)
	})
}

// Refused adds the proxy's refusal of a request to its session's evidence, without waiting.
func (s *Site) Refused(sessionID string, refusal *protocol.Problem, request string) {
	s.g.queue(sessionID, func(t *turn) error {
		t.recordRefusal(refusal, request)
		return nil
	})
}

// Served keeps the hashes of what the proxy is about to serve, as the baseline for unchanged fields.
func (s *Site) Served(sessionID, key string, hashes match.Hashes) error {
	return s.g.change(sessionID, func(t *turn) error {
		if t.CheckLive(t) == nil {
			t.Served(decide.Baseline{Key: key, Hashes: hashes})
		}
		return nil
	})
}

// A Rehearsal lists what a site that does not enforce would have refused, the latest last.
type Rehearsal struct {
	Requests []Rehearsed `json:"requests,omitempty"`
}

// Rehearsed is one kind of request that would have been refused.
type Rehearsed struct {
	Request string        `json:"request"`
	Code    protocol.Code `json:"code"`
	Detail  string        `json:"detail"`
	Count   int64         `json:"count"`
	LastAt  time.Time     `json:"last_at"`
}

func rehearsalOf(tx *store.Tx, origin string) *Rehearsal {
	return store.Shared[Rehearsal](tx, "rehearsal "+origin)
}

// WouldRefuse adds to the site's rehearsal, without waiting.
func (s *Site) WouldRefuse(refusal *protocol.Problem, request string) {
	s.g.store.Queue("", func(tx *store.Tx) error {
		r := rehearsalOf(tx, s.origin)
		seen := Rehearsed{request, refusal.Code, refusal.Detail, 1, tx.Now()}
		if i := slices.IndexFunc(r.Requests, func(old Rehearsed) bool { return old.Request == request && old.Code == refusal.Code }); i >= 0 {
			seen.Count += r.Requests[i].Count
			r.Requests = slices.Delete(r.Requests, i, i+1)
		}
		r.Requests = append(r.Requests[max(0, len(r.Requests)+1-limits.RehearsedRequests):], seen)
		return nil
	})
}

// Rehearsal reads what WouldRefuse has recorded.
func (s *Site) Rehearsal() (r Rehearsal, err error) {
	err = s.g.store.Change("", func(tx *store.Tx) error {
		r.Requests = slices.Clone(rehearsalOf(tx, s.origin).Requests)
		return nil
	})
	return r, err
}
