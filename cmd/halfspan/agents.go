package main

import (
	"context"
	"strings"
	"time"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian"
)

type agentsCommand struct {
	Register         agentsRegisterCommand    `cmd:"" help:"Register an API agent at a site, and print its credential."`
	List             agentsListCommand        `cmd:"" help:"List the API agents."`
	Rotate           agentsRotateCommand      `cmd:"" help:"Replace an agent's credential. The old one stops at once."`
	Revoke           agentsRevokeCommand      `cmd:"" help:"End an agent for good, with the permits that it holds."`
	Delegations      delegationsListCommand   `cmd:"" help:"List what people have let agents do."`
	RevokeDelegation delegationsRevokeCommand `cmd:"" help:"End one delegation, with the permits issued under it."`
}

// credentialReport gives the credential a line of its own, to be copied whole.
func credentialReport(value any, credential, format string, args ...any) report {
	r := sentence(value, format+" Its credential is shown only now:", args...)
	r.add(credential)
	return r
}

type agentsRegisterCommand struct {
	reporting
	Origin string `arg:"" help:"The site's origin, as its site file has it."`
	Name   string `arg:"" help:"What people will see when they are asked to consent."`
}

func (c *agentsRegisterCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		agent, credential, err := state.Guardian.RegisterAgent(strings.TrimSpace(c.Origin), c.Name, atCommandLine())
		return credentialReport(struct {
			guardian.Agent
			Credential string `json:"credential"`
		}{agent, credential}, credential, "Registered %s as %s.", agent.Name, agent.ID), err
	})
}

type agentsListCommand struct{ reporting }

func (c *agentsListCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		agents, err := state.Guardian.Agents(ctx)
		return listing(agents, "No agents.", "ID,STATUS,REGISTERED,SITE,NAME", func(a guardian.Agent) []string {
			status := "active"
			if a.Revoked {
				status = "revoked"
			}
			return []string{a.ID, status, timeCell(a.CreatedAt), a.Site, a.Name}
		}), err
	})
}

type agentsRotateCommand struct {
	reporting
	ID string `arg:"" help:"The agent's id."`
}

func (c *agentsRotateCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		id := typedID(c.ID)
		credential, err := state.Guardian.RotateAgent(id, atCommandLine())
		return credentialReport(map[string]string{"id": id, "credential": credential}, credential, "Rotated %s.", id), err
	})
}

type agentsRevokeCommand struct {
	reporting
	ID string `arg:"" help:"The agent's id."`
}

func (c *agentsRevokeCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		id := typedID(c.ID)
		return revokedReport(id), state.Guardian.RevokeAgent(id, atCommandLine())
	})
}

func revokedReport(id string) report {
	return sentence(map[string]any{"id": id, "revoked": true}, "Revoked %s. Its unspent permits are void.", id)
}

type delegationsListCommand struct {
	reporting
	Site    string `placeholder:"ORIGIN" help:"Only this site's."`
	Subject string `help:"Only this subject's."`
}

func (c *delegationsListCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		delegations, err := state.Guardian.Delegations(ctx, strings.TrimSpace(c.Site), c.Subject)
		if err != nil {
			return report{}, err
		}
		agents, err := state.Guardian.Agents(ctx)
		revoked := map[string]bool{}
		for _, a := range agents {
			revoked[a.ID] = a.Revoked
		}
		return listing(delegations, "No delegations.", "ID,STATUS,UNTIL,SITE,AGENT,NAME,SUBJECT,OPERATIONS", func(d guardian.Delegation) []string {
			status := "active"
			if d.Revoked || revoked[d.Agent] {
				status = "revoked"
			} else if !d.InForce(time.Now()) {
				status = "ended"
			}
			return []string{d.ID, status, timeCell(d.Until), d.Site, d.Agent, d.AgentName, d.Subject, strings.Join(d.Operations, ",")}
		}), err
	})
}

type delegationsRevokeCommand struct {
	reporting
	ID string `arg:"" help:"The delegation's id."`
}

func (c *delegationsRevokeCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		id := typedID(c.ID)
		return revokedReport(id), state.Guardian.RevokeDelegation(id, atCommandLine())
	})
}
