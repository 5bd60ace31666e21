package guardian_test

import (
	"net/http"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

const shop = `
site: Shop
origin: http://127.0.0.1:1
upstream: http://127.0.0.1:2
routes:
  cart: {path: /cart, controls: {pay: {role: button, name: Pay}}}
operations:
  pay:
    request: POST /pay
    inputs: {answer: {type: string}, card: {type: string, sensitive: true, default: ""}}
    form: {answer: {input: answer}, card: {input: card}}
    budget: {count: 1, per: 1h, by: site}
    succeeds: {status: 200, contains: paid}
    fails: {status: 200, contains: declined}
workflows:
  pay:
    steps: [{click: cart.pay, sends: pay}]
`

// shopApp answers as each request tells it to.
func shopApp(w http.ResponseWriter, r *http.Request) {
	switch answer := r.FormValue("answer"); answer {
	case "drop":
		panic(http.ErrAbortHandler)
	case "cut":
		w.Header().Set("Content-Length", "100")
		w.Write([]byte("paid"))
	case "500":
		w.WriteHeader(http.StatusInternalServerError)
	default:
		w.Write([]byte(answer))
	}
}

func pay(answer string) (protocol.Assignment, rig.Request) {
	return rig.Assignment("pay", map[string]any{"answer": answer}), rig.Form("/pay", "card=&answer="+answer)
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	noRules := strings.NewReplacer("    succeeds:", "#", "    fails:", "#").Replace(shop)
	for _, tc := range []struct {
		site, answer string
		outcome      protocol.Outcome
		next         protocol.Code // what another payment meets
	}{
		{shop, "paid", protocol.Succeeded, protocol.BudgetExceeded},
		{shop, "declined", protocol.Failed, ""},
		{shop, "paid-declined", protocol.Uncertain, protocol.UncertainDispatch},
		{shop, "welcome", protocol.Uncertain, protocol.UncertainDispatch},
		{shop, "drop", protocol.Uncertain, protocol.UncertainDispatch},
		{shop, "cut", protocol.Uncertain, protocol.UncertainDispatch},
		{shop, "down", protocol.NotSent, ""},
		{noRules, "welcome", protocol.Responded, protocol.BudgetExceeded},
		{noRules, "500", protocol.Uncertain, protocol.UncertainDispatch},
	} {
		t.Run(tc.answer+" "+string(tc.outcome), func(t *testing.T) {
			t.Parallel()
			r := rig.Start(t, tc.site, http.HandlerFunc(shopApp))
			if tc.answer == "down" {
				r.App.Close()
			}
			agent := rig.NewAgent(t, r.Origin)
			_, _ = agent.Try(agent.Permit(pay(tc.answer))) // Only the record counts.
			if got := agent.Record().Dispatches; len(got) != 1 || got[0].Outcome != tc.outcome {
				t.Fatalf("the dispatches are %+v", got)
			}
			another, _ := pay("other")
			if err := agent.Start(another); tc.next == "" {
				rig.Must(t, err)
			} else {
				rig.Refused(t, err, tc.next)
			}
		})
	}
}

func TestAnOverdueDispatchBlocksItsInputsUntilItsAnswerComes(t *testing.T) {
	t.Parallel()
	arrived, answer := make(chan struct{}), make(chan struct{})
	r := rig.Start(t, strings.Replace(shop, "count: 1,", "count: 9,", 1), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-answer
		shopApp(w, r)
	}))
	agent, other := rig.NewAgent(t, r.Origin), rig.NewAgent(t, r.Origin)
	assignment, request := pay("paid")
	permitted := agent.Permit(assignment, request)
	go func() { _, _ = agent.Try(permitted) }()
	<-arrived
	rig.Refused(t, agent.Start(assignment), protocol.UncertainDispatch)

	storetest.Advance(t, r.DatabaseURL, 2*limits.DispatchOverdue)
	rig.Eventually(t, "the dispatch is uncertain", func() bool {
		return storetest.Value[string](t, r.DatabaseURL, `SELECT outcome FROM dispatches`) == "uncertain"
	})
	rig.Refused(t, other.Start(assignment), protocol.UncertainDispatch)
	different, _ := pay("other")
	rig.Must(t, other.Start(different))

	close(answer)
	rig.Eventually(t, "the late answer settles it", func() bool { return agent.Record().Status == protocol.TaskDone })
	rig.Must(t, other.Start(assignment))
}

func TestASensitiveInputIsMatchedAndNeverStored(t *testing.T) {
	t.Parallel()
	const card = "4111111111111111"
	r := rig.Start(t, shop, http.HandlerFunc(shopApp))
	agent := rig.NewAgent(t, r.Origin)
	rig.Must(t, agent.Start(rig.Assignment("pay", map[string]any{"answer": "paid", "card": card})))
	local := agent.Steps()
	_, err := agent.Clear(local, rig.Form("/pay", "answer=paid&card=4111111111111112"))
	rig.Refused(t, err, protocol.RequestMismatch)
	request, err := agent.Clear(local, rig.Form("/pay", "answer=paid&card="+card))
	rig.Must(t, err)
	agent.Send(request)
	if status := agent.Record().Status; status != protocol.TaskDone {
		t.Errorf("the task is %s", status)
	}
	if stored := r.Evidence() + storetest.Value[string](t, r.DatabaseURL, `SELECT string_agg(state, '') FROM sessions`); strings.Contains(stored, card[:12]) {
		t.Errorf("the database holds the card number: %s", stored)
	}
}

func TestAStepSendsAsOftenAsItDeclares(t *testing.T) {
	t.Parallel()
	site := strings.NewReplacer("sends: pay", "sends: {operation: pay, times: 2}", "count: 1,", "count: 9,").Replace(shop)
	r := rig.Start(t, site, http.HandlerFunc(shopApp))
	agent := rig.NewAgent(t, r.Origin)
	assignment, request := pay("paid")
	rig.Must(t, agent.Start(assignment))
	local := agent.Steps()
	var permitted []rig.Request
	for range 5 {
		one, err := agent.Clear(local, request)
		rig.Must(t, err)
		permitted = append(permitted, one)
	}
	for i, one := range permitted {
		if got := agent.Send(one); (got.Refusal == protocol.AlreadyDispatched) != (i >= 2) {
			t.Errorf("send %d gave %d %s", i, got.Status, got.Refusal)
		}
	}
	if got := r.App.Count(http.MethodPost, "/pay"); got != 2 || agent.Record().Status != protocol.TaskDone {
		t.Errorf("the application received %d, and the task is %s", got, agent.Record().Status)
	}
}
