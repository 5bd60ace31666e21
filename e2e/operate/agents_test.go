package operate_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian"
	"halfspan/guardian/consent"
	"halfspan/guardian/protocol"
)

const apiSiteFile = `site: Notes
origin: %s
upstream: %s
login: {cookies: [sid]}
api: {identity_check: POST /who}
operations:
  list: {api: true, request: GET /notes}
`

func TestAgentsAreRegisteredRotatedAndRevokedWhileServeRuns(t *testing.T) {
	t.Parallel()
	s := rig.NewInstall(t, apiSiteFile, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"subject": "member"}`) })).Serve()
	call := protocol.Call{Operation: "list"}
	wantRuling := func(credential string, want protocol.Verdict) protocol.Ruling {
		t.Helper()
		ruling, err := protocol.NewClient(s.Origin, nil).Agent(credential).Decide(t.Context(), call)
		if err != nil || ruling.Decision != want {
			t.Fatalf("got %s (%s) and %v, want %s", ruling.Decision, ruling.Detail, err, want)
		}
		return ruling
	}

	s.Says("[]", "agents", "list", "--json")
	s.Says("No delegations", "agents", "delegations")
	s.Fails("No site", "agents", "register", "https://other.example", "Reader")
	s.Fails("one line", "agents", "register", s.Origin, hostile)
	first := rig.Decoded[struct{ ID, Credential string }](s, "agents", "register", s.Origin+"/", "Reader")
	asked := wantRuling(first.Credential, protocol.NeedsConsent).Next
	_, err := consent.Give(t.Context(), &http.Client{}, asked.URL)
	rig.Must(t, err)
	call.Delegation = asked.Delegation
	s.Says("member", "agents", "delegations", "--subject", "member")
	s.Says("No delegations", "agents", "delegations", "--subject", "other")

	_, second, _ := strings.Cut(strings.TrimSpace(s.Says("only now", "agents", "rotate", strings.ToUpper(first.ID))), "\n")
	wantRuling(first.Credential, protocol.NeedsAuthentication)
	wantRuling(second, protocol.Allow)
	if later := s.Says(first.ID, "agents", "list", "--json") + s.Says(first.ID, "audit", "export"); strings.Contains(later, protocol.AgentPrefix) {
		t.Error("a credential is shown again")
	}

	s.Fails("no such delegation", "agents", "revoke-delegation", first.ID)
	s.Says("Revoked", "agents", "revoke-delegation", asked.Delegation)
	if all := rig.Decoded[[]guardian.Delegation](s, "agents", "delegations"); len(all) != 1 || !all[0].Revoked {
		t.Errorf("the delegations are %+v", all)
	}
	s.Says("Revoked", "agents", "revoke", first.ID)
	wantRuling(second, protocol.NeedsAuthentication)
	s.Says("revoked", "agents", "list")
	s.Fails("no such agent", "agents", "rotate", first.ID)
}
