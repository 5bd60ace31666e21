package guardian

import "halfspan/guardian/evidence"

// adminChain is the session that holds the records of what operators did.
const adminChain = evidence.AdminSession

func (g *Guardian) administer(do func(*turn) error) error {
	return g.change(adminChain, func(t *turn) error {
		if t.ID == "" {
			t.ID, t.OpenedAt, t.ExpiresAt = adminChain, t.Now(), t.Now()
		}
		return do(t)
	})
}

// Audit appends to the evidence of what operators did.
func (g *Guardian) Audit(kind string, data any) error {
	return g.administer(func(t *turn) error {
		t.record(evidence.Kind(kind), "", data)
		return nil
	})
}
