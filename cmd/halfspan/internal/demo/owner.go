package demo

import (
	"context"
	"errors"

	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/supervisor"
)

// invite lets whoever starts the demo become an owner, also in a folder that already has one.
func (s *stage) invite(ctx context.Context) (string, error) {
	console := approval.Options{Origin: s.Console, Guardian: s.halfspan.Guardian, Store: s.halfspan.Store}
	invitation, err := approval.Invite(ctx, console, approval.Invitee{})
	if errors.Is(err, approval.ErrOwnerExists) {
		invitation, err = approval.Recover(ctx, console, approval.Invitee{}, "The demo was started again.")
	}
	return invitation.URL, err
}

func (p *play) enrolOwner() error {
	invitation, err := p.invite(p.ctx)
	if err != nil {
		return err
	}
	p.owner = softkey.New()
	return p.owner.Enrol(p.ctx, invitation)
}

func (p *play) decide(asking supervisor.Result, approve bool) {
	if p.err == nil {
		p.answer(asking.Approval.URL, approve)
	}
}

// answer has the owner read the approval page, and answer.
func (p *play) answer(link string, approve bool) {
	if p.err != nil {
		return
	}
	var page softkey.Page
	page, p.err = p.owner.Read(p.ctx, link)
	p.say("owner", "opens the link, and reads:")
	if page.Reason != "" {
		p.say("", "  The model's reason: %q", page.Reason)
	}
	for _, term := range page.Terms {
		p.say("", "  %-7s %s", term.Label, term.Value)
	}
	if p.err != nil {
		return
	}
	if approve {
		p.say("owner", "signs these terms with the passkey")
		p.err = p.owner.Approve(p.ctx, link)
	} else {
		p.say("owner", "denies")
		p.err = p.owner.Deny(p.ctx, link)
	}
}
