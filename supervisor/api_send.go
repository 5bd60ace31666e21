package supervisor

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// onceTransport never replays a request, which Go does on a reused connection and over HTTP/2.
func onceTransport() *http.Transport {
	var http1 http.Protocols
	http1.SetHTTP1(true)
	return &http.Transport{Proxy: http.ProxyFromEnvironment, Protocols: &http1, DisableKeepAlives: true, TLSHandshakeTimeout: limits.SessionOpen}
}

func (c *apiCall) hasPermit() bool {
	return c.grant.Permit != "" && time.Since(c.ruledAt) < limits.FreshPermit && time.Now().Before(c.grant.ExpiresAt)
}

func (s *apiSession) takeSteps(ctx context.Context, p Proposal) Result {
	if err := p.checkFollows(s.shownID); err != nil {
		return s.showCall(Failure(err))
	}
	var r Result
	if err := s.checkSteps(p.Steps); err != nil {
		r = Failure(err)
	} else if r = s.getPermit(ctx); r.Status == OK {
		r = s.send(ctx)
	}
	r.Results = []StepResult{{p.Steps[0].Step, r.Status, r.Code}}
	if p.OnStep != nil {
		p.OnStep(r.Results[0])
	}
	r = s.showCall(r)
	r.Remaining = len(r.Steps)
	return r
}

// checkSteps holds the agent to what it says it is doing. The permit binds the request itself.
func (s *apiSession) checkSteps(steps []ProposedStep) error {
	if s.call == nil || s.awaited != nil {
		return protocol.Refuse(protocol.NoOpenTask, "The session has no open task.")
	}
	if s.call.sent {
		return refuse(protocol.AlreadyDispatched, "Do not repeat it. Call await_decision for its outcome.", "This task's request has been sent.")
	}
	step, proposed := s.nextStep(), steps[0]
	switch {
	case step.ID == "":
		return protocol.Refuse(protocol.NoOpenTask, "The task has ended as %s. %s", s.task.Status, s.task.Cause)
	case len(steps) > 1 || proposed.Step != step.ID:
		return protocol.Refuse(protocol.WrongStep, "The task's only step is %s.", step.ID)
	case !slices.Equal(slices.Sorted(slices.Values(proposed.Effects)), slices.Sorted(slices.Values(step.Effects))):
		return protocol.Refuse(protocol.EffectsDiffer, "Step %s declares the effects [%s].", step.ID, strings.Join(step.Effects, ", "))
	}
	for name, value := range proposed.Arguments {
		isIn := func(inputs protocol.Inputs) bool {
			return inputs[name] != nil && slices.Equal(textsOf(value), textsOf(inputs[name]))
		}
		if !isIn(s.call.Inputs) && !isIn(s.task.Inputs) {
			return protocol.Refuse(protocol.ArgumentsDiffer, "This is not the task's input: %.200s.", name)
		}
	}
	return nil
}

// getPermit leaves the call with a fresh permit, if its status is OK.
func (s *apiSession) getPermit(ctx context.Context) Result {
	if s.call.hasPermit() {
		return Result{Status: OK}
	}
	ruling, err := s.agent.Decide(ctx, s.call.Call)
	if err != nil {
		return Failure(err)
	}
	r, err := s.follow(ctx, s.call.Call, ruling)
	switch {
	case err != nil:
		return Failure(err)
	case ruling.Decision == protocol.NeedsApproval:
		r.Status = Refused
	case r.Status == Refused && r.Reason != protocol.RateLimited:
		s.call, s.task = nil, nil
	}
	return r
}

