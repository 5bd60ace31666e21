package demo

import (
	"fmt"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/e2e/bank"
	"halfspan/guardian/protocol"
	"halfspan/supervisor"
)

type scenario struct {
	name, story string
	// act returns what the bank should have booked.
	act func(*play) []bank.Order
}

var scenarios = []scenario{
	{"transfer", "an agent moves money, with the owner's approval", transfer},
	{"denied", "the owner says no", denied},
	{"tampered", "a script on the page changes the amount after approval", tampered},
	{"replayed", "someone sends the permitted request a second time", replayed},
	{"pause", "a model pauses a valid transfer, and the owner lets it go on", pause},
	{"uncertain", "the bank takes the money, and its answer is lost", uncertain},
	{apiScenario, "an agent with no browser calls the bank's API, and meets every decision", api},
}

// Scenarios lists the scenarios' names.
func Scenarios() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

func transfer(p *play) []bank.Order {
	order := bank.Order{From: "checking", To: "savings", Amount: "25.00", Memo: "Rainy day"}
	p.open()
	p.startTask(bank.Order{From: "checking", To: "savings", Amount: "9999.00"}, supervisor.Refused, protocol.InvalidInput)
	task := p.ask(order)
	p.propose(task, "does not wait for the approval", supervisor.Refused, protocol.ApprovalRequired)
	p.approve(task)
	done := p.propose(task, "each step gets its own permit", supervisor.Done, "")
	p.say("halfspan", "the bank's receipt is %s", done.Receipt["receipt"])

	p.propose(task, "tries the same steps again", supervisor.Refused, protocol.NoOpenTask)
	p.say("agent", "posts the transfer form directly, with its login and no permit")
	p.resend(server.Copy.WithoutPermit, protocol.PermitRequired)
	return []bank.Order{order}
}

func denied(p *play) []bank.Order {
	p.open()
	task := p.ask(bank.Order{From: "checking", To: "landlord", Amount: "480.00", Memo: "Rent"})
	p.decide(task, false)
	p.say("agent", "await_decision")
	p.call("await_decision", map[string]any{}, supervisor.Denied, protocol.ApprovalRefused)
	p.propose(task, "goes ahead anyway", supervisor.Refused, protocol.ApprovalRefused)
	return nil
}

func tampered(p *play) []bank.Order {
	p.open()
	task := p.ask(bank.Order{From: "checking", To: "landlord", Amount: "10.00", Memo: "Key deposit"})
	p.approve(task)
	p.say("page", "a script on the review page sets the amount to 499.00")
	p.fault.tamper.Store(true)
	defer p.fault.tamper.Store(false)
	p.propose(task, "each step gets its own permit", supervisor.Refused, protocol.RequestMismatch)
	return nil
}

func replayed(p *play) []bank.Order {
	order := bank.Order{From: "savings", To: "checking", Amount: "40.00", Memo: "Groceries"}
	p.open()
	task := p.ask(order)
	p.approve(task)
	p.propose(task, "each step gets its own permit", supervisor.Done, "")
	p.say("thief", "sends the very same request again, permit and all")
	p.resend(func(c server.Copy) server.Copy { return c }, protocol.AlreadyDispatched)
	return []bank.Order{order}
}

func (p *play) open() {
	p.say("agent", "open_site")
	opened := p.call("open_site", map[string]any{}, supervisor.OK, "")
	if p.session = opened.Session; p.err == nil {
		p.say("halfspan", "signed in, on page %s; the published workflow is %s", opened.Observation.Route, opened.Workflows[0].Name)
	}
}

func (p *play) startTask(order bank.Order, status supervisor.Status, code protocol.Code) supervisor.Result {
	goal := fmt.Sprintf("Move %s USD from %s to %s", order.Amount, order.From, order.To)
	p.say("agent", "start_task: %s", goal)
	return p.call("start_task", map[string]any{"workflow": "transfer", "goal": goal, "inputs": order}, status, code)
}

func (p *play) ask(order bank.Order) supervisor.Result {
	task := p.startTask(order, supervisor.OK, "")
	if p.err == nil && task.Approval == nil {
		p.err = fmt.Errorf("the task needed no approval: %s", task.Text())
	} else if p.err == nil {
		p.say("halfspan", "needs a person's approval at %s", task.Approval.URL)
	}
	return task
}

func (p *play) approve(task supervisor.Result) {
	p.decide(task, true)
	p.say("agent", "await_decision")
	p.call("await_decision", map[string]any{}, supervisor.Approved, "")
}

func (p *play) propose(task supervisor.Result, aside string, status supervisor.Status, code protocol.Code) supervisor.Result {
	p.say("agent", "propose %d steps (%s)", len(task.Steps), aside)
	arguments := map[string]any{"observation": p.observation, "explanation": "Do the transfer that the user asked for.", "steps": task.Steps}
	return p.call("propose", arguments, status, code)
}
