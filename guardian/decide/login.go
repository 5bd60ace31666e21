package decide

import (
	"slices"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// A Credential is a login cookie or header, known only by its keyed fingerprint.
type Credential struct {
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint"` // empty when the application deletes it
}

// A Login is the credentials that a session holds, followed through the application's rotations.
type Login struct {
	// ID is one of its first fingerprints, and stays through rotations.
	ID      string       `json:"id,omitempty"`
	Current []Credential `json:"current,omitempty"`
	// Retired were rotated away, and may still be on requests in flight.
	Retired []Credential `json:"retired,omitempty"`
	// User is the keyed hash of the user field of the sign-in that succeeded, if there is one.
	User string `json:"user,omitempty"`
}

// A LoginChange says what a request or response did to a session's login.
type LoginChange string

// The changes, from harmless to voiding.
const (
	LoginSame     LoginChange = ""
	LoginRotated  LoginChange = "rotated"
	LoginExtended LoginChange = "extended" // by a credential of a new name
	LoginReplaced LoginChange = "replaced"
)

func (l *Login) begin() {
	l.ID, l.Retired = "", nil
	for _, c := range l.Current {
		l.ID = max(l.ID, c.Fingerprint)
	}
}

func (l *Login) knows(c Credential) bool {
	return slices.Contains(l.Current, c) || slices.Contains(l.Retired, c)
}

func (l *Login) knowsAll(presented []Credential) bool {
	return !slices.ContainsFunc(presented, func(c Credential) bool { return !l.knows(c) })
}

// Presented takes note of a request's credentials. An absent one changes nothing, since browsers
// leave credentials off many requests. user is whom they are already known to belong to.
func (l *Login) Presented(presented []Credential, user string) LoginChange {
	if l.knowsAll(presented) {
		return LoginSame
	}
	// A token that a sign-in returned in its body is first seen here, and keeps that sign-in's user.
	if len(l.Current) > 0 || user != "" {
		l.User = user
	}
	l.Current = slices.Clone(presented)
	l.begin()
	return LoginReplaced
}

// Issued follows the credentials that the application set or deleted, in answer to a request
// that presented others.
func (l *Login) Issued(presented, issued []Credential) LoginChange {
	var rotated, extended, replaced bool
	for _, c := range issued {
		named := func(other Credential) bool { return other.Name == c.Name }
		i := slices.IndexFunc(l.Current, named)
		switch {
		case i < 0 && c.Fingerprint != "":
			l.Current, extended = append(l.Current, c), true
		case i < 0 || l.Current[i] == c:
		case c.Fingerprint == "":
			l.Current, replaced = slices.DeleteFunc(l.Current, named), true
		case slices.ContainsFunc(presented, named) && l.knowsAll(presented):
			l.Retired = appendBounded(l.Retired, l.Current[i], limits.RetiredCredentials)
			l.Current[i], rotated = c, true
		default:
			l.Current[i], replaced = c, true
		}
	}
	switch {
	case replaced:
		l.User = ""
		l.begin()
		return LoginReplaced
	case extended:
		if l.ID == "" {
			l.begin()
		}
		return LoginExtended
	case rotated:
		return LoginRotated
	}
	return LoginSame
}

// Handed follows the tokens that a response gave the page for the login header. A sign-in's are a
// new login. Any others renew the login that asked for them, and the page may send old or new.
func (l *Login) Handed(presented, tokens []Credential, signIn bool) LoginChange {
	if !signIn && len(presented) > 0 && l.knowsAll(presented) {
		if l.knowsAll(tokens) {
			return LoginSame
		}
		for _, c := range tokens {
			l.Retired = appendBounded(l.Retired, c, limits.RetiredCredentials)
		}
		return LoginRotated
	}
	l.Current = append(slices.DeleteFunc(l.Current, func(c Credential) bool { return c.Name == tokens[0].Name }), tokens...)
	l.User = ""
	l.begin()
	return LoginReplaced
}

// Check refuses a write that does not carry exactly this login.
func (l *Login) Check(presented []Credential) error {
	if !l.knowsAll(presented) || (len(presented) == 0 && len(l.Current) > 0) {
		return protocol.Refuse(protocol.LoginChanged, "The request does not carry the login that the task started with.")
	}
	for i, c := range presented {
		if slices.ContainsFunc(presented[:i], func(other Credential) bool { return other.Name == c.Name }) {
			return protocol.Refuse(protocol.AmbiguousRequest, "The request carries two different logins.")
		}
	}
	return nil
}
