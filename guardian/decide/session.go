// Package decide holds the programmed checks, and the session state that they read and advance.
// It is pure: time comes from a Clock, and it knows no key, database, model or network.
package decide

import (
	"slices"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

// A Clock is the database's.
type Clock interface {
	Now() time.Time
	// Before reports whether the deadline is ahead. A decision that was told so stands only while it is.
	Before(deadline time.Time) bool
}

// A Session is one supervised browser or agent.
type Session struct {
	ID        string                 `json:"id"`
	Site      string                 `json:"site"`
	Address   string                 `json:"address"`
	Status    protocol.SessionStatus `json:"status"`
	OpenedAt  time.Time              `json:"opened_at"`
	ExpiresAt time.Time              `json:"expires_at"`

	Login Login `json:"login,omitzero"`
	// Subject is the last one that a company check or a sign-in named.
	Subject     string     `json:"subject,omitempty"`
	Observation int64      `json:"observation,omitempty"`
	Task        *Task      `json:"task,omitempty"`
	Answers     []Answer   `json:"answers,omitempty"`
	Baselines   []Baseline `json:"baselines,omitempty"`
	// Dispatches are the task's, and those of earlier tasks that are not yet settled.
	Dispatches []*Dispatch `json:"dispatches,omitempty"`

	// Mandate is set on the session of an API call.
	Mandate *Mandate `json:"mandate,omitempty"`

	Refusals int `json:"refusals,omitempty"`
	Bindings int `json:"bindings,omitempty"`
}

// StatusAt is Status, with expiry taken into account.
func (s *Session) StatusAt(clock Clock) protocol.SessionStatus {
	if s.Status == protocol.SessionLive && !clock.Before(s.ExpiresAt) {
		return protocol.SessionExpired
	}
	return s.Status
}

// CheckLive refuses a session that may no longer act.
func (s *Session) CheckLive(clock Clock) error {
	switch status := s.StatusAt(clock); status {
	case protocol.SessionLive:
		return nil
	case protocol.SessionTerminated:
		return protocol.Refuse(protocol.Terminated, "This session was terminated.")
	case protocol.SessionClosed, protocol.SessionExpired:
		return protocol.Refuse(protocol.SessionEnded, "This session is %s.", status)
	}
	return protocol.Refuse(protocol.SessionEnded, "This session is no longer on record.")
}

// An Answer is kept so that a repeated proposal gets the first one.
type Answer struct {
	Proposal string            `json:"proposal"`
	Decision protocol.Decision `json:"decision,omitzero"`
	Refusal  *protocol.Problem `json:"refusal,omitempty"`
}

// Answered returns the answer to an earlier proposal with this id.
func (s *Session) Answered(proposal string) (Answer, bool) {
	return find(s.Answers, func(a Answer) bool { return a.Proposal == proposal })
}

// Remember keeps an answer in place of the oldest.
func (s *Session) Remember(a Answer) {
	s.Answers = appendBounded(s.Answers, a, limits.RememberedAnswers)
}

// A Baseline is the hashes of the unchanged fields in one record, as the proxy served it.
type Baseline struct {
	Key    string       `json:"key"`
	Hashes match.Hashes `json:"hashes"`
}

// Served keeps a baseline in place of the same record's last.
func (s *Session) Served(b Baseline) {
	s.Baselines = slices.DeleteFunc(s.Baselines, func(old Baseline) bool { return old.Key == b.Key })
	s.Baselines = appendBounded(s.Baselines, b, limits.Baselines)
}

// Baseline returns the hashes kept under key, or nil.
func (s *Session) Baseline(key string) match.Hashes {
	b, _ := find(s.Baselines, func(b Baseline) bool { return b.Key == key })
	return b.Hashes
}

func find[T any](list []T, wanted func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, wanted); i >= 0 {
		return list[i], true
	}
	return found, false
}

func appendBounded[T any](list []T, last T, most int) []T {
	return append(list[max(0, len(list)+1-most):], last)
}
