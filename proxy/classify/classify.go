// Package classify says whether a request carries a sign of supervision, and removes what a client
// may not claim. It never calls anyone human, and it never waits on a database.
package classify

import (
	"io"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
)

// Signs are what a request itself says of its caller. Whether they are authentic, and whether its
// login is bound, is the guardian's to say.
type Signs struct {
	Address netip.Addr
	// Agent is why a trusted party says that this is an agent, or is empty.
	Agent string
	// Score is the trusted edge's bot score, or 0 if it gave none.
	Score int
	// Clearance claims a passed challenge. It is no sign of supervision.
	Clearance string
	// Markers, Permits and Tokens are Halfspan's own. Even a broken one supervises.
	Markers, Permits, Tokens []string
	// Credential says that it carries an API agent's, valid or not.
	Credential bool
}

// Any reports whether the request is supervised whatever its login.
func (s Signs) Any() bool {
	return s.Agent != "" || s.Credential || len(s.Markers)+len(s.Permits)+len(s.Tokens) > 0
}

// A Classifier serves one revision of one site.
type Classifier struct {
	site *workflows.Site
	edge edge
}

// New reads the secrets that the site file names.
func New(site *workflows.Site) (*Classifier, error) {
	trusted, err := newEdge(site.Edge)
	if err != nil {
		return nil, err
	}
	return &Classifier{site: site, edge: trusted}, nil
}

// Address is the client's own.
func (c *Classifier) Address(r *http.Request) netip.Addr {
	address, _ := c.source(r)
	return address
}

func (c *Classifier) source(r *http.Request) (client netip.Addr, fromEdge bool) {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	peer := remote.Addr().Unmap().WithZone("")
	if !c.edge.sent(r.Header, peer) {
		return peer, false
	}
	return c.edge.client(r.Header, peer), true
}

// Take reads the request's signs, and removes from it all that the application must not see or
// must not believe.
func (c *Classifier) Take(r *http.Request) Signs {
	address, fromEdge := c.source(r)
	signs := Signs{Address: address, Markers: takeCookie(r.Header, protocol.MarkerCookie)}
	if clearances := takeCookie(r.Header, protocol.ClearanceCookie); len(clearances) > 0 {
		signs.Clearance = clearances[len(clearances)-1] // Browsers send the root path's last.
	}
	if fromEdge {
		signs.Agent, signs.Score = c.edge.judge(r.Header)
	}
	if signs.Agent == "" {
		signs.Agent = c.signedBy(r)
	}
	for name, values := range r.Header {
		switch {
		case sameName(name, protocol.PermitHeader):
			signs.Permits = append(signs.Permits, values...)
		case name == "Authorization" && slices.ContainsFunc(values, isSessionToken):
			for _, value := range values {
				signs.Tokens = append(signs.Tokens, value[strings.LastIndexByte(value, ' ')+1:])
			}
		case name == "Authorization" && slices.ContainsFunc(values, func(v string) bool { return strings.Contains(v, protocol.AgentPrefix) }):
			signs.Credential = true
		case !c.reserved(name) && !c.edge.withholds(name, fromEdge):
			continue
		}
		delete(r.Header, name)
	}
	if r.Trailer != nil {
		// Some servers merge trailers into the headers.
		claimed := func(name string, _ []string) bool { return c.reserved(name) || c.edge.withholds(name, false) }
		trailer := r.Trailer
		maps.DeleteFunc(trailer, claimed)
		r.Body = trailed{r.Body, func() { maps.DeleteFunc(trailer, claimed) }}
	}
	return signs
}

// A trailed body calls arrived once its trailers have, and before its reader knows.
type trailed struct {
	io.ReadCloser
	arrived func()
}

func (t trailed) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	if err != nil {
		t.arrived()
	}
	return n, err
}

func isSessionToken(authorization string) bool {
	return strings.Contains(authorization, " "+protocol.TokenPrefix)
}

// reserved headers are those that only a proxy may set.
func (c *Classifier) reserved(name string) bool {
	auth := c.site.UpstreamAuth
	return hasPrefix(name, "Halfspan-") || hasPrefix(name, "X-Forwarded-") || sameName(name, "Forwarded") || sameName(name, "X-Real-Ip") ||
		(auth != nil && sameName(name, auth.Header))
}

func sameName(name, other string) bool { return len(name) == len(other) && hasPrefix(name, other) }

// hasPrefix ignores letter case and takes any punctuation for a dash, as CGI-style servers do.
func hasPrefix(name, prefix string) bool {
	if len(name) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if fold(name[i]) != fold(prefix[i]) {
			return false
		}
	}
	return true
}

func fold(c byte) byte {
	if lower := c | 0x20; (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') {
		return lower
	}
	return '-'
}

// takeCookie leaves every other cookie exactly as it was sent.
func takeCookie(header http.Header, cookie string) (values []string) {
	mentions := func(line string) bool { return strings.Contains(line, cookie) }
	if !slices.ContainsFunc(header["Cookie"], mentions) {
		return nil
	}
	var others []string
	for pair := range strings.SplitSeq(strings.Join(header["Cookie"], ";"), ";") {
		pair = strings.TrimSpace(pair)
		if name, value, _ := strings.Cut(pair, "="); strings.TrimSpace(name) == cookie {
			values = append(values, value)
		} else if pair != "" {
			others = append(others, pair)
		}
	}
	if header["Cookie"] = []string{strings.Join(others, "; ")}; len(others) == 0 {
		delete(header, "Cookie")
	}
	return values
}
