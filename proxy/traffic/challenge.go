package traffic

import (
	_ "embed"
	"html/template"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"

	"halfspan/guardian"
	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

const (
	widgetOrigin = "https://challenges.cloudflare.com"
	// tokenField is the one that the widget adds to its form.
	tokenField = "cf-turnstile-response"
	// pagePolicy has no form-action, which would also stop the application's redirect to single sign-on.
	pagePolicy = "default-src 'none'; script-src " + widgetOrigin + "; frame-src " + widgetOrigin +
		"; connect-src 'self'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'self'"
)

//go:embed challenge.html
var challengeHTML string

var challengePage = template.Must(template.New("challenge").Parse(challengeHTML))

// ShowChallenge answers a navigation with the widget, on a site that has one.
func ShowChallenge(w http.ResponseWriter, r *http.Request, site *guardian.Site, problem *protocol.Problem) {
	page := struct {
		Site, Detail, Widget, SiteKey, Action, Target, Return string
		Unsent                                                bool
	}{
		Site: site.File.Name, Detail: problem.Detail, Widget: widgetOrigin, SiteKey: site.File.Traffic.Challenge.SiteKey,
		Action: action, Target: protocol.ChallengePath,
	}
	switch {
	case r.URL.Path == protocol.ChallengePath:
		page.Return = r.PostForm.Get("return")
	case r.Method == http.MethodGet:
		page.Return = r.URL.RequestURI()
	default: // A write is never repeated for the visitor, who goes back to its form.
		page.Unsent = true
		page.Return = strings.TrimPrefix(r.Referer(), site.File.Origin.String())
	}
	page.Return = withinSite(page.Return)
	problem.Mark(w.Header())
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", pagePolicy)
	w.Header().Set("Referrer-Policy", "strict-origin")
	w.WriteHeader(problem.Status)
	_ = challengePage.Execute(w, page) // Only a client that has left can fail it.
}

// Complete takes the challenge page's form. If the provider vouches for its token, it gives the
// clearance and leads back. Otherwise it writes nothing, and returns why.
func Complete(w http.ResponseWriter, r *http.Request, site *guardian.Site, address netip.Addr) error {
	if r.Method != http.MethodPost {
		return protocol.Refuse(protocol.ChallengeRequired, "This site asks for a short check first.")
	}
	if new(http.CrossOriginProtection).Check(r) != nil {
		return protocol.Refuse(protocol.ChallengeFailed, "Another site cannot complete the check for you.")
	}
	r.Body = http.MaxBytesReader(w, r.Body, limits.ChallengeForm)
	if r.ParseForm() != nil {
		return protocol.Refuse(protocol.ChallengeFailed, "The form is too large, or cannot be read.")
	}
	token := r.PostForm.Get(tokenField)
	if token == "" || len(token) > limits.ChallengeToken {
		return protocol.Refuse(protocol.ChallengeFailed, "The check was not finished.")
	}
	if !site.MayVerifyChallenge(address) {
		return protocol.Refuse(protocol.RateLimited, "This address has tried the check too often. Wait a little.")
	}
	if err := verify(r.Context(), site.File, token, address); err != nil {
		return err
	}
	origin := site.File.Origin
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // It is Secure wherever the site is.
		Name: protocol.ClearanceCookie, Value: site.IssueClearance(address, UserAgent(r.Header), time.Now().Add(limits.ClearanceLife)),
		Path: "/", MaxAge: int(limits.ClearanceLife.Seconds()), HttpOnly: true, Secure: origin.Scheme == "https", SameSite: http.SameSiteLaxMode,
	})
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Location", origin.String()+withinSite(r.PostForm.Get("return")))
	w.WriteHeader(http.StatusSeeOther)
	return nil
}

// withinSite returns target if no browser could read another host in it, and otherwise the root.
func withinSite(target string) string {
	_, err := url.Parse(target)
	if err != nil || len(target) > limits.ChallengeReturn || !strings.HasPrefix(target, "/") ||
		strings.HasPrefix(target, "//") || strings.HasPrefix(target, `/\`) || strings.ContainsFunc(target, unicode.IsControl) {
		return "/"
	}
	return target
}
