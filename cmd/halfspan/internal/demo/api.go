package demo

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"halfspan/e2e/bank"
	"halfspan/guardian/consent"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
)

// apiScenario is the one scenario that needs no browser.
const apiScenario = "api"

var demoOwner = evidence.Person{ID: "demo", Name: "The demo's owner"}

// An apiPlay is a play whose agent calls the bank's API.
type apiPlay struct {
	*play
	credential string
}

func api(stage *play) []bank.Order {
	p := &apiPlay{play: stage}
	order := bank.Order{From: "checking", To: "landlord", Amount: "200.00", Memo: "Rent"}
	pay := protocol.Call{Operation: "pay", Goal: "Pay the rent", Inputs: inputs("from", order.From, "to", order.To, "memo", order.Memo)}

	p.rule(pay, "asks to pay, with no credential", protocol.NeedsAuthentication, "")
	p.register("Rent assistant")
	p.rule(pay, "asks again, with its credential", protocol.NeedsConsent, "")
	pay.Delegation = p.delegate(protocol.Scope{Operations: []string{"list_accounts", "pay"}, Bounds: map[string]protocol.Bound{"amount": {Max: order.Amount}}})

	missing := p.rule(pay, "asks under the delegation, and leaves out the amount", protocol.NeedsInput, "")
	p.say("", "  missing: %s", strings.Join(missing.Fields, ", "))
	pay.Inputs["amount"] = json.RawMessage(`"450.00"`)
	offered := p.rule(pay, "asks to pay 450.00 USD", protocol.NarrowerOffered, "")
	p.say("", "  offered: amount %s", offered.Inputs["amount"])
	pay.Offer = offered.Offer
	waiting := p.rule(pay, "accepts the offer", protocol.NeedsApproval, "")
	p.answer(waiting.URL, true)
	pay.Pending = waiting.Pending
	payment := p.rule(pay, "takes up the approved call", protocol.Allow, "")
	p.send(payment, "sends the permitted request", `"Landlord"`, "")
	p.send(payment, "sends it a second time", "", protocol.AlreadyDispatched)

	circular := protocol.Call{Delegation: pay.Delegation, Operation: "pay", Inputs: inputs("from", "savings", "to", "savings", "amount", "5.00")}
	p.rule(circular, "asks to pay an account from itself", protocol.Deny, protocol.RuleFailed)

	list := protocol.Call{Delegation: pay.Delegation, Operation: "list_accounts"}
	grant := p.rule(list, "asks to list the accounts", protocol.Allow, "")
	p.send(grant, fmt.Sprintf("reads, with a grant of %d uses", grant.Uses), `"last_four"`, "")
	p.say("halfspan", "the read was filtered: the bank also sent an e-mail address and full account numbers")

	p.say("owner", "revokes the delegation")
	if p.err == nil {
		p.err = p.halfspan.Guardian.RevokeDelegation(pay.Delegation, demoOwner)
	}
	p.send(grant, "reads again, with the grant that it already holds", "", protocol.Revoked)
	p.rule(list, "asks for a new grant", protocol.NeedsConsent, "")
	return []bank.Order{order}
}

// inputs takes each name followed by its text.
func inputs(pairs ...string) protocol.Inputs {
	made := protocol.Inputs{}
	for i := 0; i+1 < len(pairs); i += 2 {
		made[pairs[i]], _ = json.Marshal(pairs[i+1]) // A string always encodes.
	}
	return made
}

func (p *apiPlay) client() *protocol.Agent {
	return protocol.NewClient(p.Site, http.DefaultTransport).Agent(p.credential)
}

func (p *apiPlay) register(name string) {
	if p.say("owner", "registers the agent %q, and gives it its credential", name); p.err == nil {
		_, p.credential, p.err = p.halfspan.Guardian.RegisterAgent(p.Site, name, demoOwner)
	}
}

// delegate has the customer consent to the scope, and returns the delegation's id.
func (p *apiPlay) delegate(scope protocol.Scope) string {
	if p.say("agent", "asks for a link to consent to %s, up to %s USD at a time", strings.Join(scope.Operations, " and "), scope.Bounds["amount"].Max); p.err != nil {
		return ""
	}
	var asked protocol.Ruling
	if asked, p.err = p.client().AskConsent(p.ctx, scope); p.err != nil {
		return ""
	}
	p.say("customer", "signs in at the bank, opens the link, and consents")
	var customer *http.Client
	if customer, p.err = bank.SignIn(p.ctx, p.Site); p.err == nil {
		_, p.err = consent.Give(p.ctx, customer, asked.Next.URL)
	}
	return asked.Next.Delegation
}

// rule asks for a ruling, and expects the decision and code.
func (p *apiPlay) rule(call protocol.Call, aside string, decision protocol.Verdict, code protocol.Code) protocol.Next {
	if p.say("agent", "%s", aside); p.err != nil {
		return protocol.Next{}
	}
	var ruling protocol.Ruling
	ruling, p.err = p.client().Decide(p.ctx, call)
	if p.err == nil && (ruling.Decision != decision || ruling.Code != code) {
		p.err = fmt.Errorf("the decision should have been %s %s, and was %s %s: %s", decision, code, ruling.Decision, ruling.Code, ruling.Detail)
	}
	if code == "" {
		p.say("halfspan", "%s, next: %s", ruling.Decision, ruling.Next.Action)
	} else {
		p.say("halfspan", "%s (%s), next: %s. %s", ruling.Decision, ruling.Code, ruling.Next.Action, ruling.Detail)
	}
	return ruling.Next
}

// send makes a permitted request. It expects the refusal, or else an answer that shows the text and nothing private.
func (p *apiPlay) send(permitted protocol.Next, aside, shows string, refusal protocol.Code) {
	if p.say("agent", "%s", aside); p.err != nil {
		return
	}
	code, body, err := p.exchange(permitted)
	switch p.err = err; {
	case err != nil:
	case code != refusal || !strings.Contains(body, shows):
		p.err = fmt.Errorf("the answer should have had %s%s, and was: %s", shows, refusal, body)
	case strings.Contains(body, bank.EmailDomain) || strings.Contains(body, bank.NumberPrefix):
		p.err = fmt.Errorf("the agent was shown a private field: %s", body)
	case code != "":
		p.say("halfspan", "REFUSED (%s)", code)
	default:
		p.say("halfspan", "%s", body)
	}
}

func (p *apiPlay) exchange(permitted protocol.Next) (refusal protocol.Code, body string, err error) {
	r := permitted.Request
	request, err := http.NewRequestWithContext(p.ctx, r.Method, r.URL, strings.NewReader(r.Text))
	if err != nil {
		return "", "", err
	}
	maps.Copy(request.Header, r.Headers)
	request.Header.Set("Authorization", "Bearer "+p.credential)
	request.Header.Set(protocol.PermitHeader, permitted.Permit)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return protocol.Code(response.Header.Get(protocol.RefusalHeader)), strings.TrimSpace(string(data)), err
}
