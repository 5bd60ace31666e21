// Package consent is the page, on a site's own origin, where a person who is signed in there lets
// an API agent act for them, and takes that back.
package consent

import (
	"cmp"
	"crypto/subtle"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"time"

	"halfspan/guardian"
	"halfspan/guardian/evidence"
	"halfspan/guardian/intake"
	"halfspan/guardian/pages"
	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// A Page serves protocol.ConsentPath for one site.
type Page struct {
	Guardian *guardian.Guardian
	Site     *guardian.Site
	Log      *slog.Logger
}

// Serve answers one request. signed says that it carries a sign of supervision.
func (p Page) Serve(w http.ResponseWriter, r *http.Request, signed bool) {
	v, err := p.answer(w, r, signed)
	if err != nil {
		problem := protocol.ProblemFor(r.Context(), p.Log, err)
		v = view{Page: "problem", Title: "Not available", Problem: problem}
	}
	p.render(w, r, v)
}

func (p Page) answer(w http.ResponseWriter, r *http.Request, signed bool) (view, error) {
	login := p.Site.Credentials(r.Header)
	if signed || p.Site.BoundTo(login) != "" {
		return view{}, errSupervised
	}
	if err := checkVisit(r); err != nil {
		return view{}, err
	}
	fields, err := readFields(w, r)
	if err != nil {
		return view{}, err
	}
	var asked guardian.Delegation
	if fields.Has("request") {
		if asked, err = p.Site.ConsentRequest(fields.Get("request")); err != nil {
			return view{}, err
		}
	}
	subject, err := p.Site.Identify(r.Context(), r.Header)
	// Some applications answer a missing login with a redirect, which is no answer to the check.
	if problem := protocol.AsProblem(err); problem != nil && (problem.Code == protocol.CompanyRefused || problem.Code == protocol.Unavailable && len(login) == 0) {
		return p.askSignIn(r, fields), nil
	} else if err != nil {
		return view{}, err
	}

	switch {
	case r.Method == http.MethodPost:
		return p.act(r, fields, subject, asked)
	case fields.Has("request"):
		token := fields.Get("request")
		return view{Page: "ask", Title: "Allow this agent?", Subject: subject, Token: token, Terms: []terms{p.terms(asked, subject, token)}}, nil
	}
	return p.list(r, subject, "")
}

var errSupervised = protocol.Refuse(protocol.Forbidden, "Only a person can use this page, and this request comes from an agent or with a login that an agent has used. Open the link in your own browser, and sign in there.")

// checkVisit lets through only a page that the person has before them, and its own forms.
func checkVisit(r *http.Request) error {
	if r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodPost {
		return protocol.Refuse(protocol.BadRequest, "This page takes only GET and POST.")
	}
	return cmp.Or(pages.CheckTopLevel(r), pages.CheckSameOrigin(r))
}

// readFields returns a POST's form, and otherwise the query.
func readFields(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	unreadable := protocol.Refuse(protocol.BadRequest, "This link or form is damaged. Open the link again.")
	encoded := r.URL.RawQuery
	if r.Method == http.MethodPost {
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/x-www-form-urlencoded" {
			return nil, unreadable
		}
		var body intake.Body
		defer body.Release()
		data, err := body.Read(w, r, limits.ConsentForm)
		if err != nil {
			return nil, err
		}
		encoded = string(data)
	}
	fields, err := url.ParseQuery(encoded)
	if err != nil || len(fields["request"])+len(fields["revoke"]) > 1 {
		return nil, unreadable
	}
	return fields, nil
}

func (p Page) askSignIn(r *http.Request, fields url.Values) view {
	v := view{Page: "sign-in", Title: "Sign in first", Token: fields.Get("request"), SignIn: p.Site.File.API.SignIn}
	if r.Method == http.MethodPost {
		v.Problem = protocol.Refuse(protocol.SubjectUnknown, "You were signed out, so nothing has changed.")
	}
	return v
}

func (p Page) act(r *http.Request, fields url.Values, subject string, asked guardian.Delegation) (view, error) {
	// The value is made only for a request that the subject was shown, or a delegation of their own.
	about := fields.Get("request") + fields.Get("revoke")
	if subtle.ConstantTimeCompare([]byte(fields.Get("csrf")), []byte(p.Site.FormToken(subject, about))) != 1 {
		return view{}, protocol.Refuse(protocol.CrossSite, "This form was not shown to the person who is signed in now. Nothing has changed. Open the link again.")
	}
	switch {
	case fields.Has("revoke"):
		if err := p.Guardian.RevokeDelegation(about, evidence.Subject(subject)); err != nil {
			return view{}, err
		}
		return p.list(r, subject, "Revoked. The agent can no longer use that permission.")
	case fields.Has("decline"):
		return view{Page: "declined", Title: "Declined", Subject: subject}, p.Site.Decline(about, subject)
	}
	allowed := view{Page: "allowed", Title: "Allowed", Subject: subject, Terms: []terms{p.terms(asked, subject, asked.ID)}}
	return allowed, p.Site.Consent(about, subject)
}

func (p Page) list(r *http.Request, subject, news string) (view, error) {
	own, err := p.Guardian.Delegations(r.Context(), p.Site.File.Origin.String(), subject)
	v := view{Page: "list", Title: "Agents that act for you", Subject: subject, News: news}
	for _, d := range own {
		if d.InForce(time.Now()) {
			v.Terms = append(v.Terms, p.terms(d, subject, d.ID))
		}
	}
	return v, err
}
