package access

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

// The first call has every fault, and each later one has lost the fault that was named.
func TestSevenDecisionsInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentOf("ann", "wire")
		call := callOf("wire", map[string]any{"amount": 900})
		ask(agent{s, "", ""}, call, protocol.NeedsAuthentication)
		ask(agent{s, a.credential + "x", a.delegation}, call, protocol.NeedsAuthentication)
		if next := ask(agent{s, a.credential, ""}, call, protocol.NeedsConsent); !strings.HasPrefix(next.URL, s.Origin+protocol.ConsentPath) {
			t.Errorf("the consent link is %q", next.URL)
		}
		if next := ask(a, call, protocol.NeedsInput); !slices.Equal(next.Fields, []string{"to"}) {
			t.Errorf("it asks for %q", next.Fields)
		}
		call = callOf("wire", map[string]any{"to": "stranger", "amount": 900})
		call.Offer = ask(a, call, protocol.NarrowerOffered).Offer
		ask(a, call, protocol.RuleFailed)

		call = callOf("wire", map[string]any{"to": "bob", "amount": 900})
		call.Offer = ask(a, call, protocol.NarrowerOffered).Offer
		waiting := ask(a, call, protocol.NeedsApproval)
		call.Pending = waiting.Pending
		ask(a, call, protocol.NeedsApproval)
		rig.Must(t, s.owner().Approve(t.Context(), waiting.URL))
		request := a.permitted(call)
		s.got(0)

		s.answered(request, http.StatusCreated)
		ask(a, call, protocol.AlreadyDispatched)
		got := s.got(1)[0]
		if !strings.Contains(got.Body, "500") || got.Header.Get(protocol.SubjectHeader) != "ann" || got.Header.Get(protocol.AgentHeader) != a.id() || got.Header.Get(protocol.DispatchHeader) == "" {
			t.Errorf("the handler received %+v", got)
		}
	})
}

func TestAnOfferIsBoundToItsRequestAndExpires(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentOf("ann", "pay", "wire")
		accepted := pay("bob", 900)
		accepted.Offer = ask(a, accepted, protocol.NarrowerOffered).Offer
		for _, other := range []protocol.Call{pay("eve", 900), pay("bob", 901), {Operation: "wire", Inputs: accepted.Inputs}} {
			other.Offer = accepted.Offer
			ask(a, other, protocol.OfferInvalid)
		}
		ask(s.agentOf("ann", "pay"), accepted, protocol.OfferInvalid)
		s.refused(payment("bob", 499).With(protocol.PermitHeader, ask(a, accepted, protocol.Allow).Permit), protocol.PermitInvalid)
		storetest.Advance(t, s.DatabaseURL, limits.Offer+time.Second)
		ask(a, accepted, protocol.OfferInvalid)
		s.got(0)
	})
}

func TestAPermitIsExactAndSingleUse(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentOf("ann", "pay")
		request := a.permitted(s.exactly(payment("bob", 5)))
		changed, moved := request, request
		changed.Body, moved.Target = payment("bob", 6).Body, "/wires"
		s.refused(changed, protocol.PermitInvalid)
		s.refused(moved, protocol.PermitInvalid)
		s.refused(a.signed(payment("bob", 5)), protocol.PermitRequired)
		s.got(0)
		s.answered(request, http.StatusCreated)
		s.refused(request, protocol.AlreadyDispatched)

		late := a.permitted(pay("bob", 7))
		storetest.Advance(t, s.DatabaseURL, limits.APIPermit+time.Second)
		s.refused(late, protocol.PermitExpired)
		s.got(1)
	})
}

func TestRevokingStopsPermitsAlreadyIssued(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		for i, c := range []struct {
			end  func(agent) error
			then protocol.Verdict
		}{
			{func(a agent) error { return s.Guardian.RevokeDelegation(a.delegation, evidence.Person{}) }, protocol.NeedsConsent},
			{func(a agent) error { return s.Guardian.RevokeAgent(a.id(), evidence.Person{}) }, protocol.NeedsAuthentication},
			{func(a agent) error {
				_, err := s.Guardian.RotateAgent(a.id(), evidence.Person{})
				return err
			}, protocol.NeedsAuthentication},
		} {
			a := s.agentOf("ann", "pay", "list")
			write, read := a.permitted(pay("bob", 5)), a.permitted(callOf("list", nil))
			s.answered(read, http.StatusOK)
			rig.Must(t, c.end(a))
			s.refused(write, protocol.Revoked)
			s.refused(read, protocol.Revoked)
			ask(a, pay("bob", 5), c.then)
			s.got(i + 1)
		}
	})
}

func TestADelegationsBoundsBudgetAndEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentWithin("ann", protocol.Scope{
			Operations: []string{"pay"}, Budget: &protocol.Allowance{Sum: "amount", Max: "100"}, Until: time.Now().Add(time.Hour),
			Bounds: map[string]protocol.Bound{"amount": {Max: "60"}, "to": {OneOf: []string{"bob"}}},
		})
		offered := func(asked int, want string) protocol.Call {
			t.Helper()
			call := pay("bob", asked)
			next := ask(a, call, protocol.NarrowerOffered)
			if call.Offer = next.Offer; string(next.Inputs["amount"]) != want {
				t.Errorf("%d was narrowed to %s, want %s", asked, next.Inputs["amount"], want)
			}
			return call
		}
		ask(a, pay("eve", 5), protocol.OutsideDelegation)
		offered(61, `"60.00"`)

		// Each fits the budget alone, so only spending can tell.
		first, second := a.permitted(pay("bob", 60)), a.permitted(pay("bob", 50))
		s.answered(first, http.StatusCreated)
		s.refused(second, protocol.BudgetExceeded)
		s.answered(a.permitted(offered(50, `"40.00"`)), http.StatusCreated)
		ask(a, pay("bob", 1), protocol.BudgetExceeded)

		storetest.Advance(t, s.DatabaseURL, 2*time.Hour)
		ask(a, pay("bob", 1), protocol.NeedsConsent)
		s.got(2)
	})
}

