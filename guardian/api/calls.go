package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

func manifest(c *call) error { return c.answer(c.site.Manifest(), nil) }

func (a *API) keys(c *call) error {
	return c.answer(publicKeys{a.guardian.PublicKeys()}, nil)
}

func open(c *call) error {
	if fromAnotherSite(c) {
		return protocol.Refuse(protocol.CrossSite, "Another site cannot open a session here.")
	}
	if err := c.decode(&struct{}{}, limits.SmallBody); err != nil {
		return err
	}
	opened, marker, err := c.site.Open(c.client)
	if err == nil {
		http.SetCookie(c.w, &http.Cookie{ //nolint:gosec // Secure follows the site's scheme.
			Name: protocol.MarkerCookie, Value: marker, Path: "/",
			HttpOnly: true, Secure: c.site.File.Origin.Scheme == "https", SameSite: http.SameSiteLaxMode,
		})
	}
	return c.answer(opened, err)
}

// fromAnotherSite trusts the browser's own headers. A client that is no browser sends neither.
func fromAnotherSite(c *call) bool {
	origin, fetchSite := c.r.Header.Get("Origin"), c.r.Header.Get("Sec-Fetch-Site")
	return (origin != "" && origin != c.site.File.Origin.String()) || (fetchSite != "" && fetchSite != "same-origin" && fetchSite != "none")
}

func (a *API) state(c *call) error {
	wait, err := time.ParseDuration(cmp.Or(c.r.URL.Query().Get("wait"), "0") + "s")
	if err != nil {
		return protocol.Refuse(protocol.BadRequest, "wait must be a number of seconds.")
	}
	ctx, cancel := context.WithCancel(c.r.Context())
	defer cancel()
	defer context.AfterFunc(a.draining, cancel)()
	return c.answer(c.site.State(ctx, c.sessionID, wait))
}

func closeSession(c *call) error { return c.answer(c.site.Close(c.sessionID)) }

func startTask(c *call) error {
	var assignment protocol.Assignment
	if err := c.decode(&assignment, limits.Message); err != nil {
		return err
	}
	login := http.Header{"Cookie": c.r.Header["Cookie"]}
	if name := c.site.Login.Header; name != "" {
		login[http.CanonicalHeaderKey(name)] = c.r.Header[protocol.LoginHeader]
	}
	return c.answer(c.site.StartTask(c.r.Context(), c.sessionID, assignment, login))
}

func propose(c *call) error {
	var proposal protocol.Proposal
	if err := c.decode(&proposal, limits.Message); err != nil {
		return err
	}
	return c.answer(c.site.Propose(c.r.Context(), c.sessionID, proposal))
}

func review(c *call) error {
	var held protocol.HeldRequest
	if err := c.decode(&held, limits.Message+int64(base64.StdEncoding.EncodedLen(int(c.site.File.Limits.Body)))); err != nil {
		return err
	}
	return c.answer(c.site.Review(c.r.Context(), c.sessionID, held))
}

func report(c *call) error {
	var result protocol.StepResult
	if err := c.decode(&result, limits.SmallBody); err != nil {
		return err
	}
	return c.answer(c.site.Report(c.r.Context(), c.sessionID, result))
}

func receipt(c *call) error {
	body, err := c.body.Read(c.w, c.r, limits.SmallBody)
	if err != nil {
		return err
	}
	return c.answer(struct{}{}, c.site.TakeReceipt(c.r.Context(), c.r.Header, body))
}

func decideCall(c *call) error {
	var asked protocol.Call
	if err := c.decode(&asked, limits.Message); err != nil {
		return err
	}
	return c.answer(c.site.Decide(c.r.Context(), c.bearer(), asked, c.client))
}

func askConsent(c *call) error {
	var scope protocol.Scope
	if err := c.decode(&scope, limits.SmallBody); err != nil {
		return err
	}
	return c.answer(c.site.AskConsent(c.bearer(), scope))
}
