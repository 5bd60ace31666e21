package bank

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
)

// A visit is one browser's session. Its User is empty before sign-in.
type visit struct {
	cookie string
	User   string
	CSRF   string
}

func (b *Bank) visitOf(r *http.Request) visit {
	cookie, err := r.Cookie(SessionCookie)
	if err != nil {
		return visit{}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.visits[cookie.Value]
}

// rotate ends the old visit and starts another, so that a planted cookie never becomes a login.
func (b *Bank) rotate(w http.ResponseWriter, old visit, user string) visit {
	v := visit{cookie: rand.Text(), User: user, CSRF: rand.Text()}
	b.mu.Lock()
	delete(b.visits, old.cookie)
	b.visits[v.cookie] = v
	b.mu.Unlock()
	//nolint:gosec // The staging bank is served over plain HTTP.
	http.SetCookie(w, &http.Cookie{Name: SessionCookie, Value: v.cookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	return v
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (v visit) sent(r *http.Request) bool {
	return v.CSRF != "" && same(r.PostFormValue("csrf"), v.CSRF)
}

// signedIn admits customers only, and their posts only with the visit's CSRF token.
func (b *Bank) signedIn(handle func(http.ResponseWriter, *http.Request, visit)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch v := b.visitOf(r); {
		case v.User == "":
			http.Redirect(w, r, "/login", http.StatusSeeOther)
		case r.Method == http.MethodPost && !v.sent(r):
			render(w, http.StatusForbidden, "problem", view{Visit: v, Title: "Try again", Alert: formExpired})
		default:
			handle(w, r, v)
		}
	}
}

const formExpired = "This form has expired. Load it again."

func (b *Bank) showSignIn(w http.ResponseWriter, r *http.Request) {
	b.askToSignIn(w, r, http.StatusOK, "")
}

func (b *Bank) askToSignIn(w http.ResponseWriter, r *http.Request, status int, alert string) {
	v := b.visitOf(r)
	if v.cookie == "" {
		v = b.rotate(w, v, "")
	}
	render(w, status, "sign_in", view{Visit: v, Title: "Sign in", Alert: alert})
}

func (b *Bank) signIn(w http.ResponseWriter, r *http.Request) {
	v, user := b.visitOf(r), r.PostFormValue("user")
	switch c := b.customers[user]; {
	case !v.sent(r):
		b.askToSignIn(w, r, http.StatusForbidden, formExpired)
	case c == nil || !same(r.PostFormValue("password"), c.password):
		b.askToSignIn(w, r, http.StatusUnprocessableEntity, "That user name and password do not match.")
	default:
		b.rotate(w, v, user)
		http.Redirect(w, r, "/accounts", http.StatusSeeOther)
	}
}

func (b *Bank) signOut(w http.ResponseWriter, r *http.Request, v visit) {
	b.rotate(w, v, "")
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}
