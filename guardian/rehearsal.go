package guardian

import (
	"slices"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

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
