package guardian

import (
	"net/http"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
	"halfspan/workflows/login"
)

type loginRecord struct {
	Change decide.LoginChange `json:"change"`
	Login  string             `json:"login"`
	User   string             `json:"user,omitempty"`
}

// Credentials returns the fingerprints of the login that a request carries.
func (s *Site) Credentials(header http.Header) []decide.Credential {
	return s.fingerprint(s.Login.Presented(header))
}

// A fingerprint leaves out the credential's name, since an application may take one secret under several.
func (s *Site) fingerprint(found []login.Credential) []decide.Credential {
	if len(found) == 0 {
		return nil
	}
	credentials := make([]decide.Credential, len(found))
	for i, c := range found {
		credentials[i].Name = c.Name
		if c.Value != "" {
			credentials[i].Fingerprint = s.g.keys.Fingerprint("login", s.origin, c.Value)
		}
	}
	return credentials
}

// BoundTo returns a session that one of the credentials is bound to, a terminated one for choice.
// It never waits on the database.
func (s *Site) BoundTo(presented []decide.Credential) (sessionID string) {
	for _, c := range presented {
		if b, ok := s.g.mirror.binding(c.Fingerprint); ok && (sessionID == "" || s.Terminated(b.session)) {
			sessionID = b.session
		}
	}
	return sessionID
}

// Terminated reports whether the session's termination, or a stop of the site, is in force. It never waits on the database.
func (s *Site) Terminated(sessionID string) bool {
	return s.g.mirror.isTerminated(sessionID) || s.g.mirror.isTerminated(stopID(s.origin))
}

// Present binds the credentials that a session's request carries. It costs a commit only when one
// is new to the session, and then voids its task.
func (s *Site) Present(sessionID string, presented []decide.Credential) error {
	var news []decide.Credential
	var users []string
	for _, c := range presented {
		b, _ := s.g.mirror.binding(c.Fingerprint)
		if users = append(users, b.user); b.session != sessionID {
			news = append(news, c)
		}
	}
	if len(news) == 0 {
		return nil
	}
	if len(presented) > limits.LoginCredentials {
		return protocol.Refuse(protocol.TooLarge, "A request may carry %d login cookies.", limits.LoginCredentials)
	}
	if other := s.BoundTo(news); s.Terminated(other) {
		return protocol.Refuse(protocol.Terminated, "This login belongs to a session that was terminated.")
	}
	// A saved login keeps its user, provided that all its credentials agree on one.
	var user string
	if users = slices.Compact(users); len(users) == 1 {
		user = users[0]
	}
	return s.bind(sessionID, news, func(t *turn) decide.LoginChange { return t.Login.Presented(presented, user) })
}

// Signing comes before a sign-in or sign-out is forwarded. It voids the task first, because the
// application may change whose login this is without any new cookie.
func (s *Site) Signing(sessionID string) error {
	return s.g.change(sessionID, func(t *turn) error {
		t.voidTask("The session signed in or out.")
		t.Login.User, t.Baselines = "", nil
		return nil
	})
}

// SignedIn names the session's subject by the user field of a sign-in that succeeded.
func (s *Site) SignedIn(sessionID, user string) error {
	subject := "user:" + s.g.keys.Fingerprint("user", s.origin, strings.ToLower(strings.TrimSpace(user)))
	var current []decide.Credential
	err := s.g.change(sessionID, func(t *turn) error {
		if current = nil; t.ID == "" {
			return nil
		}
		t.voidTask("The session signed in.")
		t.Login.User, t.Subject, current = subject, subject, slices.Clone(t.Login.Current)
		for _, c := range current {
			t.Bind(c.Fingerprint, subject)
		}
		t.record(evidence.Login, "", loginRecord{"signed_in", t.Login.ID, subject})
		return nil
	})
	if err == nil {
		s.g.mirror.bindAll(current, binding{sessionID, subject})
	}
	return err
}

// Follow binds the login cookies that the application sets in a response to the session. They
// must not reach the client unless it returns nil.
func (s *Site) Follow(sessionID string, presented []decide.Credential, response http.Header) error {
	issued := s.fingerprint(s.Login.Issued(response))
	carried := func(c decide.Credential) bool {
		if c.Fingerprint == "" {
			return !slices.ContainsFunc(presented, func(p decide.Credential) bool { return p.Name == c.Name })
		}
		return slices.Contains(presented, c)
	}
	if issued = slices.DeleteFunc(issued, carried); len(issued) == 0 {
		return nil
	}
	news := slices.DeleteFunc(slices.Clone(issued), func(c decide.Credential) bool { return c.Fingerprint == "" })
	return s.bind(sessionID, news, func(t *turn) decide.LoginChange { return t.Login.Issued(presented, issued) })
}

// FollowTokens binds the tokens that the answer to an unguarded request hands out. The answer must
// not reach the client unless it returns nil.
func (s *Site) FollowTokens(sessionID string, presented []decide.Credential, response decide.Response, signIn bool) error {
	// Tokens in the answer to a request that is no sign-in and has no login are not for the login.
	if response.Status >= http.StatusBadRequest || (!signIn && len(presented) == 0) {
		return nil
	}
	tokens := s.fingerprint(s.Login.Tokens(response.Header, response.Body))
	if len(tokens) == 0 {
		return nil
	}
	if len(tokens) > limits.LoginCredentials {
		return protocol.Refuse(protocol.TooLarge, "An answer may hand out %d tokens.", limits.LoginCredentials)
	}
	return s.bind(sessionID, tokens, func(t *turn) decide.LoginChange { return t.Login.Handed(presented, tokens, signIn) })
}

// bind commits a change of login, and mirrors its new credentials before it returns. A session
// that has ended, or is no longer on record, still binds.
func (s *Site) bind(sessionID string, news []decide.Credential, apply func(*turn) decide.LoginChange) error {
	var user string
	var bound bool
	err := s.g.change(sessionID, func(t *turn) error {
		if t.ID != "" {
			if t.Bindings+len(news) > limits.BindingsPerSession {
				return protocol.Refuse(protocol.SessionEnded, "The session's login has changed %d times.", limits.BindingsPerSession)
			}
			// Every proxy keeps every binding, and a client can invent credentials or ask for new ones at will.
			logins := cost{"logins " + s.origin + " from " + t.network(), limits.LoginWindow, decimal.NewFromInt(int64(len(news)))}
			if most := int64(limits.LoginsPerBurst * s.File.Limits.SessionBurst); len(news) > 0 && !t.affords(logins, most) {
				return protocol.Refuse(protocol.RateLimited, "One address may bind %d logins in %s.", most, limits.LoginWindow)
			}
			change := apply(t)
			// Sessions that share a saved login would otherwise take it from each other on every request.
			if bound = change != decide.LoginSame || !s.g.mirror.hasAll(news); !bound {
				return nil
			}
			if t.Bindings += len(news); change != decide.LoginRotated {
				t.pay([]cost{logins})
			}
			t.loginChanged(change)
		}
		user, bound = t.Login.User, true
		for _, c := range news {
			t.Bind(c.Fingerprint, user)
		}
		return nil
	})
	if err == nil && bound {
		s.g.mirror.bindAll(news, binding{sessionID, user})
	}
	return err
}

func (t *turn) loginChanged(change decide.LoginChange) {
	if change == decide.LoginSame {
		return
	}
	if change == decide.LoginReplaced || (change == decide.LoginExtended && t.Task != nil && t.Task.Started) {
		t.voidTask("The login changed.")
		t.Baselines = nil
	}
	t.record(evidence.Login, "", loginRecord{change, t.Login.ID, t.Login.User})
}
