package demo

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"halfspan/e2e/bank"
	"halfspan/guardian/company"
	"halfspan/guardian/protocol"
	"halfspan/supervisor"
)

const reconcilePath = "/halfspan/reconcile"

// An outage drops the answer to each transfer, and can tell of them only once it is over.
type outage struct {
	booked sync.Map // from a dispatch's id to the bank's reference
	over   atomic.Bool
}

func (o *outage) serve(bank http.Handler, w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/transfers":
		answer := httptest.NewRecorder()
		if bank.ServeHTTP(answer, r); answer.Code == http.StatusSeeOther {
			o.booked.Store(r.Header.Get(protocol.DispatchHeader), path.Base(answer.Header().Get("Location")))
		}
		panic(http.ErrAbortHandler)
	case reconcilePath:
		var asked company.Inquiry
		_ = json.NewDecoder(r.Body).Decode(&asked) // What is not understood stays unknown.
		receipt := company.Receipt{Dispatch: asked.Dispatch, Outcome: company.Unknown}
		if reference, ok := o.booked.Load(asked.Dispatch); ok && o.over.Load() {
			receipt.Outcome, receipt.Receipt = string(protocol.Succeeded), map[string]string{"receipt": reference.(string)}
		}
		_ = json.NewEncoder(w).Encode(receipt) // Halfspan asks again.
	default:
		bank.ServeHTTP(w, r)
	}
}

func uncertain(p *play) []bank.Order {
	p.say("demo", "gives the transfer a reconcile call, for this scenario only")
	p.publish(strings.Replace(string(bank.SiteFile), "    succeeds:", "    reconcile: POST "+reconcilePath+"\n    succeeds:", 1))
	defer p.publish(string(bank.SiteFileWithAPI()))
	down := &outage{}
	p.fault.outage.Store(down)
	defer p.fault.outage.Store(nil)

	order := bank.Order{From: "checking", To: "landlord", Amount: "75.00", Memo: "Parking"}
	p.open()
	task := p.ask(order)
	p.approve(task)
	p.say("bank", "will book the transfer, and then drop the connection")
	p.propose(task, "each step gets its own permit", supervisor.Uncertain, protocol.UncertainDispatch)
	p.say("agent", "retries, although it was told not to")
	p.startTask(order, supervisor.Refused, protocol.UncertainDispatch)

	p.say("bank", "recovers, and answers the reconcile call")
	down.over.Store(true)
	p.say("agent", "await_decision")
	settled := p.call("await_decision", map[string]any{}, supervisor.Done, "")
	p.say("halfspan", "settled by reconciliation; the bank's receipt is %s", settled.Receipt["receipt"])
	return []bank.Order{order}
}
