package guardian

import (
	"context"
	"slices"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// A Hold stops a subject's agents, in every session, until a person clears it.
type Hold struct {
	ID      string `json:"id"`
	Site    string `json:"site"`
	Subject string `json:"subject,omitempty"`
	Address string `json:"address"`
	Session string `json:"session"`

	Verdict  review.Verdict `json:"verdict"`
	Reason   string         `json:"reason"`
	Workflow string         `json:"workflow,omitempty"`
	Goal     string         `json:"goal,omitempty"`
	Step     string         `json:"step,omitempty"`
	Inputs   []decide.Term  `json:"inputs,omitempty"`
	Since    time.Time      `json:"since"`

	// Keys name whom it holds.
	Keys []string `json:"keys"`
}

// held lists the holds on one subject, login, session or address.
type held struct {
	Holds []heldBy `json:"holds,omitempty"`
}

type heldBy struct {
	ID      string         `json:"id"`
	Verdict review.Verdict `json:"verdict"`
	// Approval lifts a pause, while it is pending.
	Approval *protocol.Approval `json:"approval,omitempty"`
}

type holdRecord struct {
	statusRecord
	Verdict review.Verdict `json:"verdict,omitempty"`
}

const holdPrefix = "hold "

// identities are the keys under which the session can be held. A subject that nothing names can
// shed its login by signing in again, so then its address stands for it too.
func (t *turn) identities(subject string) []string {
	keys := []string{"held " + t.Site + " session " + t.ID}
	for _, identity := range [][2]string{{"subject", subject}, {"subject", t.Login.User}, {"login", t.Login.ID}} {
		if identity[1] != "" {
			keys = append(keys, "held "+t.Site+" "+identity[0]+" "+identity[1])
		}
	}
	if subject == "" && t.Login.User == "" {
		keys = append(keys, t.addressKey())
	}
	return slices.Compact(keys)
}

func (t *turn) addressKey() string { return "held " + t.Site + " address " + t.network() }

// checkHolds refuses a session whose subject is held. Naming a subject does not escape a hold on the address.
func (t *turn) checkHolds(subject string) error {
	if err := checkRunning(t.Tx, t.Site); err != nil {
		return err
	}
	for _, key := range append(t.identities(subject), t.addressKey()) {
		holds := store.Shared[held](t.Tx, key).Holds
		if slices.ContainsFunc(holds, func(h heldBy) bool { return h.Verdict == review.Terminate }) {
			return protocol.Refuse(protocol.Terminated, "A session of this user was terminated, and no owner has cleared that.")
		} else if len(holds) > 0 {
			return t.pausedBy(holds[0].Approval)
		}
	}
	return nil
}

// pausedBy tells the agent nothing of the model's reason, by which it could tune its next try.
func (t *turn) pausedBy(approval *protocol.Approval) *protocol.Problem {
	refusal := protocol.Refuse(protocol.Paused, "The site's review has paused this user's agents until a person decides.")
	if approval != nil && t.Now().Before(approval.ExpiresAt) {
		refusal.Approval = approval
	} else {
		refusal.Next = "Tell your user that an owner of the site must clear the hold in its console."
	}
	return refusal
}

// hold puts h in force for the session's subject.
func (t *turn) hold(h Hold, approval *protocol.Approval) {
	h.Site, h.Subject, h.Address, h.Session, h.Since, h.Keys = t.Site, t.Subject, t.Address, t.ID, t.Now(), t.identities(t.Subject)
	*store.Shared[Hold](t.Tx, holdPrefix+h.ID) = h
	for _, key := range h.Keys {
		on := store.Shared[held](t.Tx, key)
		on.Holds = append(on.Holds, heldBy{h.ID, h.Verdict, approval})
	}
	t.record(evidence.Hold, "", holdRecord{statusRecord{ID: h.ID, Status: "held", Cause: h.Reason}, h.Verdict})
	if h.Verdict != review.Terminate {
		t.announce(workflows.SessionPaused, h.ID)
	}
}

// unlink stops offering a hold's approval, once that can no longer lift it.
func (t *turn) unlink(id string) {
	for _, key := range store.Shared[Hold](t.Tx, holdPrefix+id).Keys {
		holds := store.Shared[held](t.Tx, key).Holds
		if i := slices.IndexFunc(holds, func(h heldBy) bool { return h.ID == id }); i >= 0 {
			holds[i].Approval = nil
		}
	}
}

func (t *turn) lift(id string, by evidence.Person) {
	h := store.Shared[Hold](t.Tx, holdPrefix+id)
	for _, key := range h.Keys {
		on := store.Shared[held](t.Tx, key)
		on.Holds = slices.DeleteFunc(on.Holds, func(other heldBy) bool { return other.ID == id })
	}
	if h.ID != "" && t.ID != "" {
		t.record(evidence.Hold, "", holdRecord{statusRecord: statusRecord{ID: id, Status: "cleared", Person: &by}})
	}
	*h = Hold{}
}

// Holds lists the holds that are in force.
func (g *Guardian) Holds(ctx context.Context) ([]Hold, error) {
	holds, err := store.ListShared[Hold](ctx, g.store, holdPrefix, limits.ListedHolds)
	slices.SortFunc(holds, func(a, b Hold) int { return b.Since.Compare(a.Since) })
	return holds, err
}

// Hold finds one that is in force.
func (g *Guardian) Hold(ctx context.Context, id string) (Hold, error) {
	if isID(id) {
		found, err := store.ListShared[Hold](ctx, g.store, holdPrefix+id, 1)
		if err != nil {
			return Hold{}, err
		} else if len(found) > 0 && found[0].ID == id {
			return found[0], nil
		}
	}
	return Hold{}, protocol.Refuse(protocol.NotFound, "There is no such hold. It may have been cleared.")
}

// ClearHold lets the subject start new tasks. It allows nothing that was paused, and a terminated
// session stays ended, though its login may be used again.
func (g *Guardian) ClearHold(ctx context.Context, id string, by evidence.Person) error {
	h, err := g.Hold(ctx, id)
	if err != nil {
		return err
	}
	err = g.change(h.Session, func(t *turn) error {
		if t.Task != nil && t.Task.Approval != nil && t.Task.Approval.Hold == id {
			t.voidTask("Its pause was cleared without allowing it.")
		}
		if t.lift(id, by); h.Verdict == review.Terminate {
			t.SetTerminated(false)
		}
		return nil
	})
	if err == nil && h.Verdict == review.Terminate {
		g.mirror.setTerminated(h.Session, false)
	}
	return err
}
