package guardian

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

var needsAuthentication = protocol.Ruling{
	Decision: protocol.NeedsAuthentication, Detail: "Send the credential of an agent of this site as a Bearer token.", Next: protocol.Next{Action: "authenticate"},
}

// A call is an API agent's proposal. It has no observation, and gets a session and a task of its
// own, so that the same checks, approval, permit and record serve it.
type call struct {
	*Site
	protocol.Call
	address netip.Addr

	op *workflows.Operation
	// exact is the request as the agent gave it, unless its inputs have been narrowed since.
	exact      *match.Request
	mandate    decide.Mandate
	delegation Delegation
	job        decide.Job
}

// Decide rules on an API call, by rules alone. Only a failure to decide is an error.
func (s *Site) Decide(ctx context.Context, credential string, asked protocol.Call, address netip.Addr) (protocol.Ruling, error) {
	ruling, err := onNewest(ctx, s, func(s *Site) (protocol.Ruling, error) {
		return (&call{Site: s, Call: asked, address: address}).decide(ctx, credential)
	})
	if p := protocol.AsProblem(err); p != nil && p.Code != protocol.Unavailable {
		return protocol.Ruling{Decision: protocol.Deny, Code: p.Code, Detail: p.Detail, Next: protocol.Next{Action: "stop"}}, nil
	}
	return ruling, err
}

// decide is a call's way from credential to permit, in the documented order of its decisions.
func (c *call) decide(ctx context.Context, credential string) (ruling protocol.Ruling, err error) {
	c.mandate.Agent, c.mandate.Credential = c.g.readCredential(credential)
	unread := c.readRequest()
	err = c.g.store.Change("", func(tx *store.Tx) (err error) {
		ruling, err = c.admit(tx, unread)
		return err
	})
	if err != nil || ruling.Decision != "" {
		return ruling, err
	}
	if burst := limits.CallsPerBurst * c.File.Limits.SessionBurst; !c.g.rates.allow(c.mandate.Agent, burst) {
		return ruling, protocol.Refuse(protocol.RateLimited, "One agent may make %d calls in %s.", burst, limits.SessionRefill)
	}
	request, err := c.request()
	if err != nil {
		return ruling, err
	}
	if c.Pending != "" {
		if err := c.awaitApproval(ctx); err != nil {
			return ruling, err
		}
	}

	quote, unquoted := c.quote(ctx, c.op, c.job, caller{c.delegation.Subject, c.mandate.Name}, nil)
	task := c.taskFor(c.op.Name, c.job.Mask(c.Goal), c.job)
	task.Quotes[c.op.Name], task.RepeatKey = quote, c.g.keys.Fingerprint("repeat", c.origin, c.op.Name, c.delegation.Subject, task.InputsHash)
	if unquoted == nil && c.Pending == "" && c.op.Request.Method != http.MethodGet {
		unquoted = c.checkRepeat(ctx, task.RepeatKey, c.Again)
	}
	sessionID := cmp.Or(c.Pending, newID("s"))
	err = c.change(sessionID, func(t *turn) (err error) {
		if c.Pending == "" {
			c.open(t, sessionID)
		}
		if err := cmp.Or(t.checkMandate(), unquoted); err != nil {
			return err
		}
		if c.Pending == "" {
			err = c.assign(t, c.job, task)
		} else if changed := t.CheckQuote(c.op, quote); changed != nil {
			t.voidTask(changed.Detail)
			err = changed
		}
		if err == nil {
			ruling, err = c.permit(t, request)
		}
		return err
	})
	return ruling, err
}

// readRequest finds the operation and its inputs.
func (c *call) readRequest() error {
	if c.Request == nil {
		c.op = c.File.Operations[c.Operation]
	} else if c.Operation != "" || c.Inputs != nil {
		return protocol.Refuse(protocol.BadRequest, "Give an operation with inputs, or a request, and not both.")
	} else {
		r := c.Request
		request, err := c.requestOf(protocol.HeldRequest{Method: r.Method, URL: r.URL, Headers: r.Headers, Body: r.Body, Text: r.Text})
		if err != nil {
			return err
		}
		request.Header.Del("Authorization") // The proxy takes the agent's credential off too.
		identified, mismatch := c.File.Identify(request)
		if mismatch != nil {
			return decide.Refusal(mismatch)
		}
		if c.op = identified.Operation; c.op != nil {
			c.exact, c.Inputs = &request, identified.Values.Raw()
		}
	}
	if c.op == nil || c.op.Call == nil {
		return protocol.Refuse(protocol.UnknownWorkflow, "That is no operation of this site's API. %s lists them.", protocol.ManifestPath)
	}
	if len(c.Goal) > limits.Goal {
		return protocol.Refuse(protocol.TooLarge, "A goal may have %d bytes.", limits.Goal)
	}
	return nil
}

// admit makes the checks that need neither the application nor a record. It returns no decision
// for a call that passes them.
func (c *call) admit(tx *store.Tx, unread error) (none protocol.Ruling, err error) {
	agent := agentOf(tx, c.mandate.Agent)
	if !agent.holds(c.origin, c.mandate.Credential) {
		return needsAuthentication, nil
	}
	if unread != nil {
		return none, unread
	}
	if c.delegation = (Delegation{}); isID(c.Delegation) {
		c.delegation = *delegationOf(tx, c.Delegation)
	}
	d := c.delegation
	if d.Agent != agent.ID || d.Revoked || !tx.Before(d.Until) || !slices.Contains(d.Operations, c.op.Name) {
		return c.uncovered(tx, agent.Agent, c.Delegation, c.op.Name)
	}
	c.mandate.Name, c.mandate.Delegation, c.mandate.Budget = agent.Name, d.ID, d.Budget

	_, err = c.op.Bind(c.Inputs)
	if unbound, ok := errors.AsType[*match.BindError](err); ok && len(unbound.Missing) > 0 {
		return protocol.Ruling{Decision: protocol.NeedsInput, Detail: err.Error(), Next: protocol.Next{Action: "give_inputs", Fields: unbound.Missing}}, nil
	}
	inputs, offer, err := c.narrow(tx)
	if err != nil || offer.Decision != "" {
		return offer, err
	}
	return none, c.bind(inputs)
}

