// Package traffic applies a site's traffic rules and runs its challenge. It can only turn a request
// away: one that it lets by meets every other check. It never waits on a database.
package traffic

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"halfspan/guardian"
	"halfspan/guardian/protocol"
	"halfspan/workflows"
)

// A Visitor is what the rules know of a request's sender. None of it identifies anyone.
type Visitor struct {
	Address   netip.Addr
	UserAgent string
	// Score is the trusted edge's, or 0.
	Score      int
	Supervised bool
	// Clearance is the cookie's value, authentic or not.
	Clearance string
}

// UserAgent joins every line, so that a claim cannot hide behind another.
func UserAgent(header http.Header) string { return strings.Join(header["User-Agent"], " ") }

// Judge returns the refusal of the first rule that matches, or nil. The site must have rules.
// A rule whose demand is already met is passed over, so that meeting it never lifts a later one.
func Judge(site *guardian.Site, v Visitor) *protocol.Problem {
	claim := strings.ToLower(v.UserAgent)
	for _, rule := range site.File.Traffic.Rules {
		if !matches(rule, v, claim) {
			continue
		}
		switch rule.Answer {
		case workflows.TrafficAllow:
			return nil
		case workflows.TrafficDeny:
			return protocol.Refuse(protocol.TrafficDenied, "This site does not serve this client.")
		case workflows.TrafficEnroll:
			if !v.Supervised {
				return protocol.Refuse(protocol.EnrollRequired, "This site serves this client only as a supervised agent.")
			}
		case workflows.TrafficChallenge:
			if !site.Cleared(v.Clearance, v.Address, v.UserAgent) {
				return protocol.Refuse(protocol.ChallengeRequired, "This site asks for a short check first.")
			}
		}
	}
	return nil
}

func matches(rule workflows.TrafficRule, v Visitor, claim string) bool {
	return (rule.MinScore == 0 || (rule.MinScore <= v.Score && v.Score <= rule.MaxScore)) &&
		(rule.Networks == nil || slices.ContainsFunc(rule.Networks, func(n netip.Prefix) bool { return n.Contains(v.Address) })) &&
		(rule.UserAgents == nil || slices.ContainsFunc(rule.UserAgents, func(part string) bool { return strings.Contains(claim, part) }))
}
