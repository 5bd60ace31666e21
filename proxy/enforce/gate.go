// Package enforce is the permit check, as net/http middleware. It lets a supervised write through
// only after the guardian has confirmed its dispatch, and knows nothing of how requests travel on.
package enforce

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"path"
	"strings"
	"sync"

	"halfspan/guardian"
	"halfspan/guardian/consent"
	"halfspan/guardian/decide"
	"halfspan/guardian/intake"
	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
	"halfspan/proxy/classify"
	"halfspan/workflows"
	"halfspan/workflows/match"
)

// A Gate stands in front of the sites of one guardian.
type Gate struct {
	Guardian *guardian.Guardian
	// Protocol answers under /.halfspan/.
	Protocol func(w http.ResponseWriter, r *http.Request, site *guardian.Site, client netip.Addr)
	// Application returns what serves the requests that pass, for each generation of each site.
	Application func(*guardian.Site) http.Handler
	// Supervised, if set, wraps the handling of supervised requests.
	Supervised func(http.Handler) http.Handler
	Log        *slog.Logger

	posts sync.Map // host to *post
}

// A post is the gate for one generation of one site.
type post struct {
	*Gate
	site        *guardian.Site
	classifier  *classify.Classifier
	application http.Handler
}

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	guardians := isGuardians(r.URL.Path)
	if guardians {
		trace.Of(r.Context()).Class = trace.Protocol
	}
	if r.URL.Path == protocol.ReadyPath && g.Guardian.Ready() {
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprintln(w, "ready") // On any host, since balancers ask by address.
		return
	}
	p, err := g.post(r.Host)
	switch {
	case err != nil:
		refuse(w, r, protocol.ProblemFor(r.Context(), g.Log, err), false)
	case r.URL.Path == protocol.LeavePath:
		p.leave(w, r)
	case r.URL.Path == protocol.ConsentPath:
		consent.Page{Guardian: g.Guardian, Site: p.site, Log: g.Log}.Serve(w, r, p.classifier.Take(r).Any())
	case r.URL.Path == protocol.ChallengePath:
		p.completeChallenge(w, r)
	case guardians:
		g.Protocol(w, r, p.site, p.classifier.Address(r))
	case p.echoesSecret(r):
		refuse(w, r, protocol.Refuse(protocol.Forbidden, "This site does not answer %s.", r.Method), false)
	default:
		p.serve(w, r)
	}
}

// echoesSecret reports whether the application would answer with the request's headers, the upstream secret among them.
func (p *post) echoesSecret(r *http.Request) bool {
	auth := p.site.File.UpstreamAuth
	return auth != nil && auth.Header != "" && (strings.EqualFold(r.Method, http.MethodTrace) || strings.EqualFold(r.Method, "TRACK"))
}

// serve is a request's way from classify to consume to forward.
func (p *post) serve(w http.ResponseWriter, r *http.Request) {
	signs := p.classifier.Take(r)
	r.Header["X-Forwarded-For"] = []string{signs.Address.String()}
	login := p.site.Credentials(r.Header)
	unknown := !signs.Any() && p.site.BoundTo(login) == ""
	if p.site.File.Traffic != nil && p.turnsAway(w, r, signs, !unknown) {
		return
	}
	if unknown {
		p.serveUnknown(w, r)
		return
	}

	var supervised http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{post: p, login: login}
		defer c.body.Release()
		err := c.admit(w, r, signs)
		noted := trace.Of(r.Context())
		noted.Class, noted.Session = trace.Supervised, c.sessionID
		if err == nil && c.identified.Kind == workflows.Guarded {
			c.dispatchID, err = c.site.Consume(r.Context(), c.claims, c.identified.Operation, c.request, login)
		}
		if err != nil {
			if c.dispatchID = ""; c.refused(w, r, err, c.sessionID, true) {
				return
			}
		}
		c.forward(w, r)
	})
	if p.Supervised != nil {
		supervised = p.Supervised(supervised)
	}
	supervised.ServeHTTP(w, r)
}

// serveUnknown leaves a request alone, unless it resembles an operation with rules for everyone.
func (p *post) serveUnknown(w http.ResponseWriter, r *http.Request) {
	if file := p.site.File; file.ScreenEveryone(r.Method, RawPath(r), r.URL.RawQuery, r.Header) {
		var body intake.Body
		defer body.Release()
		request, err := p.read(w, r, &body)
		if err == nil {
			if refusal := file.CheckEveryone(request); refusal != nil {
				err = decide.Refusal(refusal)
			}
		}
		if err != nil && p.refused(w, r, err, "", false) {
			return
		}
	}
	p.application.ServeHTTP(w, r)
}

func (p *post) read(w http.ResponseWriter, r *http.Request, body *intake.Body) (match.Request, error) {
	data, err := body.Read(w, r, p.site.File.Limits.Body)
	return match.Request{Method: r.Method, RawPath: RawPath(r), RawQuery: r.URL.RawQuery, Header: r.Header, Body: data}, err
}

// refused records a refusal and answers with it. It reports false where the site does not enforce.
func (p *post) refused(w http.ResponseWriter, r *http.Request, err error, sessionID string, supervised bool) bool {
	problem := protocol.ProblemFor(r.Context(), p.Log, err)
	request := describe(r)
	if !p.site.File.Enforce {
		p.Log.InfoContext(r.Context(), "would refuse", "site", p.site.File.Origin.String(), "request", request, "code", problem.Code, "session", sessionID)
		p.site.WouldRefuse(problem, request)
		return false
	}
	if sessionID != "" {
		p.site.Refused(sessionID, problem, request)
	}
	if problem.Code == protocol.TooLarge && r.ProtoMajor == 1 {
		w.Header().Set("Connection", "close") // Otherwise Go waits for more of the body before it answers.
	}
	refuse(w, r, problem, supervised)
	return true
}

func (g *Gate) post(host string) (*post, error) {
	if !g.Guardian.Ready() {
		return nil, errors.New("the mirror of logins is not loaded")
	}
	site := g.Guardian.Site(host)
	if site == nil {
		site = g.Guardian.Site(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(host), ":443"), ":80"))
	}
	if site == nil {
		return nil, protocol.Refuse(protocol.UnknownHost, "No site is served at this host.")
	}
	return g.postFor(site)
}

func (g *Gate) postFor(site *guardian.Site) (*post, error) {
	stored, _ := g.posts.Load(site.File.Origin.Host)
	last, _ := stored.(*post)
	if last != nil && last.site == site {
		return last, nil
	}
	classifier, err := classify.New(site.File)
	if err != nil && last == nil {
		return nil, err
	} else if err != nil {
		// People's traffic must flow, and the last edge settings are better than none.
		g.Log.Error("keeping the last revision's edge settings", "site", site.File.Origin.String(), "error", err)
		classifier = last.classifier
	}
	p := &post{g, site, classifier, g.Application(site)}
	g.posts.Store(site.File.Origin.Host, p)
	return p, nil
}

// isGuardians takes any spelling of the prefix, so that none is ever forwarded.
func isGuardians(decodedPath string) bool {
	return strings.Contains(decodedPath, "/.") && strings.HasPrefix(strings.ToLower(path.Clean(decodedPath))+"/", protocol.Prefix)
}

// RawPath is the request's path as it came on the wire.
func RawPath(r *http.Request) string {
	if strings.HasPrefix(r.RequestURI, "/") {
		raw, _, _ := strings.Cut(r.RequestURI, "?")
		return raw
	}
	return r.URL.EscapedPath()
}
