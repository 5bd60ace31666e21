package guardian_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"halfspan/e2e/rig"
	"halfspan/guardian/company"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
)

// lose makes a payment whose answer is lost, and returns its dispatch.
func lose(t *testing.T, r *rig.Rig) (*rig.Agent, string) {
	t.Helper()
	agent := rig.NewAgent(t, r.Origin)
	agent.Send(agent.Permit(pay("drop")))
	task := agent.Record()
	if task.Status != protocol.TaskUncertain {
		t.Fatalf("the task is %s", task.Status)
	}
	return agent, task.Dispatches[0].ID
}

func TestReconciliationSettlesAndSendsNothing(t *testing.T) {
	t.Parallel()
	var answer atomic.Pointer[string]
	answer.Store(new(`{"outcome": "failed"}`)) // It names no dispatch, so it must not count.
	r := rig.Start(t, strings.Replace(shop, "    budget:", "    reconcile: POST /reconcile\n    budget:", 1), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked company.Inquiry
		if r.URL.Path != "/reconcile" {
			shopApp(w, r)
		} else if json.NewDecoder(r.Body).Decode(&asked) == nil && r.Header.Get("Webhook-Signature") != "" {
			fmt.Fprint(w, strings.ReplaceAll(*answer.Load(), "ID", asked.Dispatch))
		}
	}))
	agent, _ := lose(t, r)
	rig.Eventually(t, "it has asked twice", func() bool { return r.App.Count(http.MethodPost, "/reconcile") >= 2 })
	if status := agent.Record().Status; status != protocol.TaskUncertain {
		t.Fatalf("a stock reply made the task %s", status)
	}
	answer.Store(new(`{"dispatch": "ID", "outcome": "succeeded", "receipt": {"reference": "R7"}}`))
	state, err := agent.State(t.Context(), time.Minute)
	if rig.Must(t, err); state.Task.Status != protocol.TaskDone || state.Task.Dispatches[0].Receipt["reference"] != "R7" || r.App.Count(http.MethodPost, "/pay") != 1 {
		t.Errorf("the task is %+v, after %d payments", state.Task, r.App.Count(http.MethodPost, "/pay"))
	}
}

func TestOnlyASignedReceiptSettles(t *testing.T) {
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("s", 32)))
	t.Setenv("SHOP_RECEIPTS", secret)
	r := rig.Start(t, shop+"receipts: {secret_env: SHOP_RECEIPTS}", http.HandlerFunc(shopApp))
	agent, id := lose(t, r)
	post := func(secret, outcome string, at time.Time) protocol.Code {
		signer, err := webhooks.NewWebhook(secret)
		rig.Must(t, err)
		body := `{"dispatch": "` + id + `", "outcome": "` + outcome + `"}`
		signature, err := signer.Sign("m1", at, []byte(body))
		rig.Must(t, err)
		header := http.Header{"Webhook-Id": {"m1"}, "Webhook-Timestamp": {fmt.Sprint(at.Unix())}, "Webhook-Signature": {signature}}
		return rig.NewBrowser(t, r.Origin).Send(rig.Request{Method: http.MethodPost, Target: protocol.ReceiptsPath, Header: header, Body: body}).Refusal
	}
	got := []protocol.Code{
		post(secret[:10], "failed", time.Now()), post(secret, "failed", time.Now().Add(-time.Hour)),
		post(secret, "succeeded", time.Now()), post(secret, "succeeded", time.Now()), post(secret, "failed", time.Now()),
	}
	if fmt.Sprint(got) != "[forbidden forbidden   already_dispatched]" || agent.Record().Status != protocol.TaskDone {
		t.Errorf("the receipts gave %q, and the task is %s", got, agent.Record().Status)
	}
}

func TestAPersonsFindingRefundsAndUnblocks(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, shop, http.HandlerFunc(shopApp))
	agent, id := lose(t, r)
	if uses, err := r.Guardian.Sites()[0].Budgets(t.Context()); err != nil || len(uses) != 1 || uses[0].Spent.String() != "1" {
		t.Errorf("the budgets are %+v, %v", uses, err)
	}
	rig.Must(t, r.Guardian.Settle(t.Context(), id, protocol.Failed, evidence.Person{Name: "Owner"}, "Not in the ledger."))
	again, _ := pay("drop")
	rig.Must(t, agent.Start(again))
	if left, err := r.Guardian.UncertainDispatches(t.Context()); err != nil || len(left) > 0 || !strings.Contains(r.Evidence(), `"settled_by":"person"`) {
		t.Errorf("%d are left, %v", len(left), err)
	}
}

func TestStoppingASiteStopsIssuedPermitsAndNoPerson(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, shop, http.HandlerFunc(shopApp))
	agent := rig.NewAgent(t, r.Origin)
	assignment, request := pay("paid")
	permitted := agent.Permit(assignment, request)
	rig.Must(t, r.Guardian.StopSite(r.Origin, true, evidence.Person{}))
	_, err := protocol.NewClient(r.Origin, nil).Open(t.Context())
	rig.Refused(t, err, protocol.Terminated)
	if agent.Send(permitted).Refusal != protocol.Terminated || agent.Send(rig.Get("/cart")).Refusal != protocol.Terminated || len(r.App.Received()) > 0 {
		t.Error("an agent went on")
	}
	if rig.NewBrowser(t, r.Origin).Send(request).Refusal != "" {
		t.Error("a person was stopped")
	}
	rig.Must(t, r.Guardian.StopSite(r.Origin, false, evidence.Person{}))
	rig.Must(t, rig.NewAgent(t, r.Origin).Start(assignment))
}
