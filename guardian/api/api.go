// Package api is the protocol's HTTP face. It decodes, authenticates and encodes, and leaves
// every decision to the guardian.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"
	strictjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"halfspan/guardian"
	"halfspan/guardian/intake"
	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
)

// An API answers under /.halfspan/ on every site.
type API struct {
	guardian *guardian.Guardian
	log      *slog.Logger
	router   *chi.Mux
	// draining ends waits early, so that they do not hold up a shutdown.
	draining context.Context
}

// A call is one request to one site.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	site   *guardian.Site
	client netip.Addr
	body   intake.Body
	// sessionID is set once the call is authenticated.
	sessionID string
}

type callKey struct{}

// New returns the API. Waits return early once ctx ends.
func New(ctx context.Context, g *guardian.Guardian, log *slog.Logger) *API {
	a := &API{guardian: g, log: log, router: chi.NewRouter(), draining: ctx}
	for _, r := range a.routes() {
		if !r.open {
			r.handle = authenticated(r.handle)
		}
		a.router.Method(r.method, r.path, a.handler(r.handle))
	}
	missing := a.handler(func(*call) error { return protocol.Refuse(protocol.NotFound, "There is no such call.") })
	a.router.NotFound(missing)
	a.router.MethodNotAllowed(missing)
	return a
}

// Serve answers a request to the site from the client at that address.
func (a *API) Serve(w http.ResponseWriter, r *http.Request, site *guardian.Site, client netip.Addr) {
	ctx := context.WithValue(r.Context(), callKey{}, &call{site: site, client: client})
	// A host application's own chi router must not lend ours its routing state.
	a.router.ServeHTTP(w, r.WithContext(context.WithValue(ctx, chi.RouteCtxKey, nil)))
}

func (a *API) handler(handle func(*call) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c, _ := r.Context().Value(callKey{}).(*call) // Serve put it there.
		c.w, c.r = w, r
		defer c.body.Release()
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err := handle(c); err != nil {
			problem, noted := protocol.ProblemFor(r.Context(), a.log, err), trace.Of(r.Context())
			noted.Name, noted.Session = fmt.Sprintf("%.16s %s", r.Method, chi.RouteContext(r.Context()).RoutePattern()), c.sessionID
			trace.Refuse(r.Context(), w.Header(), problem.Code)
			problem.Write(w)
		}
	}
}

func authenticated(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		var ok bool
		if c.sessionID, ok = c.site.Authenticate(c.bearer()); !ok && (c.r.Method == http.MethodGet || c.r.Method == http.MethodDelete) {
			c.sessionID, ok = c.site.Recorded(c.bearer())
		}
		if !ok {
			c.w.Header().Set("WWW-Authenticate", "Bearer")
			return protocol.Refuse(protocol.InvalidToken, "The call has no token of this site's.")
		}
		return handle(c)
	}
}

func (c *call) bearer() string {
	if scheme, token, _ := strings.Cut(c.r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// decode takes only what it fully understands: a misspelt or repeated member is an error.
func (c *call) decode(message any, limit int64) error {
	data, err := c.body.Read(c.w, c.r, limit)
	if err != nil {
		return err
	}
	if err := strictjson.Unmarshal(data, message, strictjson.RejectUnknownMembers(true)); err != nil {
		return protocol.Refuse(protocol.BadRequest, "The body is not this call's JSON%s.", where(err))
	}
	return nil
}

// where locates a decoding error without quoting a value, which may be a secret.
func where(err error) string {
	if semantic, ok := errors.AsType[*strictjson.SemanticError](err); ok {
		if errors.Is(err, strictjson.ErrUnknownName) {
			return fmt.Sprintf(": it has no member %.100q", semantic.JSONPointer)
		}
		return fmt.Sprintf(": %.100q has the wrong type or form", semantic.JSONPointer)
	}
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf(": it is malformed or repeats a member at byte %d", syntactic.ByteOffset)
	}
	return ""
}

// answer sends the guardian's answer, unless that is an error.
func (c *call) answer(answer any, err error) error {
	if err != nil {
		return err
	}
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	c.send("application/json", append(data, '\n'))
	return nil
}

func (c *call) send(contentType string, body []byte) {
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = c.w.Write(body) // Only a client that has left can fail it.
}
