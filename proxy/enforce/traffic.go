package enforce

import (
	"net/http"

	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
	"halfspan/proxy/classify"
	"halfspan/proxy/traffic"
)

// turnsAway applies the traffic rules, and reports whether it answered. Unlike refused it records
// nothing, so that a flood never reaches the database.
func (p *post) turnsAway(w http.ResponseWriter, r *http.Request, signs classify.Signs, supervised bool) bool {
	problem := traffic.Judge(p.site, traffic.Visitor{
		Address: signs.Address, UserAgent: traffic.UserAgent(r.Header), Score: signs.Score, Supervised: supervised, Clearance: signs.Clearance,
	})
	switch {
	case problem == nil:
		return false
	case !p.site.File.Enforce:
		p.Log.InfoContext(r.Context(), "would refuse", "site", p.site.File.Origin.String(), "request", describe(r), "code", problem.Code)
		return false
	case problem.Code == protocol.ChallengeRequired:
		p.challenge(w, r, problem)
	default:
		refuse(w, r, problem, false)
	}
	return true
}

func (p *post) completeChallenge(w http.ResponseWriter, r *http.Request) {
	if rules := p.site.File.Traffic; rules == nil || rules.Challenge == nil {
		refuse(w, r, protocol.Refuse(protocol.NotFound, "This site has no challenge."), false)
	} else if err := traffic.Complete(w, r, p.site, p.classifier.Address(r)); err != nil {
		p.challenge(w, r, protocol.ProblemFor(r.Context(), p.Log, err))
	}
}

// challenge is refuse, with the widget as its page.
func (p *post) challenge(w http.ResponseWriter, r *http.Request, problem *protocol.Problem) {
	if !navigates(r) {
		refuse(w, r, problem, false)
		return
	}
	trace.Of(r.Context()).Name = describe(r)
	trace.Refuse(r.Context(), w.Header(), problem.Code)
	traffic.ShowChallenge(w, r, p.site, problem)
}
