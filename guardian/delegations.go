package guardian

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"halfspan/guardian/company"
	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

// A Delegation is what a subject lets one agent do for them.
type Delegation struct {
	ID        string `json:"id"`
	Site      string `json:"site"`
	Agent     string `json:"agent"`
	AgentName string `json:"agent_name"`
	Subject   string `json:"subject,omitempty"`
	protocol.Scope
	Revoked bool `json:"revoked,omitempty"`
}

// InForce does not know whether the agent itself has been revoked.
func (d *Delegation) InForce(now time.Time) bool { return !d.Revoked && now.Before(d.Until) }

// KeepUntil outlasts the consent link, which could otherwise revive a revoked delegation.
func (d *Delegation) KeepUntil() time.Time { return d.Until.Add(2 * limits.ConsentWait) }

const delegationPrefix = "delegation "

func delegationOf(tx *store.Tx, id string) *Delegation {
	return store.Shared[Delegation](tx, delegationPrefix+id)
}

// A declining is a person's no to one consent link. It is kept as long as the link could be used.
type declining struct {
	Agent   string    `json:"agent"`
	Expires time.Time `json:"expires"`
}

func (d *declining) KeepUntil() time.Time { return d.Expires }

func decliningOf(tx *store.Tx, id string) *declining {
	return store.Shared[declining](tx, "declined "+id)
}

// A consentRequest travels signed in its link, so that asking stores nothing.
type consentRequest struct {
	Delegation
	Expires time.Time `json:"expires"`
}

// AskConsent returns the link at which a person can delegate the scope to the credential's agent.
func (s *Site) AskConsent(credential string, scope protocol.Scope) (ruling protocol.Ruling, err error) {
	id, hash := s.g.readCredential(credential)
	err = s.g.store.Change("", func(tx *store.Tx) (err error) {
		if ruling = needsAuthentication; agentOf(tx, id).holds(s.origin, hash) {
			ruling, err = s.askConsent(tx.Now(), agentOf(tx, id).Agent, scope, "A person must consent to this scope.")
		}
		return err
	})
	return ruling, err
}

// uncovered answers a call that the delegation it names does not cover.
func (s *Site) uncovered(tx *store.Tx, agent Agent, delegationID, operation string) (protocol.Ruling, error) {
	if isID(delegationID) && decliningOf(tx, delegationID).Agent == agent.ID {
		return protocol.Ruling{}, protocol.Refuse(protocol.ApprovalRefused, "The person declined to give this delegation.")
	}
	return s.askConsent(tx.Now(), agent, protocol.Scope{Operations: []string{operation}}, "No delegation in force covers this operation.")
}

func (s *Site) askConsent(now time.Time, agent Agent, scope protocol.Scope, why string) (protocol.Ruling, error) {
	if scope.Until.IsZero() {
		scope.Until = now.Add(limits.DelegationLife).Truncate(time.Second)
	}
	if err := decide.CheckScope(s.File, now, scope); err != nil {
		return protocol.Ruling{}, err
	}
	request := consentRequest{Delegation{ID: newID("l"), Site: s.origin, Agent: agent.ID, AgentName: agent.Name, Scope: scope}, now.Add(limits.ConsentWait)}
	payload, err := json.Marshal(request)
	if err != nil || len(payload) > limits.Scope {
		return protocol.Ruling{}, protocol.Refuse(protocol.TooLarge, "A scope may have about %d bytes.", limits.Scope)
	}
	// PostgreSQL cannot search JSON that holds one, so a single such delegation would break every list of them.
	if bytes.Contains(payload, []byte(`\u0000`)) {
		return protocol.Ruling{}, protocol.Refuse(protocol.BadRequest, "A scope may not hold the character U+0000.")
	}
	link := s.origin + protocol.ConsentPath + "?request=" + s.g.keys.Issue(permit.Consent, s.origin, string(payload))
	return protocol.Ruling{
		Decision: protocol.NeedsConsent, Detail: why,
		Next: protocol.Next{Action: "get_consent", URL: link, Delegation: request.ID, ExpiresAt: request.Expires},
	}, nil
}

// ConsentRequest returns what a consent link asks for, while it can still be given.
func (s *Site) ConsentRequest(token string) (d Delegation, err error) {
	err = s.g.store.Change("", func(tx *store.Tx) (err error) {
		d, err = s.openConsent(tx, token)
		return err
	})
	return d, err
}

