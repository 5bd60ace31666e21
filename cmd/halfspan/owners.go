package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"halfspan/guardian/approval"
	"halfspan/guardian/protocol"
	"halfspan/store"
)

type ownersCommand struct {
	Invite inviteCommand `cmd:"" help:"Print a one-time link with which a person creates their passkey."`
}

type inviteCommand struct {
	Storage storage `embed:""`
	Name    string  `help:"The person's name, as the console and the evidence will show it."`
	Role    string  `default:"owner" help:"owner or admin. Both answer requests; only an owner invites."`
	Recover bool    `and:"recovery" help:"Invite without an owner's passkey. This is recorded in the evidence."`
	Reason  string  `and:"recovery" placeholder:"TEXT" help:"Why the recovery is needed."`
	JSON    bool    `help:"Print the invitation as JSON."`
}

func (c *inviteCommand) Run(ctx context.Context) error {
	state, err := c.Storage.open(ctx)
	if err != nil {
		return err
	}
	defer state.Close()
	origin, err := state.Store.Console(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return errors.New("the console's address is not known yet: start halfspan serve once, then invite")
	} else if err != nil {
		return err
	}

	console := approval.Options{Origin: origin, Guardian: state.Guardian, Store: state.Store}
	who := approval.Invitee{Name: c.Name, Role: store.Role(c.Role)}
	var invitation approval.Invitation
	if c.Recover {
		invitation, err = approval.Recover(ctx, console, who, c.Reason)
	} else {
		invitation, err = approval.Invite(ctx, console, who)
	}
	switch problem := protocol.AsProblem(err); {
	case errors.Is(err, approval.ErrOwnerExists):
		return fmt.Errorf("%w, so inviting takes an owner's passkey, at %s%s. If every owner's passkey is lost, add --recover --reason TEXT",
			err, origin, approval.PeoplePath)
	case problem != nil:
		return errors.New(problem.Detail)
	case err != nil:
		return err
	case c.JSON:
		return json.NewEncoder(os.Stdout).Encode(invitation)
	}
	fmt.Fprintf(os.Stderr, "This link lets %s create one %s's passkey, until %s. Keep it from agents.\n",
		invitation.Name, invitation.Role, invitation.ExpiresAt.Local().Format("2 Jan 15:04 MST"))
	_, err = fmt.Println(invitation.URL)
	return err
}