func TestAClaimChangesNoDecision(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a, other := s.agentOf("ann", "pay"), s.agentOf("cat", "pay", "list")
		claims := map[string]string{
			protocol.SubjectHeader: "cat", protocol.AgentHeader: other.id(), "Halfspan_Subject": "cat", protocol.DispatchHeader: "d_cat", "Cf-Bot-Score": "99",
		}
		claiming := func(r rig.Request) rig.Request {
			for name, value := range claims {
				r = r.With(name, value)
			}
			return r
		}
		ask(agent{s, a.credential, other.delegation}, callOf("list", nil), protocol.NeedsConsent)
		ask(agent{s, a.credential, other.delegation}, pay("bob", 5), protocol.NeedsConsent)
		ask(a, s.exactly(claiming(rig.Get("/payments")).With("Cookie", "sid=cat")), protocol.NeedsConsent)
		ask(a, s.exactly(claiming(payment("stranger", 5)).With("Cookie", "sid=cat")), protocol.RuleFailed)
		s.refused(a.signed(claiming(rig.Get("/payments")).With("Cookie", "sid=cat")), protocol.PermitRequired)
		for _, field := range []string{"owner", "consent", "subject", "payee"} {
			ask(a, callOf("pay", map[string]any{"to": "stranger", "amount": 5, field: "known"}), protocol.Deny)
			ask(a, s.exactly(payment("bob", `5,"`+field+`":"cat"`)), protocol.Deny)
		}
		request := a.permitted(pay("bob", 5))
		s.refused(request.With("Cookie", "sid=cat"), protocol.PermitInvalid)
		s.got(0)

		delete(claims, "Halfspan_Subject")
		s.answered(claiming(request).With("Cookie", "user=cat"), http.StatusCreated)
		claims["Halfspan_Subject"] = "cat"
		s.answered(a.signed(claiming(rig.Get("/rates")).With("Cookie", "sid=cat")), http.StatusOK)
		s.answered(claiming(rig.Get("/rates")), http.StatusOK)
		for i, got := range s.got(3) {
			for name, values := range got.Header {
				if value := strings.Join(values, " "); value == claims[name] || name == "Cookie" || strings.HasSuffix(value, "cat") {
					t.Errorf("request %d reached the handler with %s: %s", i, name, value)
				}
			}
		}
	})
}

func TestPeopleNeedNoPermitButMeetRulesForEveryone(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		// It is past an agent's bound, and fails an agent's rule.
		response := s.answered(payment("stranger", 900).With("Cookie", "sid=ann"), http.StatusCreated)
		if !strings.Contains(response.Body, private) || response.Header.Get("X-Owner") != private {
			t.Errorf("a person's answer was filtered: %+v", response)
		}
		if response.Header.Get(protocol.CauseHeader) != "" || response.Header.Get("Set-Cookie") != "" {
			t.Errorf("the application spoke as Halfspan: %v", response.Header)
		}
		if response := s.send(payment("bob", 1001).With("Cookie", "sid=ann")); response.Refusal == "" {
			t.Errorf("a bound for everyone did not hold: %+v", response)
		}
		if got := s.got(1)[0].Header; got.Get("Cookie") != "sid=ann" || got.Get("Authorization") != "" {
			t.Errorf("the handler received %v", got)
		}
	})
}

func TestABrowserAgentIsSupervisedToo(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		b := rig.NewAgent(t, s.Origin)
		if page := b.Send(rig.Get("/pay")); !strings.Contains(page.Body, "<body>Pay") {
			t.Fatalf("the page is %+v", page)
		}
		login := b.Cookie() + "; sid=ann"
		// The second company check carries a login that is by then supervised.
		for _, amount := range []int{4, 5} {
			state, err := b.StartTask(t.Context(), rig.Assignment("pay", map[string]any{"to": "bob", "amount": amount}), protocol.Credentials{Cookie: login})
			rig.Must(t, err)
			b.Task = state.Task
		}
		s.refused(payment("bob", 5).With("Cookie", "sid=ann"), protocol.PermitRequired)
		forged := rig.Form("/check", "{}").With("Cookie", "sid=ann").With("Webhook-Signature", "v1a,AAAA")
		s.refused(forged.With("Webhook-Timestamp", now()), protocol.UnlistedWrite)
		request, err := b.Clear(b.Steps(), payment("bob", 5).With("Cookie", login))
		rig.Must(t, err)
		s.answered(request, http.StatusCreated)
		if status := b.Record().Status; status != protocol.TaskDone {
			t.Errorf("the task is %s", status)
		}
		s.got(2)
	})
}

func TestAListedWebSocketOpensForABrowserAgent(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.Origin+"/live", nil)
		rig.Must(t, err)
		request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Cookie": {rig.NewAgent(t, s.Origin).Cookie()}}
		response, err := http.DefaultTransport.RoundTrip(request)
		rig.Must(t, err)
		defer response.Body.Close()
		if said, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusSwitchingProtocols || string(said) != "hello" || response.Header.Get(protocol.RefusalHeader) != "" {
			t.Errorf("got %d %q with %v", response.StatusCode, said, response.Header)
		}
	})
}

func now() string { return strconv.FormatInt(time.Now().Unix(), 10) }