func (s *Site) openConsent(tx *store.Tx, token string) (Delegation, error) {
	var request consentRequest
	payload, ok := s.g.keys.Open(permit.Consent, s.origin, token)
	switch {
	case !ok || json.Unmarshal([]byte(payload), &request) != nil:
		return Delegation{}, protocol.Refuse(protocol.NotFound, "This link is incomplete, or is not this site's.")
	case !tx.Before(request.Expires) || !tx.Before(request.Until) || agentOf(tx, request.Agent).Revoked:
		return Delegation{}, protocol.Refuse(protocol.ApprovalLapsed, "This link has expired. The agent can ask for a new one.")
	case delegationOf(tx, request.ID).ID != "" || decliningOf(tx, request.ID).Agent != "":
		return Delegation{}, protocol.Refuse(protocol.ApprovalLapsed, "This link has already been used.")
	}
	return request.Delegation, nil
}

// Identify asks the application who a request's login belongs to.
func (s *Site) Identify(ctx context.Context, header http.Header) (subject string, err error) {
	if s.File.API == nil || s.File.API.IdentityCheck == nil {
		return "", protocol.Refuse(protocol.NotFound, "This site offers no API access.")
	}
	answer, err := s.ask(ctx, s.File.API.IdentityCheck, header, company.Question{Operation: "consent", Inputs: struct{}{}}, decide.Job{})
	return answer.Subject, err
}

// Consent makes the delegation that a link asks for. The caller vouches that the subject was shown it and agreed.
func (s *Site) Consent(token, subject string) error {
	return s.g.administer(func(t *turn) error {
		d, err := s.openConsent(t.Tx, token)
		if err != nil {
			return err
		} else if subject == "" {
			return protocol.Refuse(protocol.SubjectUnknown, "Nothing names who consents.")
		}
		d.Subject = subject
		*delegationOf(t.Tx, d.ID) = d
		t.record(evidence.Delegation, "", d)
		return nil
	})
}

// Decline spends a consent link on a no, which the agent is told when it next names that delegation.
func (s *Site) Decline(token, subject string) error {
	return s.g.administer(func(t *turn) error {
		d, err := s.openConsent(t.Tx, token)
		if err != nil {
			return err
		}
		*decliningOf(t.Tx, d.ID) = declining{d.Agent, t.Now().Add(limits.ConsentWait)}
		t.record(evidence.Delegation, "", statusRecord{ID: d.ID, Status: "declined", Person: new(evidence.Subject(subject))})
		return nil
	})
}

// Delegations lists those of a site and subject. Either may be empty, for all.
func (g *Guardian) Delegations(ctx context.Context, origin, subject string) ([]Delegation, error) {
	filter := map[string]string{}
	if origin != "" {
		filter["site"] = strings.ToLower(strings.TrimSuffix(origin, "/"))
	}
	if subject != "" {
		filter["subject"] = subject
	}
	all, err := store.FindShared[Delegation](ctx, g.store, delegationPrefix, filter, limits.Listed)
	slices.SortFunc(all, func(a, b Delegation) int { return b.Until.Compare(a.Until) })
	return all, err
}

// RevokeDelegation ends it, with the permits already issued under it.
func (g *Guardian) RevokeDelegation(id string, by evidence.Person) error {
	return g.administer(func(t *turn) error {
		if !isID(id) || delegationOf(t.Tx, id).ID == "" {
			return protocol.Refuse(protocol.NotFound, "There is no such delegation.")
		}
		if d := delegationOf(t.Tx, id); !d.Revoked {
			d.Revoked = true
			t.record(evidence.Delegation, "", statusRecord{ID: id, Status: "revoked", Person: &by})
		}
		return nil
	})
}

// checkMandate refuses an API call whose credential or delegation has ended since it was made.
func (t *turn) checkMandate() error {
	m := t.Mandate
	if m == nil {
		return nil
	}
	if d := delegationOf(t.Tx, m.Delegation); !agentOf(t.Tx, m.Agent).holds(t.Site, m.Credential) || d.ID == "" || d.Revoked || !t.Before(d.Until) {
		return protocol.Refuse(protocol.Revoked, "The agent's credential or its delegation has ended.")
	}
	return nil
}
