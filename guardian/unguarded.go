package guardian

import (
	"halfspan/guardian/decide"
	"halfspan/guardian/protocol"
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
