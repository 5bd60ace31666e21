package guardian

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

type permitRecord struct {
	decide.Slot
	Local       string       `json:"local"`
	Observation int64        `json:"observation"`
	Dispatch    string       `json:"dispatch"`
	Request     string       `json:"request"` // its digest
	Quote       decide.Quote `json:"quote,omitzero"`
	DecidedBy   string       `json:"decided_by"`
	ExpiresAt   time.Time    `json:"expires_at"`
}

// Review judges the exact bytes of a held request, and signs a network permit for them.
func (s *Site) Review(ctx context.Context, sessionID string, held protocol.HeldRequest) (protocol.Clearance, error) {
	return onNewest(ctx, s, func(s *Site) (protocol.Clearance, error) { return s.review(ctx, sessionID, held) })
}

// review is a held request's way from match to company check to model to permit.
func (s *Site) review(ctx context.Context, sessionID string, held protocol.HeldRequest) (clearance protocol.Clearance, err error) {
	request, err := s.requestOf(held)
	if err != nil {
		return clearance, err
	}
	identified, mismatch := s.File.Identify(request)
	if mismatch != nil {
		return clearance, s.change(sessionID, func(*turn) error { return decide.Refusal(mismatch) })
	}
	if identified.Kind != workflows.Guarded {
		return clearance, nil
	}
	op, login := identified.Operation, s.Credentials(request.Header)
	if err := s.Present(sessionID, login); err != nil {
		return clearance, err
	}

	var job decide.Job
	var slot decide.Slot
	var quote decide.Quote
	check := func(t *turn) (err error) {
		if job, err = s.job(t); err != nil {
			return err
		}
		if slot, err = t.CheckRequest(t, job, held.Permit, identified, login); err != nil {
			return err
		}
		if _, err = s.charges(t, job.Values, t.Task.Quotes, []workflows.Send{{Operation: op, Times: 1}}); err != nil {
			return err
		}
		return t.checkHolds(t.Subject)
	}
	var unquoted error
	if op.CompanyCheck != nil {
		if err := s.change(sessionID, check); err != nil {
			return clearance, err
		}
		quote, unquoted = s.quote(ctx, op, job, caller{}, request.Header)
	}

	claims := permit.Claims{Session: sessionID, Generation: s.Generation, Local: held.Permit, Request: s.digest(op, request, login)}
	model := &consultation{Site: s}
	err = model.decide(ctx, sessionID, func(t *turn) error {
		if unquoted != nil {
			return unquoted
		}
		if err := check(t); err != nil {
			return err
		}
		if op.CompanyCheck == nil {
			quote = decide.Quote{Subject: t.Login.User}
		}
		if changed := t.CheckQuote(op, quote); changed != nil {
			t.voidTask(changed.Detail)
			return changed
		}
		if err := model.consult(t, job, t.Task.Local.Explanation, true); err != nil {
			return err
		}
		t.Clear(slot)
		claims.Task, claims.Step, claims.Operation, claims.Ordinal = t.Task.ID, slot.Step, slot.Operation, slot.Ordinal
		claims.Expires = t.Now().Add(limits.NetworkPermit).UnixMilli()
		t.record(evidence.Permit, op.Name, permitRecord{slot, held.Permit, t.Observation, claims.DispatchID(), claims.Request, quote, model.decidedBy, claims.ExpiresAt()})
		return nil
	}, func(t *turn, _ decide.Job, refusal *protocol.Problem) { t.recordRefusal(refusal, op.Name) })
	if err != nil {
		return clearance, err
	}
	return protocol.Clearance{Permit: s.g.keys.Sign(s.origin, claims), Operation: op.Name, Dispatch: claims.DispatchID(), ExpiresAt: claims.ExpiresAt()}, nil
}

// requestOf cuts the address up by hand, since parsing it would repair what must match exactly.
func (s *Site) requestOf(held protocol.HeldRequest) (match.Request, error) {
	target, _, _ := strings.Cut(strings.TrimPrefix(held.URL, s.origin), "#")
	if !strings.HasPrefix(target, "/") {
		return match.Request{}, protocol.Refuse(protocol.BadRequest, "The url must start with %s/.", s.origin)
	}
	if len(held.Body) > 0 && held.Text != "" {
		return match.Request{}, protocol.Refuse(protocol.BadRequest, "Give the request's body as body or as text, not as both.")
	}
	request := match.Request{Method: held.Method, Header: http.Header{}, Body: append(held.Body, held.Text...)}
	if int64(len(request.Body)) > s.File.Limits.Body {
		return request, protocol.Refuse(protocol.TooLarge, "The held request's body may have %d bytes.", s.File.Limits.Body)
	}
	request.RawPath, request.RawQuery, _ = strings.Cut(target, "?")
	for name, values := range held.Headers {
		name = http.CanonicalHeaderKey(name)
		request.Header[name] = append(request.Header[name], values...)
	}
	return request, nil
}

// digest covers which credentials the request carries. Their values are checked against the
// session's login, which may rotate in between.
func (s *Site) digest(op *workflows.Operation, r match.Request, login []decide.Credential) string {
	parts := []string{s.origin, r.Method, r.RawPath, r.RawQuery, strings.Join(r.Header["Content-Type"], "\n")}
	for _, name := range op.Request.BoundHeaders() {
		values := r.Header.Values(name)
		parts = append(parts, strings.Repeat("+", len(values)), strings.Join(values, "\n"))
	}
	first := len(parts)
	for _, c := range login {
		parts = append(parts, c.Name)
	}
	slices.Sort(parts[first:])
	return s.g.keys.Digest(r.Body, parts...)
}