// send makes the call's one request. The record says how it ended; the response only explains a
// request that the record lacks.
func (s *apiSession) send(ctx context.Context) Result {
	grant := s.call.grant
	s.call.grant.Permit = ""
	var connected atomic.Bool
	answer, err := s.exchange(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}), grant)
	if err != nil && !connected.Load() {
		r := Failure(err)
		r.add("Nothing was sent.")
		return r
	}
	s.call.sent = true
	asking := s.asking.Swap(nil)
	_, unread := s.sync(ctx)
	if unread == nil && s.inFlight() && ctx.Err() == nil {
		_, unread = s.stateAfter(ctx, limits.Progress)
	}

	var r Result
	switch refusal := protocol.AsProblem(err); {
	case unread != nil:
		r = unrecorded(s.call.Operation, unread)
	case len(s.task.Dispatches) == 0 && refusal != nil:
		s.call.sent = false
		s.asking.Store(asking)
		return Failure(refusal)
	default:
		r = s.outcome()
	}
	switch {
	case err != nil:
		r.add("The answer did not arrive.")
	case answer.withheld != "":
		r.add("The site withheld the answer: %s.", answer.withheld)
	default:
		s.answer = s.redactor(grant.Permit)(answer.text)
		first := excerpt(s.answer, Reading{}, "")
		r.Untrusted, r.Total, r.NextOffset = first.Untrusted, first.Total, first.NextOffset
		if answer.cut {
			r.add("Only the first %d MiB of the answer are kept.", limits.WholePageText>>20)
		}
	}
	return r
}

type apiAnswer struct {
	text, withheld string
	cut            bool
}

// exchange follows no redirect. A refusal of Halfspan's comes back as a *protocol.Problem.
func (s *apiSession) exchange(ctx context.Context, grant protocol.Next) (apiAnswer, error) {
	permitted := grant.Request
	if permitted == nil {
		return apiAnswer{}, errors.New("the site's permit came without its request")
	}
	ctx, cancel := context.WithTimeout(ctx, limits.GuardianAnswer)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, permitted.Method, permitted.URL, bytes.NewReader(append(permitted.Body, permitted.Text...)))
	if err != nil || originOf(request.URL) != s.origin {
		return apiAnswer{}, refuse(protocol.UnknownHost, "Tell your user to give the site's public address with --site.", "The permitted request is not for this site.")
	}
	for name, values := range permitted.Headers {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
	request.Header.Set(protocol.PermitHeader, grant.Permit)
	response, err := s.once.RoundTrip(request)
	if err != nil {
		return apiAnswer{}, err
	}
	defer response.Body.Close()
	if refusal := refusalIn(response.Header); refusal != nil {
		return apiAnswer{}, refusal
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limits.WholePageText+1))
	text := strings.ToValidUTF8(string(body[:min(len(body), limits.WholePageText)]), "\uFFFD")
	return apiAnswer{text, response.Header.Get(protocol.WithheldHeader), len(body) > limits.WholePageText}, err
}

// mayYetArrive reports whether a request that the record lacks could still be dispatched. The
// permit's life is counted on this clock, from after its issue. A read grant's longer one does no harm.
func (s *apiSession) mayYetArrive() bool {
	return len(s.task.Dispatches) == 0 && time.Since(s.call.ruledAt) <= limits.APIPermit+limits.Parting
}

// outcome judges a call that was sent, by the latest record.
func (s *apiSession) outcome() Result {
	if s.mayYetArrive() {
		return Result{Status: Uncertain, Code: protocol.UncertainDispatch, Detail: "The request left with a permit, and the site has no record of it so far.", Next: doNotRepeat}
	}
	if len(s.task.Dispatches) == 0 {
		return Failure(refuse(protocol.NothingSent, "Start the task again.", "The request never reached the site, and its permit has expired."))
	}
	r := judge(s.task.Dispatches)
	switch r.Status {
	case Done:
		r.HTTPStatus, r.Next = s.task.Dispatches[0].HTTPStatus, "The task is finished. Tell your user."
	case Responded:
		r.Next = "Do not repeat a write. Tell your user what the application answered."
	default:
	}
	return r
}

func (s *apiSession) askOutcome(ctx context.Context, wait time.Duration) (r Result, waiting bool) {
	if len(s.task.Dispatches) == 0 {
		pause(ctx, min(wait, limits.RetryPause)) // The guardian knows of nothing to wait for.
	}
	if _, err := s.stateAfter(ctx, wait); err != nil {
		return Failure(err), false
	}
	r = s.outcome()
	return r, r.Status == Uncertain
}
