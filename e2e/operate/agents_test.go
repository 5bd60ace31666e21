package operate_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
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
	app := rig.NewApp(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"subject": "member"}`) }))
	s := &site{t: t, origin: "http://" + rig.FreeAddress(t), data: t.TempDir(), database: shared(t)}
	file := filepath.Join(t.TempDir(), "site.yaml")
	rig.Must(t, os.WriteFile(file, fmt.Appendf(nil, apiSiteFile, s.origin, app.URL), 0o600))
	rig.Serve(t, s.origin, []string{"DATABASE_URL=" + s.database}, "--drafts", "--data", s.data, file)
	call := protocol.Call{Operation: "list"}
	wantRuling := func(credential string, want protocol.Verdict) protocol.Ruling {
		t.Helper()
		ruling, err := protocol.NewClient(s.origin, nil).Agent(credential).Decide(t.Context(), call)
		if err != nil || ruling.Decision != want {
			t.Fatalf("got %s (%s) and %v, want %s", ruling.Decision, ruling.Detail, err, want)
		}
		return ruling
	}

	s.says("[]", "agents", "list", "--json")
	s.says("No delegations", "agents", "delegations")
	s.fails("No site", "agents", "register", "https://other.example", "Reader")
	s.fails("one line", "agents", "register", s.origin, hostile)
	first := decoded[struct{ ID, Credential string }](s, "agents", "register", s.origin+"/", "Reader")
	asked := wantRuling(first.Credential, protocol.NeedsConsent).Next
	_, err := consent.Give(t.Context(), &http.Client{}, asked.URL)
	rig.Must(t, err)
	call.Delegation = asked.Delegation
	s.says("member", "agents", "delegations", "--subject", "member")
	s.says("No delegations", "agents", "delegations", "--subject", "other")

	_, second, _ := strings.Cut(strings.TrimSpace(s.says("only now", "agents", "rotate", strings.ToUpper(first.ID))), "\n")
	wantRuling(first.Credential, protocol.NeedsAuthentication)
	wantRuling(second, protocol.Allow)
	if later := s.says(first.ID, "agents", "list", "--json") + s.says(first.ID, "audit", "export"); strings.Contains(later, protocol.AgentPrefix) {
		t.Error("a credential is shown again")
	}

	s.fails("no such delegation", "agents", "revoke-delegation", first.ID)
	s.says("Revoked", "agents", "revoke-delegation", asked.Delegation)
	if all := decoded[[]guardian.Delegation](s, "agents", "delegations"); len(all) != 1 || !all[0].Revoked {
		t.Errorf("the delegations are %+v", all)
	}
	s.says("Revoked", "agents", "revoke", first.ID)
	wantRuling(second, protocol.NeedsAuthentication)
	s.says("revoked", "agents", "list")
	s.fails("no such agent", "agents", "rotate", first.ID)
}
