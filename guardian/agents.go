package guardian

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"strings"
	"time"
	"unicode"

	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

// An Agent is a program that calls a site's API under its own identity.
type Agent struct {
	ID        string    `json:"id"`
	Site      string    `json:"site"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
	Revoked   bool      `json:"revoked"`
}

type agentDoc struct {
	Agent
	// Credential is a keyed hash.
	Credential string `json:"credential"`
}

const agentPrefix = "agent "

func agentOf(tx *store.Tx, id string) *agentDoc { return store.Shared[agentDoc](tx, agentPrefix+id) }

// holds reports whether the agent is the site's, and its current credential has this hash.
func (a *agentDoc) holds(site, credentialHash string) bool {
	return a.ID != "" && !a.Revoked && a.Site == site && subtle.ConstantTimeCompare([]byte(a.Credential), []byte(credentialHash)) == 1
}

// readCredential returns no id for what is not shaped like a credential.
func (g *Guardian) readCredential(credential string) (id, hash string) {
	rest, ours := strings.CutPrefix(credential, protocol.AgentPrefix)
	if id, _, _ = strings.Cut(rest, "."); !ours || !isID(id) {
		return "", ""
	}
	return id, g.keys.Fingerprint("agent", credential)
}

func (g *Guardian) newCredential(id string) (credential, hash string) {
	credential = protocol.AgentPrefix + id + "." + rand.Text() + rand.Text()
	_, hash = g.readCredential(credential)
	return credential, hash
}

// RegisterAgent returns the new agent with its credential, which is not kept.
func (g *Guardian) RegisterAgent(origin, name string, by evidence.Person) (agent Agent, credential string, err error) {
	name, origin = strings.TrimSpace(name), strings.ToLower(strings.TrimSuffix(origin, "/"))
	if name == "" || len(name) > limits.AgentName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return agent, "", protocol.Refuse(protocol.BadRequest, "An agent's name is one line of 1 to %d bytes.", limits.AgentName)
	}
	id := newID("g")
	credential, hash := g.newCredential(id)
	err = g.administer(func(t *turn) error {
		if standingOf(t.Tx, origin).Generation == 0 {
			return protocol.Refuse(protocol.NotFound, "No site has that origin. Give the origin of a site file that has been served.")
		}
		agent = Agent{ID: id, Site: origin, Name: name, CreatedAt: t.Now()}
		*agentOf(t.Tx, id) = agentDoc{agent, hash}
		t.record(evidence.Agent, "", map[string]any{"status": "registered", "agent": agent, "person": by})
		return nil
	})
	return agent, credential, err
}

// RotateAgent replaces the credential. The old one, and the permits issued to it, stop at once.
func (g *Guardian) RotateAgent(id string, by evidence.Person) (string, error) {
	credential, hash := g.newCredential(id)
	return credential, g.editAgent(id, "rotated", by, func(a *agentDoc) { a.Credential = hash })
}

// RevokeAgent ends the agent for good, with the permits already issued to it.
func (g *Guardian) RevokeAgent(id string, by evidence.Person) error {
	return g.editAgent(id, "revoked", by, func(a *agentDoc) { a.Revoked = true })
}

func (g *Guardian) editAgent(id, status string, by evidence.Person, edit func(*agentDoc)) error {
	return g.administer(func(t *turn) error {
		if !isID(id) || agentOf(t.Tx, id).ID == "" || agentOf(t.Tx, id).Revoked {
			return protocol.Refuse(protocol.NotFound, "There is no such agent, or it is revoked.")
		}
		edit(agentOf(t.Tx, id))
		t.record(evidence.Agent, "", statusRecord{ID: id, Status: status, Person: &by})
		return nil
	})
}

// Agents lists the agents of all sites.
func (g *Guardian) Agents(ctx context.Context) ([]Agent, error) {
	return store.ListShared[Agent](ctx, g.store, agentPrefix, limits.Listed)
}
