package enforce

import (
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
	"halfspan/workflows/limits"
)

//go:embed refusal.html
var refusalHTML string

var refusalPage = template.Must(template.New("refusal").Parse(refusalHTML))

// refuse answers a page navigation with a short page, and anything else with problem+json. The
// page offers a supervised caller the way out, for a person who was taken for an agent.
func refuse(w http.ResponseWriter, r *http.Request, problem *protocol.Problem, supervised bool) {
	trace.Of(r.Context()).Name = describe(r)
	trace.Refuse(r.Context(), w.Header(), problem.Code)
	if !navigates(r) {
		problem.Write(w)
		return
	}
	problem.Mark(w.Header())
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'")
	w.WriteHeader(problem.Status)
	_ = refusalPage.Execute(w, struct { // Only a client that has left can fail it.
		*protocol.Problem
		Supervised bool
		Leave      string
	}{problem, supervised, protocol.LeavePath})
}

func navigates(r *http.Request) bool {
	mode := r.Header.Get("Sec-Fetch-Mode")
	return mode == "navigate" || (mode == "" && strings.HasPrefix(r.Header.Get("Accept"), "text/html"))
}

// secretLike matches a path segment that could be a token or an account number.
var secretLike = regexp.MustCompile(`[^/]*(\d[^/]{7}|[^/]{7}\d|\d{5}|[^/]{24})[^/]*`)

// describe names a request for the log and the record, without its query or anything like a secret.
func describe(r *http.Request) string {
	return fmt.Sprintf("%.16s %s", r.Method, secretLike.ReplaceAllString(fmt.Sprintf("%.200s", r.URL.EscapedPath()), "*"))
}

// leave clears the marker and the login in a person's browser, so that they sign in anew. It
// unbinds nothing: whoever keeps the old login stays supervised.
func (p *post) leave(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		refuse(w, r, protocol.Refuse(protocol.Forbidden, "Leaving supervision takes the button on this page."), true)
		return
	}
	if new(http.CrossOriginProtection).Check(r) != nil {
		refuse(w, r, protocol.Refuse(protocol.CrossSite, "Another site cannot sign you out."), true)
		return
	}
	origin := p.site.File.Origin
	names := p.site.Login.CookieNames(r.Header)
	for _, name := range p.site.Login.Cookies {
		if !strings.Contains(name, "*") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	// A cookie is deleted only by its own path and domain, which a request does not show.
	for _, name := range append(names[:min(len(names), limits.LoginCredentials)], protocol.MarkerCookie) {
		for _, domain := range domainsOf(origin.Hostname()) {
			for _, dir := range pathsOf(r.Referer()) {
				http.SetCookie(w, &http.Cookie{Name: name, Path: dir, Domain: domain, MaxAge: -1, Secure: origin.Scheme == "https", HttpOnly: true}) //nolint:gosec // It only deletes.
			}
		}
	}
	if p.site.Login.Header != "" {
		w.Header().Set("Clear-Site-Data", `"storage"`)
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// domainsOf lists the Domain attributes under which host could hold a cookie.
func domainsOf(host string) []string {
	domains := []string{""}
	if _, err := netip.ParseAddr(host); err == nil {
		return domains
	}
	for ; strings.Contains(host, "."); _, host, _ = strings.Cut(host, ".") {
		domains = append(domains, host)
	}
	return domains
}

// pathsOf lists the root, and the first folder of the refused page, where an application may be mounted.
func pathsOf(referer string) []string {
	page, err := url.Parse(referer)
	if err != nil {
		return []string{"/"}
	}
	folder, _, nested := strings.Cut(strings.TrimPrefix(page.EscapedPath(), "/"), "/")
	if !nested || folder == "" {
		return []string{"/"}
	}
	return []string{"/", "/" + folder, "/" + folder + "/"}
}
