package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian"
	"halfspan/guardian/approval"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

var agentsTemplate = approval.ParsePage(files, "pages/agents.html")

// An agentCard is an agent with its delegations that are in force.
type agentCard struct {
	guardian.Agent
	Delegations []guardian.Delegation
}

func (c console) agentsPage(r *http.Request) (approval.View, error) {
	page := struct {
		Agents    []agentCard
		Origins   []string
		Subject   string
		Partial   bool
		NameLimit int
	}{Subject: strings.TrimSpace(r.URL.Query().Get("subject")), NameLimit: limits.AgentName}

	agents, agentsErr := c.guardian.Agents(r.Context())
	delegations, err := c.guardian.Delegations(r.Context(), "", page.Subject)
	if err = cmp.Or(agentsErr, err); err != nil {
		return approval.View{}, err
	}
	inForce := map[string][]guardian.Delegation{}
	for _, d := range delegations {
		if d.InForce(time.Now()) {
			inForce[d.Agent] = append(inForce[d.Agent], d)
		}
	}
	slices.SortFunc(agents, func(a, b guardian.Agent) int { return b.CreatedAt.Compare(a.CreatedAt) })
	for _, a := range agents {
		shown, more := cut(inForce[a.ID], limits.DelegationsShown)
		page.Partial = page.Partial || more && !a.Revoked
		page.Agents = append(page.Agents, agentCard{a, shown})
	}
	for _, s := range c.guardian.Sites() {
		page.Origins = append(page.Origins, s.File.Origin.String())
	}
	slices.Sort(page.Origins)
	return approval.View{Template: agentsTemplate, Title: "Agents", Data: page}, nil
}

type registration struct {
	siteOrder
	Name string `json:"name"`
}

func checkRegistration(r *http.Request, by store.Person, order registration) error {
	if strings.TrimSpace(order.Name) == "" {
		return protocol.Refuse(protocol.BadRequest, "Give the agent a name. People see it when they are asked to consent.")
	}
	return checkSite(r, by, order.siteOrder)
}

type issued struct {
	ID         string `json:"id"`
	Credential string `json:"credential"`
}

func (c console) registerAgent(r *http.Request, order registration, signed approval.Signature) (any, error) {
	agent, credential, err := c.guardian.RegisterAgent(order.Origin, order.Name, approval.Actor(signed.By))
	return issued{agent.ID, credential}, err
}

func (c console) rotateAgent(r *http.Request, _ struct{}, signed approval.Signature) (any, error) {
	credential, err := c.guardian.RotateAgent(chi.URLParam(r, "id"), approval.Actor(signed.By))
	return issued{chi.URLParam(r, "id"), credential}, err
}

func (c console) revokeAgent(r *http.Request, by store.Person) (any, error) {
	return struct{}{}, c.guardian.RevokeAgent(chi.URLParam(r, "id"), approval.Actor(by))
}

func (c console) revokeDelegation(r *http.Request, by store.Person) (any, error) {
	return struct{}{}, c.guardian.RevokeDelegation(chi.URLParam(r, "id"), approval.Actor(by))
}
