package approval

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/http"

	"halfspan/store"
	"halfspan/workflows/limits"
)

var (
	signInTemplate = ParsePage(files, "pages/sign_in.html")
	signingIn      = purpose{Path: "/sign-in"}
)

// hashToken is all that the database keeps of a session or an invitation.
func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// sessionCookie has the port in its name, since cookies ignore ports and consoles share localhost.
// It is Lax so that a link from a chat or a mail finds the person signed in.
func (c *Console) sessionCookie(token string, maxAge int) *http.Cookie {
	cookie := &http.Cookie{ //nolint:gosec // Secure wherever the console has https, which is all but localhost.
		Name: "halfspan_console" + c.origin.Port(), Value: token, Path: "/", MaxAge: maxAge,
		HttpOnly: true, Secure: c.origin.Scheme == "https", SameSite: http.SameSiteLaxMode,
	}
	if cookie.Secure {
		cookie.Name = "__Host-" + cookie.Name
	}
	return cookie
}

func (c *Console) sessionToken(r *http.Request) string {
	cookie, err := r.Cookie(c.sessionCookie("", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// signedIn returns nil for a stranger.
func (c *Console) signedIn(r *http.Request) (*store.Person, error) {
	token := c.sessionToken(r)
	if token == "" {
		return nil, nil
	}
	person, err := c.Store.ConsoleSession(r.Context(), hashToken(token))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return &person, err
}

func (c *Console) startSession(ctx context.Context, w http.ResponseWriter, person store.Person, signedBy []byte) error {
	token := rand.Text()
	err := c.Store.AddConsoleSession(ctx, hashToken(token), person.ID, signedBy)
	if err == nil {
		http.SetCookie(w, c.sessionCookie(token, int(limits.ConsoleSession.Seconds())))
	}
	return err
}

func (c *Console) beginSignIn(_ http.ResponseWriter, r *http.Request) (any, error) {
	return c.askSignature(r.Context(), signingIn)
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) (any, error) {
	answer, err := Decode[reply](r)
	if err != nil {
		return nil, err
	}
	signed, err := c.checkSignature(r.Context(), signingIn, answer)
	if err != nil {
		return nil, err
	}
	return signed.By, c.startSession(r.Context(), w, signed.By, signed.CredentialID)
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) (any, error) {
	if err := c.Store.EndConsoleSession(r.Context(), hashToken(c.sessionToken(r))); err != nil {
		return nil, err
	}
	http.SetCookie(w, c.sessionCookie("", -1))
	return struct{}{}, nil
}