func (c *call) bind(inputs protocol.Inputs) (err error) {
	if c.job, err = jobFor(c.op.Call, inputs); err != nil {
		return err
	}
	return decide.CheckBounds(c.op, c.delegation.Bounds, c.job.Values)
}

// request returns the bytes to permit. Whoever wrote them, they must read back as the job's values.
func (c *call) request() (request match.Request, err error) {
	if c.exact != nil && c.Offer == "" {
		request = *c.exact
	} else if request, err = c.op.Render(c.job.Values); err != nil {
		return request, protocol.Refuse(protocol.BadRequest, "%s", err)
	}
	identified, mismatch := c.File.Identify(request)
	if mismatch == nil && identified.Operation != c.op {
		mismatch = match.Refuse(match.Ambiguous, "These inputs would make the request something other than %s.", c.op.Name)
	} else if mismatch == nil {
		mismatch = identified.Check(c.job.Values, "", nil)
	}
	if mismatch != nil {
		return request, decide.Refusal(mismatch)
	}
	return request, nil
}

// awaitApproval takes up an earlier call, which must be this agent's and this very call.
func (c *call) awaitApproval(ctx context.Context) error {
	other := protocol.Refuse(protocol.NoOpenTask, "That pending call is not this one, or has ended.")
	if !isID(c.Pending) {
		return other
	}
	hash := c.hashValues(c.job.Values)
	err := c.g.change(c.Pending, func(t *turn) error {
		if m := t.Mandate; m == nil || m.Delegation != c.Delegation || t.Task == nil || t.Task.Workflow != c.op.Name || t.Task.InputsHash != hash || t.Task.Approval == nil {
			return other
		}
		return nil
	})
	if err == nil && c.WaitSeconds > 0 {
		_, err = c.State(ctx, c.Pending, time.Duration(min(c.WaitSeconds, int(limits.Wait.Seconds())))*time.Second)
	}
	return err
}

func (c *call) open(t *turn, id string) {
	t.Session = decide.Session{
		ID: id, Site: c.origin, Address: c.address.String(), Status: protocol.SessionLive, OpenedAt: t.Now(), ExpiresAt: t.Now().Add(limits.CallLife),
		Subject: c.delegation.Subject, Mandate: new(c.mandate),
	}
	t.record(evidence.Session, "", struct {
		openedRecord
		Agent      string `json:"agent"`
		Delegation string `json:"delegation"`
	}{openedRecord{t.Status, t.Site, t.Address, t.ExpiresAt}, c.mandate.Agent, c.mandate.Delegation})
}

// permit gives the session's task its permit, once any approval is granted.
func (c *call) permit(t *turn, request match.Request) (ruling protocol.Ruling, err error) {
	if sent := t.TaskDispatches(); len(sent) > 0 {
		return ruling, sent[0].Refusal()
	}
	if err := cmp.Or(t.CheckOpen(t), t.checkHolds(t.Subject)); err != nil {
		return ruling, err
	}
	next := protocol.Next{Token: c.g.keys.Issue(permit.Record, c.origin, t.ID)}
	if waiting := protocol.AsProblem(t.Task.Approval.CheckGranted(t)); waiting != nil && waiting.Code == protocol.ApprovalRequired {
		next.Action, next.URL, next.Pending, next.ExpiresAt = "await_approval", waiting.Approval.URL, t.ID, waiting.Approval.ExpiresAt
		return protocol.Ruling{Decision: protocol.NeedsApproval, Detail: waiting.Detail, Next: next}, nil
	} else if waiting != nil {
		return ruling, waiting
	}

	life, uses := limits.APIPermit, 1
	if grant := c.op.ReadGrant; grant != nil {
		life, uses = grant.For, grant.Uses
	}
	local := t.Carry(t, protocol.Allow, newID("p")).Permit
	t.Task.Local.ExpiresAt = t.Now().Add(life)
	slot := decide.Slot{Step: c.job.Steps[0].ID, Operation: c.op.Name}
	claims := permit.Claims{
		Session: t.ID, Task: t.Task.ID, Generation: c.Generation, Local: local, Step: slot.Step, Operation: slot.Operation,
		Request: c.digest(c.op, request, nil), Expires: t.Task.Local.ExpiresAt.UnixMilli(), Agent: c.mandate.Agent, Subject: t.Subject,
	}
	t.record(evidence.Decision, c.op.Name, decisionRecord{Verdict: protocol.Allow, DecidedBy: byRules, Permit: local, ExpiresAt: claims.ExpiresAt()})
	t.record(evidence.Permit, c.op.Name, permitRecord{slot, local, 0, claims.DispatchID(), claims.Request, t.Task.Quotes[c.op.Name], byRules, claims.ExpiresAt()})

	next.Action, next.Permit, next.Uses, next.ExpiresAt = "send", c.g.keys.Sign(c.origin, claims), uses, claims.ExpiresAt()
	next.Request = &protocol.Request{Method: request.Method, URL: strings.TrimSuffix(c.origin+request.RawPath+"?"+request.RawQuery, "?"), Headers: request.Header}
	if utf8.Valid(request.Body) {
		next.Request.Text = string(request.Body)
	} else {
		next.Request.Body = request.Body
	}
	return protocol.Ruling{Decision: protocol.Allow, Next: next}, nil
}
