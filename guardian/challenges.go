package guardian

import (
	"net/netip"
	"strconv"
	"time"

	"halfspan/guardian/permit"
	"halfspan/workflows/limits"
)

// MayVerifyChallenge counts one call to the challenge's provider against the address, in memory.
func (s *Site) MayVerifyChallenge(address netip.Addr) bool {
	return s.g.rates.allow("challenge "+s.origin+" "+network(address), limits.ChallengeBurst)
}

// IssueClearance says that this client passed the site's challenge. It grants nothing.
func (s *Site) IssueClearance(address netip.Addr, userAgent string, until time.Time) string {
	return s.g.keys.Issue(permit.Clearance, s.clientAt(address, userAgent), strconv.FormatInt(until.Unix(), 10))
}

// Cleared reports whether token is this client's clearance, and still in date.
func (s *Site) Cleared(token string, address netip.Addr, userAgent string) bool {
	payload, authentic := s.g.keys.Open(permit.Clearance, s.clientAt(address, userAgent), token)
	until, err := strconv.ParseInt(payload, 10, 64)
	return authentic && err == nil && time.Now().Unix() < until
}

// clientAt is signed but not carried, so the cookie shows neither the address nor the browser.
func (s *Site) clientAt(address netip.Addr, userAgent string) string {
	return s.origin + " " + address.String() + " " + strconv.Quote(userAgent)
}
