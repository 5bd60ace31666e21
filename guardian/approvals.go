package guardian

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/shopspring/decimal"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// An ApprovalRequest is what the console shows to a signed-in person.
type ApprovalRequest struct {
	ID        string
	Status    protocol.ApprovalStatus
	ExpiresAt time.Time
	Terms     decide.Terms
	TermsHash []byte
}

type approvalRecord struct {
	statusRecord
	// Terms are the bytes whose hash is signed. They come with the request.
	Terms     json.RawMessage     `json:"terms,omitempty"`
	TermsHash []byte              `json:"terms_hash"`
	Assertion *evidence.Assertion `json:"assertion,omitempty"`
}

// A draft is an approval request that is within its caps.
type draft struct {
	terms decide.Terms
	caps  []cost
}

// prepareApproval returns nil for a job that needs none.
func (s *Site) prepareApproval(t *turn, job decide.Job, task decide.Task) (*draft, error) {
	if !job.NeedsApproval() {
		return nil, nil //nolint:nilnil // No approval is a normal answer.
	}
	terms, err := s.terms(t, job, task)
	if err != nil {
		return nil, err
	}
	d := &draft{terms: terms}
	within := func(whose string, most int64) bool {
		c := cost{"asked " + s.origin + " " + whose, limits.ApprovalWait, decimal.NewFromInt(1)}
		d.caps = append(d.caps, c)
		return t.affords(c, most)
	}
	if !within("by "+t.who(terms.Subject), limits.ApprovalsPerSubject) || !within("from "+t.network(), limits.ApprovalsPerAddress) {
		return nil, protocol.Refuse(protocol.RateLimited, "Too many requests in the last %s were not approved.", limits.ApprovalWait)
	}
	return d, nil
}

// ask opens the request.
func (t *turn) ask(d *draft) *decide.Approval {
	terms, _ := json.Marshal(d.terms) //nolint:errchkjson // Terms hold only strings, integers and a time from the database.
	terms = evidence.Printable(terms) // The record must keep the very bytes that are signed.
	id := newID("a")
	a := &decide.Approval{
		ID: id, URL: t.g.console + "/approvals/" + id, Status: protocol.ApprovalPending,
		ExpiresAt: d.terms.ExpiresAt, TermsHash: evidence.TermsHash(terms), Caps: t.pay(d.caps),
	}
	if needed := a.ExpiresAt.Add(limits.Grant); needed.After(t.ExpiresAt) && needed.Sub(t.OpenedAt) < 2*limits.SessionLife {
		t.ExpiresAt = needed // A session near its end still outlives the wait.
	}
	t.AddApproval(id, terms, a.ExpiresAt)
	t.announce(workflows.ApprovalWaiting, id)
	t.record(evidence.Approval, "", approvalRecord{
		statusRecord: statusRecord{ID: id, Status: string(a.Status), ExpiresAt: a.ExpiresAt}, Terms: terms, TermsHash: a.TermsHash,
	})
	return a
}

// closeApproval ends the task's request or grant, if it has one that is live.
func (t *turn) closeApproval(status protocol.ApprovalStatus) {
	if a := t.Task.Approval; a.Live() {
		if a.Status = status; a.Hold != "" {
			t.unlink(a.Hold)
		}
		t.UpdateApproval(a.ID, string(status), a.ExpiresAt)
		t.record(evidence.Approval, "", approvalRecord{statusRecord: statusRecord{ID: a.ID, Status: string(status)}, TermsHash: a.TermsHash})
	}
}

// Approve starts the grant. The caller vouches that the assertion is by one of the person's
// passkeys and was not used before; Approve checks that it signs this request's terms.
func (g *Guardian) Approve(ctx context.Context, id string, by evidence.Person, assertion evidence.Assertion) error {
	return g.answer(ctx, id, by, &assertion)
}

// Deny refuses the request.
func (g *Guardian) Deny(ctx context.Context, id string, by evidence.Person) error {
	return g.answer(ctx, id, by, nil)
}

func (g *Guardian) answer(ctx context.Context, id string, by evidence.Person, assertion *evidence.Assertion) error {
	row, err := g.approvalRow(ctx, id)
	if err != nil {
		return err
	}
	if assertion != nil {
		if err := assertion.Verify(evidence.TermsHash([]byte(row.Terms))); err != nil {
			return protocol.Refuse(protocol.BadRequest, "Not approved: %s.", err)
		}
	}
	defer g.waiters.wake(row.SessionID)
	return g.change(row.SessionID, func(t *turn) error {
		if t.CheckLive(t) != nil || t.Task == nil || t.Task.Approval == nil || t.Task.Approval.ID != id {
			return protocol.Refuse(protocol.ApprovalLapsed, "The agent is no longer waiting for this request.")
		}
		a := t.Task.Approval
		if err := a.Answer(t, assertion != nil); err != nil {
			return err
		}
		if assertion != nil {
			t.refund(a.Caps)
		}
		if a.Caps = nil; a.Hold != "" && assertion != nil {
			t.lift(a.Hold, by)
			a.Hold = ""
		} else if a.Hold != "" {
			t.unlink(a.Hold)
		}
		t.UpdateApproval(id, string(a.Status), a.ExpiresAt)
		t.record(evidence.Approval, "", approvalRecord{
			statusRecord: statusRecord{ID: id, Status: string(a.Status), Person: &by, ExpiresAt: a.ExpiresAt},
			TermsHash:    a.TermsHash, Assertion: assertion,
		})
		t.Notify(t.ID)
		return nil
	})
}

// ApprovalRequest finds the request that a link locates.
func (g *Guardian) ApprovalRequest(ctx context.Context, id string) (ApprovalRequest, error) {
	row, err := g.approvalRow(ctx, id)
	if err != nil {
		return ApprovalRequest{}, err
	}
	return approvalRequest(row)
}

// WaitingApprovals lists the pending requests, the first to expire first.
func (g *Guardian) WaitingApprovals(ctx context.Context) ([]ApprovalRequest, error) {
	rows, err := g.store.WaitingApprovals(ctx, limits.ListedApprovals)
	requests := make([]ApprovalRequest, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		requests[i], err = approvalRequest(rows[i])
	}
	return requests, err
}

func (g *Guardian) approvalRow(ctx context.Context, id string) (row store.Approval, err error) {
	err = store.ErrNotFound
	if isID(id) {
		row, err = g.store.Approval(ctx, id)
	}
	if errors.Is(err, store.ErrNotFound) {
		return row, protocol.Refuse(protocol.NotFound, "There is no such approval request.")
	}
	return row, err
}

func approvalRequest(row store.Approval) (ApprovalRequest, error) {
	terms := []byte(row.Terms)
	request := ApprovalRequest{ID: row.ID, Status: protocol.ApprovalStatus(row.Status), ExpiresAt: row.ExpiresAt, TermsHash: evidence.TermsHash(terms)}
	err := json.Unmarshal(terms, &request.Terms)
	return request, err
}
