package rig

import (
	"strings"
	"testing"

	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
)

// Delegate registers an API agent, and consents to the scope in the subject's name.
func (r *Rig) Delegate(t testing.TB, scope protocol.Scope, subject string) (credential, delegationID string) {
	t.Helper()
	_, credential, err := r.Guardian.RegisterAgent(r.Origin, "Test agent", evidence.Person{})
	Must(t, err)
	ruling, err := protocol.NewClient(r.Origin, nil).Agent(credential).AskConsent(t.Context(), scope)
	Must(t, err)
	_, token, _ := strings.Cut(ruling.Next.URL, "request=")
	Must(t, r.Guardian.Sites()[0].Consent(token, subject))
	return credential, ruling.Next.Delegation
}
