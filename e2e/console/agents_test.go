package console_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
)

func TestACredentialTakesASignatureForThatVeryAgent(t *testing.T) {
	t.Parallel()
	r := startBank(t)
	owner := r.Owner()
	var issued struct{ ID, Credential string }
	post := func(by *softkey.Owner, action string, body softkey.Fields) error {
		return by.Post(t.Context(), r.Console+action, body, &issued)
	}
	sign := func(action string, order softkey.Fields) softkey.Fields {
		signed, err := owner.Answer(t.Context(), r.Console+action, order, owner.Passkey.Get)
		rig.Must(t, err)
		return signed
	}

	order := softkey.Fields{"origin": r.Origin, "name": "Bills"}
	rig.Refused(t, post(owner, "/agents/register", order), protocol.BadRequest)
	signed := sign("/agents/register", order)
	signed["name"] = "Another"
	rig.Refused(t, post(owner, "/agents/register", signed), protocol.BadRequest)
	rig.Must(t, post(owner, "/agents/register", sign("/agents/register", order)))

	agent := "/agents/" + issued.ID
	rig.Refused(t, post(owner, agent+"/rotate", nil), protocol.BadRequest)
	rig.Refused(t, post(owner, agent+"/rotate", sign("/agents/another/rotate", nil)), protocol.BadRequest)
	rig.Refused(t, post(softkey.New(), agent+"/revoke", nil), protocol.InvalidToken)
	if !strings.HasPrefix(issued.Credential, protocol.AgentPrefix) || strings.Contains(r.Evidence(), issued.Credential) {
		t.Error("the credential is missing from the answer, or is in the evidence")
	}
}

func TestTheConsentPageInABrowser(t *testing.T) {
	t.Parallel()
	r := startBank(t)
	rig.Must(t, r.Publish(strings.Replace(string(bank.SiteFileWithAPI()), "  credential:", "  # credential:", 1)))
	_, credential, err := r.Guardian.RegisterAgent(r.Origin, "Bills "+markup, evidence.Person{})
	rig.Must(t, err)
	agent := protocol.NewClient(r.Origin, nil).Agent(credential)
	unwanted, err := agent.Decide(t.Context(), protocol.Call{Operation: "pay"})
	rig.Must(t, err)
	ruling, err := agent.AskConsent(t.Context(), protocol.Scope{
		Operations: []string{"pay", "list_accounts"},
		Bounds:     map[string]protocol.Bound{"amount": {Max: "50.00"}, "to": {OneOf: []string{"savings", "landlord"}}},
		Budget:     &protocol.Allowance{Sum: "amount", Max: "200.00"},
	})
	rig.Must(t, err)
	chromium, err := browser.Executable(false)
	rig.Must(t, err)

	script := exec.CommandContext(t.Context(), "node", "consent.js", ruling.Next.URL, unwanted.Next.URL, chromium, bank.User, bank.Password, os.Getenv("SCREENSHOTS"))
	script.Stderr = t.Output()
	rig.Must(t, script.Run())
	made, err := r.Guardian.Delegations(t.Context(), "", "")
	if err != nil || len(made) != 1 || !made[0].Revoked {
		t.Errorf("got %+v and %v, want one revoked delegation", made, err)
	}
}
