// Package approval is the console's host: people, their passkeys, and the page on which they sign
// an agent's request. It establishes who signed what; the guardian decides what follows.
package approval

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"
	wire "github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"halfspan/guardian"
	"halfspan/guardian/protocol"
	"halfspan/store"
)

// Options are what a console is made of.
type Options struct {
	// Origin is the console's public address. Passkeys belong to its host name.
	Origin   string
	Guardian *guardian.Guardian
	Store    *store.Store
	Log      *slog.Logger
}

// A Console is the handler for the console's whole host. Page, Action and SignedAction add to it.
type Console struct {
	Options
	origin   *url.URL
	webauthn *webauthn.WebAuthn
	router   *chi.Mux
}

// New refuses an origin at which browsers would not offer passkeys.
func New(o Options) (*Console, error) {
	origin, err := parseOrigin(o.Origin)
	if err != nil {
		return nil, err
	}
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	c := &Console{Options: o, origin: origin, router: chi.NewRouter()}
	c.webauthn, err = webauthn.New(&webauthn.Config{
		RPID: origin.Hostname(), RPDisplayName: "Halfspan", RPOrigins: []string{origin.String()},
		AttestationPreference: wire.PreferNoAttestation,
		AuthenticatorSelection: wire.AuthenticatorSelection{
			ResidentKey: wire.ResidentKeyRequirementRequired, RequireResidentKey: new(true), UserVerification: wire.VerificationRequired,
		},
		// Password managers report extensions that nobody asked for, and none is relied on here.
		ExtensionsUnsolicitedOutputPolicy: wire.UnsolicitedOutputPolicyIgnore,
	})
	if err != nil {
		return nil, fmt.Errorf("the console's address %s: %w", origin, err)
	}
	c.route()
	return c, nil
}

func (c *Console) route() {
	c.router.Use(c.guard)
	c.router.Get("/static/{file}", serveStatic)
	missing := func(w http.ResponseWriter, r *http.Request) {
		c.fail(w, r, protocol.Refuse(protocol.NotFound, "There is no such page."))
	}
	c.router.NotFound(missing)
	c.router.MethodNotAllowed(missing)

	c.openPage("/invite/{token}", c.invitationPage)
	c.openAction(enrolPath+challengePath, c.beginEnrolment)
	c.openAction(enrolPath, c.enrol)
	c.openAction(signingIn.Path+challengePath, c.beginSignIn)
	c.openAction(signingIn.Path, c.signIn)
	c.openAction("/sign-out", c.signOut)

	c.Page("/", c.waitingPage)
	c.Action("/waiting", c.waitingNow)
	c.Page("/approvals/{id}", c.requestPage)
	SignedAction(c, "/approvals/{id}/approve", c.checkApproval, c.approve)
	c.Action("/approvals/{id}/deny", c.deny)
	c.Page("/holds/{id}", c.holdPage)
	SignedAction(c, "/holds/{id}/clear", nil, c.clearHold)
	c.Page(PeoplePath, c.peoplePage)
	SignedAction(c, "/invitations", checkInvitation, c.inviteAsOwner)
	SignedAction(c, "/passkeys", nil, c.addPasskey)
	SignedAction(c, "/revocations", c.checkRevocation, c.revokeAsPerson)
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) { c.router.ServeHTTP(w, r) }

// parseOrigin returns the origin as a browser writes it.
func parseOrigin(text string) (*url.URL, error) {
	u, err := url.Parse(strings.ToLower(strings.TrimSuffix(text, "/")))
	if err != nil || u.Hostname() == "" || u.String() != u.Scheme+"://"+u.Host {
		return nil, fmt.Errorf("the console's address %q must be only a scheme and a host, such as https://approvals.example.com", text)
	}
	name := u.Hostname()
	if _, err := netip.ParseAddr(name); err == nil {
		return nil, fmt.Errorf("the console's address %q needs a host name, such as localhost: passkeys do not work on an IP address", text)
	}
	local := name == "localhost" || strings.HasSuffix(name, ".localhost")
	if u.Scheme != "https" && !(local && u.Scheme == "http") {
		return nil, fmt.Errorf("the console's address %q must use https: passkeys work over http only on localhost", text)
	}
	u.Host = withoutDefaultPort(u.Scheme, u.Host)
	return u, nil
}

func withoutDefaultPort(scheme, host string) string {
	if scheme == "https" {
		return strings.TrimSuffix(host, ":443")
	}
	return strings.TrimSuffix(host, ":80")
}
