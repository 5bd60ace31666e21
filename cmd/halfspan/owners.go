package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/approval"
	"halfspan/store"
)

type ownersCommand struct {
	Invite ownersInviteCommand `cmd:"" help:"Print a one-time link with which a person creates their passkey."`
	List   ownersListCommand   `cmd:"" help:"List people and their passkeys."`
	Revoke ownersRevokeCommand `cmd:"" help:"Revoke a passkey, or remove a person. This is recorded in the evidence."`
}

type ownersInviteCommand struct {
	reporting
	Name    string `help:"The person's name, as the console and the evidence will show it."`
	Role    string `default:"owner" help:"owner or admin. Both answer requests; only an owner invites."`
	Recover bool   `and:"recovery" help:"Invite without an owner's passkey. This is recorded in the evidence."`
	Reason  string `and:"recovery" placeholder:"TEXT" help:"Why the recovery is needed."`
}

func (c *ownersInviteCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		invitation, err := c.invite(ctx, state)
		if err == nil && !c.JSON {
			fmt.Fprintf(os.Stderr, "This link lets %s create one %s's passkey, until %s. Keep it from agents.\n",
				escapeUnprintable(invitation.Name), invitation.Role, invitation.ExpiresAt.Local().Format("2 Jan 15:04 MST"))
		}
		return sentence(invitation, "%s", invitation.URL), err
	})
}

func (c *ownersInviteCommand) invite(ctx context.Context, state *server.State) (invitation approval.Invitation, err error) {
	origin, err := state.Store.Console(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return invitation, errors.New("the console's address is not known yet: start halfspan serve once, then invite")
	} else if err != nil {
		return invitation, err
	}
	console := approval.Options{Origin: origin, Guardian: state.Guardian, Store: state.Store}
	who := approval.Invitee{Name: c.Name, Role: store.Role(c.Role)}
	if c.Recover {
		return approval.Recover(ctx, console, who, c.Reason)
	}
	if invitation, err = approval.Invite(ctx, console, who); errors.Is(err, approval.ErrOwnerExists) {
		err = fmt.Errorf("%w, so inviting takes an owner's passkey, at %s%s. If every owner's passkey is lost, add --recover --reason TEXT",
			err, origin, approval.PeoplePath)
	}
	return invitation, err
}

type ownersListCommand struct{ reporting }

func (c *ownersListCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		people, err := state.Store.People(ctx)
		if len(people) == 0 {
			return sentence([]store.Member{}, "Nobody has enrolled. halfspan owners invite makes the first invitation."), err
		}
		r := report{value: people}
		r.add("PERSON", "ROLE", "PASSKEY", "CREATED", "LAST USED", "NAME")
		for _, person := range people {
			for _, key := range person.Passkeys {
				used := "-"
				if key.LastUsedAt != nil {
					used = timeCell(*key.LastUsedAt)
				}
				r.add(person.ID, string(person.Role), key.ID, timeCell(key.CreatedAt), used, person.Name)
			}
		}
		return r, err
	})
}

type ownersRevokeCommand struct {
	reporting
	ID            string `arg:"" help:"A passkey's id or a person's, from halfspan owners list."`
	Reason        string `required:"" placeholder:"TEXT" help:"Why, for the evidence."`
	EvenLastOwner bool   `help:"Go ahead even if no owner is left."`
}

func (c *ownersRevokeCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		revoked, err := approval.Revoke(ctx, approval.Options{Guardian: state.Guardian, Store: state.Store},
			store.Revocation{ID: typedID(c.ID), EvenLastOwner: c.EvenLastOwner}, c.Reason)
		switch {
		case errors.Is(err, store.ErrNotFound):
			err = fmt.Errorf("no passkey or person has the id %q: halfspan owners list shows their ids", c.ID)
		case errors.Is(err, store.ErrLastOwner):
			err = fmt.Errorf("%w: first enrol another with halfspan owners invite --recover --reason TEXT, or add --even-last-owner", err)
		case revoked.Removed:
			return sentence(revoked, "Removed %s, with their passkeys, console sessions and open invitations.", revoked.Person.Name), err
		}
		return sentence(revoked, "Revoked that passkey of %s, and ended their console sessions and open invitations.", revoked.Person.Name), err
	})
}
