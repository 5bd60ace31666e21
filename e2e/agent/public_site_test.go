package agent_test

import (
	"fmt"
	"net/http"
	"testing"

	"halfspan/e2e/rig"
)

const publicSite = `
site: Public
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:9000
login:
  cookies: [reader]
  steps:
    - {fill: sign_in.user, secret: user}
    - {click: sign_in.submit, sends: sign_in}
routes:
  sign_in: {path: /login, controls: {user: {label: User}, submit: {role: button}}}
  news: {path: /news, controls: {heading: {css: h1}}}
unguarded:
  sign_in: {request: POST /login, form: {user: {opaque: 32}}}
`

func TestSigningInWhereNoPageAsks(t *testing.T) {
	t.Parallel()
	site := rig.Start(t, publicSite, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.URL.Path {
		case "GET /login":
			fmt.Fprint(w, `<html><form method="post"><label>User <input name="user"></label><button>Go</button></form>`)
		case "POST /login":
			http.SetCookie(w, &http.Cookie{Name: "reader", Value: "session-" + r.PostFormValue("user")})
			http.Redirect(w, r, "/", http.StatusSeeOther)
		default:
			fmt.Fprintf(w, "<h1>Signed in: %v</h1>", len(r.CookiesNamed("reader")) > 0)
		}
	}))
	for want, secrets := range map[string]map[string]string{"Signed in: true": {"user": "canary-7731"}, "Signed in: false": nil} {
		a := newAgent(t, site.Origin, secrets)
		route := a.call("ok", "open_site", object{"url": site.Origin + "/news"}).Observation.Route
		if r := a.call("ok", "read_page", object{}); r.Untrusted.Text != want || route != "news" {
			t.Errorf("got %q on %q, want %q on news", r.Untrusted.Text, route, want)
		}
	}
}
