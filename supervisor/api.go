package supervisor

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// The names in a site's secrets that are for its API.
const (
	credentialSecret = "agent_credential"
	delegationSecret = "delegation"
)

// An apiSession offers a site's API operations as workflows of one step. It exists only here: at
// the guardian, each call has a session of its own, whose record the core follows.
type apiSession struct {
	core
	agent    *protocol.Agent
	once     http.RoundTripper
	consents *consents
	openedAt time.Time

	manifest   *protocol.Manifest
	manifestAt time.Time
	shownID    string

	// call is the task's, and is nil when there is no task.
	call *apiCall
	// asking is the record of a call that has asked for approval and has not been sent. close reads it without the turn.
	asking atomic.Pointer[protocol.Session]
	// awaited is set while the last start_task waits for consent.
	awaited *awaitedConsent
	// answer is the application's last, redacted.
	answer string
}

// An apiCall is one call on its way from the ruling to its outcome.
type apiCall struct {
	protocol.Call
	// grant is the last ruling's, and has a permit only until that is used.
	grant   protocol.Next
	ruledAt time.Time
	// sent means that the request may have reached the site, so that it never goes again.
	sent bool
}

func (s Secrets) useAPI(origin string) bool {
	_, given := secretNamed(s[origin], credentialSecret)
	return given
}

func (v *Supervisor) apiOrigin(site string) (origin string, ok bool) {
	address, err := v.site(site)
	if err != nil {
		return "", false
	}
	return originOf(address), v.secrets.useAPI(originOf(address))
}

func (v *Supervisor) openAPI(ctx context.Context, origin string) Result {
	if err := v.makeRoom(ctx); err != nil {
		return Failure(err)
	}
	s := &apiSession{core: v.newCore(origin), once: v.once, consents: &v.consents, openedAt: time.Now()}
	s.agent, s.oneTask = s.client.Agent(strings.TrimSpace(s.secret(credentialSecret))), true
	err := s.loadManifest(ctx)

	v.mu.Lock()
	defer v.mu.Unlock()
	v.opening--
	if err != nil {
		return Failure(err)
	}
	id := "api_" + rand.Text()
	v.sessions[id] = s
	r := s.introduce(id, s.manifest)
	r.Detail, r.Next = "This site is used through its API, and has no pages.", "Call start_task for a workflow."
	return s.show(r)
}

func (s *apiSession) loadManifest(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, limits.SessionOpen)
	defer cancel()
	m, err := s.client.Manifest(ctx)
	if err == nil {
		s.manifest, s.manifestAt = operationsAsWorkflows(m), time.Now()
	}
	return err
}

// operationsAsWorkflows returns the manifest as an API session sees it.
func operationsAsWorkflows(m *protocol.Manifest) *protocol.Manifest {
	seen := &protocol.Manifest{Site: m.Site}
	for _, op := range m.Operations {
		seen.Workflows = append(seen.Workflows, protocol.Workflow{Name: op.Name, Description: op.Description, Inputs: op.Inputs, Effects: op.Effects, Approval: op.Approval})
	}
	return seen
}

// show adds an observation, which holds nothing but the id that a proposal must name.
func (s *apiSession) show(r Result) Result {
	s.shownID = s.newObservationID()
	r.Observation = &Observation{ID: s.shownID, Route: "api", Controls: []page.ControlState{}}
	return r
}

// showCall is show with the task.
func (s *apiSession) showCall(r Result) Result {
	if s.awaited != nil || s.call == nil {
		return s.show(r)
	}
	s.showTask(&r)
	s.showWrites(&r)
	if s.call.sent {
		r.Steps = []ProposedStep{} // A read grant's task stays open at the guardian.
	}
	return s.show(r)
}

func (s *apiSession) observe(ctx context.Context) Result {
	r := Result{Status: OK, Next: s.nextMove(), Steps: []ProposedStep{}}
	if s.awaited != nil {
		r.Consent = &s.awaited.Consent
	} else if s.call != nil {
		if _, err := s.sync(ctx); err != nil {
			return s.show(Failure(err))
		}
		r.Next = s.nextMove()
	}
	return s.showCall(r)
}

func (s *apiSession) nextMove() string {
	switch {
	case s.awaited != nil:
		return getConsent
	case s.call != nil && s.call.sent:
		return "Call start_task for a workflow, or read_page."
	}
	return s.advice()
}

func (s *apiSession) readText(_ context.Context, reading Reading) Result {
	if reading.Route != "" {
		return Failure(refuse(protocol.NotFound, "Call read_page without a route for the last answer, or start_task for a workflow that reads.", "This site is used through its API, and has no routes."))
	}
	text := s.answer
	var broken bytes.Buffer
	// A search keeps lines, and JSON mostly comes as one.
	if reading.Find != "" && json.Indent(&broken, []byte(text), "", "") == nil {
		text = broken.String()
	}
	return excerpt(text, reading, s.nextMove())
}

func (s *apiSession) conclude(_ context.Context, r Result) Result { return redact(r, s.redactor()) }

var jsonQuotes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

// redactor also knows the values as JSON commonly escapes them.
func (s *apiSession) redactor(more ...string) func(string) string {
	return hider(func() []string {
		values := slices.Concat(slices.Collect(maps.Values(s.secrets)), s.sensitive, more)
		if s.call != nil {
			values = append(values, s.call.grant.Permit, s.call.grant.Token)
		}
		for _, value := range values {
			quoted, _ := json.Marshal(value) // A string always encodes.
			values = append(values, string(quoted[1:len(quoted)-1]), jsonQuotes.Replace(value))
		}
		return values
	})
}

func (s *apiSession) lapsed() bool { return time.Since(s.openedAt) > limits.SessionLife }

func (s *apiSession) close(ctx context.Context) error {
	s.endWaits()
	return s.withdraw(ctx)
}

// withdraw takes back the last call that asked for approval, so that nobody signs for nothing.
func (s *apiSession) withdraw(ctx context.Context) error {
	if asking := s.asking.Swap(nil); asking != nil {
		return part(ctx, asking)
	}
	return nil
}
