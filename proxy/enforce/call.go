package enforce

import (
	"net/http"

	"halfspan/guardian/decide"
	"halfspan/guardian/intake"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/proxy/classify"
	"halfspan/workflows"
	"halfspan/workflows/match"
)

// A call is one supervised request.
type call struct {
	*post
	login []decide.Credential
	// sessionID is empty for an agent that is known only by an edge or a signature.
	sessionID string
	claims    permit.Claims

	body       intake.Body
	request    match.Request
	identified workflows.Identified
	dispatchID string
}

// admit makes every check short of spending a permit.
func (c *call) admit(w http.ResponseWriter, r *http.Request, signs classify.Signs) error {
	err := c.findSession(r, signs)
	if err != nil {
		return err
	}
	if c.request, err = c.read(w, r, &c.body); err != nil {
		return err
	}
	identified, mismatch := c.site.File.Identify(c.request)
	if mismatch != nil {
		return decide.Refusal(mismatch)
	}
	if c.identified = identified; signs.Credential || c.claims.Agent != "" {
		return c.admitAgent(r)
	}
	op := identified.Operation
	signing := identified.Kind == workflows.Unguarded && (op.SignIn || op.SignOut)
	alwaysOpen := identified.Kind == workflows.PublicRead || signing

	switch {
	case c.terminated():
		if !alwaysOpen {
			return protocol.Refuse(protocol.Terminated, "This session was terminated.")
		}
	case c.sessionID != "" && c.claims.Session == "":
		// A permit is refused for another login rather than bound to it, since anyone might have sent it.
		if err := c.site.Present(c.sessionID, c.login); err != nil && identified.Kind != workflows.PublicRead {
			return err
		}
	}

	switch {
	case identified.Kind == workflows.Guarded && c.claims.Session == "":
		return protocol.Refuse(protocol.PermitRequired, "Operation %s needs a permit.", op.Name)
	case identified.Kind == workflows.Unguarded && c.claims.Session != "": // A read may have it: clients carry headers across redirects.
		return protocol.Refuse(protocol.PermitInvalid, "The permit is for another request.")
	case signing:
		return c.site.Signing(c.sessionID)
	case identified.Kind == workflows.Unguarded || identified.Kind == workflows.WebSocket:
		return c.site.CheckUnguarded(c.sessionID)
	}
	return nil
}

func (c *call) terminated() bool {
	return c.site.Terminated(c.sessionID) || c.site.Terminated(c.site.BoundTo(c.login))
}

// findSession takes the session from Halfspan's own signs, which must all be authentic and agree,
// or else from the login.
func (c *call) findSession(r *http.Request, signs classify.Signs) (err error) {
	defer func() {
		if c.sessionID == "" {
			c.sessionID = c.site.BoundTo(c.login)
		}
	}()
	agree := func(sessionID string, authentic bool) bool {
		if authentic && c.sessionID == "" {
			c.sessionID = sessionID
		}
		return authentic && c.sessionID == sessionID
	}
	for _, marker := range signs.Markers {
		if !agree(c.site.Marked(marker)) {
			return protocol.Refuse(protocol.InvalidMarker, "The session marker is not this site's, or there are two.")
		}
	}
	for _, token := range signs.Tokens {
		if !agree(c.site.Authenticate(token)) {
			return protocol.Refuse(protocol.InvalidMarker, "The session token is not this site's, or not this session's.")
		}
	}
	if len(signs.Permits) == 0 {
		return nil
	}
	claims, authentic := c.site.Permitted(signs.Permits[0])
	if len(signs.Permits) > 1 || !agree(claims.Session, authentic) {
		return protocol.Refuse(protocol.PermitInvalid, "The permit is not one that this site issued to this session.")
	}
	c.claims = claims
	newest, err := c.site.CatchUp(r.Context(), claims)
	if err != nil || newest == c.site {
		return err
	}
	p, err := c.postFor(newest)
	if err == nil {
		c.post = p
	}
	return err
}
