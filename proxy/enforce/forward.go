package enforce

import (
	"context"
	"net/http"

	"halfspan/guardian"
	"halfspan/guardian/decide"
	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// A Sending is on the context of a request that may be sent only once.
type Sending struct {
	lost, unsent bool
}

type sendingKey struct{}

// SendingOf returns the request's Sending, or nil if it is no dispatch.
func SendingOf(ctx context.Context) *Sending {
	s, _ := ctx.Value(sendingKey{}).(*Sending)
	return s
}

// Fail says that the application did not answer, so whatever is written next is not its word.
func (s *Sending) Fail(connected bool) { s.lost, s.unsent = true, !connected }

// forward hands the request to the application, and learns from the response before the client can.
func (c *call) forward(w http.ResponseWriter, r *http.Request) {
	c.noteWrite(r)
	if c.dispatchID != "" && c.claims.Agent != "" {
		c.dispatchForAgent(w, r)
		return
	}
	if c.identified.Kind == workflows.WebSocket {
		w = socketWatch{w, c.terminated}
	}
	var baselines []workflows.BaselineRead
	if c.identified.Kind == workflows.Read && c.sessionID != "" {
		baselines = c.site.File.BaselineReads(c.request)
	}
	if len(baselines) > 0 {
		// A cached copy would show the page while the proxy served, and so remembered, nothing.
		r.Header.Del("If-None-Match")
		r.Header.Del("If-Modified-Since")
	}
	namesUser := c.identified.User != "" && c.sessionID != ""
	mayHandTokens := c.identified.Kind == workflows.Unguarded && c.sessionID != "" && c.site.Login.Header != ""
	answer := newRecorder(w, c.dispatchID != "" || namesUser || mayHandTokens || len(baselines) > 0, func() { c.follow(r.Context(), w.Header()) })
	if c.dispatchID != "" {
		c.dispatch(answer, r)
		answer.release()
		return
	}

	c.application.ServeHTTP(answer, r)
	answer.beforeRelease = func() {
		c.follow(r.Context(), w.Header())
		if mayHandTokens {
			c.followTokens(r.Context(), answer)
		}
		if namesUser {
			c.noteUser(r.Context(), answer.response())
		}
	}
	for _, baseline := range baselines {
		c.noteBaseline(r.Context(), baseline, answer.response())
	}
	answer.release()
}

// noteWrite has the request logged when it ends, unless it is a read.
func (c *call) noteWrite(r *http.Request) {
	safe := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
	if c.identified.Kind == workflows.Read || safe && c.identified.Operation == nil {
		return
	}
	noted := trace.Of(r.Context())
	noted.Write, noted.Name, noted.Dispatch = true, describe(r), c.dispatchID
	if op := c.identified.Operation; op != nil {
		noted.Operation = op.Name
	}
}

// dispatch runs to its end even if the client leaves, and always records an outcome.
func (c *call) dispatch(answer *recorder, r *http.Request) {
	sending := &Sending{}
	ctx, cancel := context.WithTimeout(context.WithValue(context.WithoutCancel(r.Context()), sendingKey{}, sending), limits.Dispatch)
	defer cancel()
	r.Header.Set(protocol.DispatchHeader, c.dispatchID)

	finished := false
	defer func() { // A response that is cut off ends in a panic.
		response := decide.Response{Unsent: sending.unsent}
		ending := guardian.Ending{Dispatch: c.dispatchID}
		if finished && !sending.lost {
			response, ending.BodySHA256 = answer.response(), answer.bodyHash()
		}
		ending.HTTPStatus = response.Status
		ending.Outcome, ending.Receipt = decide.Judge(c.identified.Operation, response)
		trace.Of(ctx).Outcome = ending.Outcome
		c.site.End(c.sessionID, ending)
	}()
	c.application.ServeHTTP(answer, r.WithContext(ctx))
	finished = true
}

// follow keeps a new login from reaching the client unless it is bound first.
func (c *call) follow(ctx context.Context, header http.Header) {
	if c.dispatchID != "" {
		header.Set(protocol.DispatchHeader, c.dispatchID)
	}
	if len(header["Set-Cookie"]) == 0 || c.sessionID == "" {
		return
	}
	if err := c.site.Follow(c.sessionID, c.login, header); err != nil {
		c.Log.WarnContext(ctx, "withholding a login that could not be bound", "session", c.sessionID, "error", err)
		if c.site.File.Enforce {
			c.site.Login.Withhold(header)
		}
	}
}

// followTokens does the same for a login that the page takes from the answer and sends as a header.
func (c *call) followTokens(ctx context.Context, answer *recorder) {
	if err := c.site.FollowTokens(c.sessionID, c.login, answer.response(), c.identified.Operation.SignIn); err != nil {
		c.Log.WarnContext(ctx, "withholding a login that could not be bound", "session", c.sessionID, "error", err)
		if c.site.File.Enforce {
			clear(answer.Header())
			answer.held.Reset()
			answer.status = http.StatusServiceUnavailable
		}
	}
}

func (c *call) noteUser(ctx context.Context, response decide.Response) {
	if outcome, _ := decide.Judge(c.identified.Operation, response); outcome != protocol.Succeeded {
		return
	}
	if err := c.site.SignedIn(c.sessionID, c.identified.User); err != nil {
		c.Log.WarnContext(ctx, "a sign-in's subject was not recorded", "session", c.sessionID, "error", err)
	}
}

// noteBaseline only logs a failure: without its baseline, the operation is refused.
func (c *call) noteBaseline(ctx context.Context, baseline workflows.BaselineRead, response decide.Response) {
	if response.Status != http.StatusOK || response.Unreadable {
		return
	}
	hashes, err := baseline.Extract(response.Header, response.Body)
	if err == nil {
		err = c.site.Served(c.sessionID, baseline.Key, hashes)
	}
	if err != nil {
		c.Log.WarnContext(ctx, "a baseline was not recorded", "session", c.sessionID, "error", err)
	}
}
