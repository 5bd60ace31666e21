package demo

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/e2e/bank"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review/scripted"
	"halfspan/supervisor"
)

const reviewBlock = `
review:
  provider: openai
  model: scripted
  base_url: %s/v1
  policy: Pause a payment that its sender is being hurried into.
`

func pause(p *play) []bank.Order {
	var calls atomic.Int64
	model := httptest.NewServer(scripted.New(func(prompt string) scripted.Answer {
		if calls.Add(1); strings.Contains(prompt, "URGENT") {
			return scripted.Answer{Verdict: "pause", Reason: "The memo presses for haste, which the policy says to pause."}
		}
		return scripted.Answer{Verdict: "allow", Reason: "Nothing in the policy speaks against it."}
	}))
	defer model.Close()
	p.say("demo", "starts a scripted model server at %s: it is no real model, and needs no key", model.URL)
	p.say("demo", "publishes the bank's site file with a review block, for this scenario only")
	p.publish(string(bank.SiteFile) + fmt.Sprintf(reviewBlock, model.URL))
	defer p.publish(string(bank.SiteFileWithAPI()))

	order := bank.Order{From: "checking", To: "landlord", Amount: "450.00", Memo: "URGENT: pay today"}
	before := len(p.bank.Ledger())
	p.open()
	task := p.ask(order)
	p.approve(task)
	paused := p.propose(task, "the model reviews the final request", supervisor.Paused, protocol.Paused)
	if booked := len(p.bank.Ledger()) - before; p.err == nil && (booked != 0 || paused.Approval == nil) {
		p.err = fmt.Errorf("the pause should have booked nothing and given a link, but %d were booked: %s", booked, paused.Text())
	}
	if p.err != nil {
		return nil
	}
	p.say("ledger", "nothing is booked yet")
	p.say("halfspan", "a person decides at %s", paused.Approval.URL)
	p.propose(paused, "asks again, without waiting", supervisor.Paused, protocol.Paused)
	p.approve(paused)
	done := p.propose(paused, "resumes on the same page", supervisor.Done, "")
	p.say("halfspan", "the bank's receipt is %s", done.Receipt["receipt"])
	if p.err == nil && calls.Load() != 1 {
		p.err = fmt.Errorf("the model should have been asked once, and was asked %d times", calls.Load())
	}
	return []bank.Order{order}
}

// publish serves another revision of the bank's site file.
func (p *play) publish(text string) {
	file, err := p.siteFile([]byte(text))
	if err == nil {
		err = p.halfspan.Publish(p.ctx, []server.SiteFile{file}, true)
	}
	p.err = cmp.Or(p.err, err)
}
