package approval

import (
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

var (
	waitingTemplate = ParsePage(files, "pages/waiting.html")
	requestTemplate = ParsePage(files, "pages/request.html")
)

type approvalReply struct {
	// TermsHash is that of the terms on the person's screen, in hex.
	TermsHash string `json:"termsHash"`
	reply
}

func (c *Console) waitingPage(r *http.Request, _ store.Person) (View, error) {
	requests, err := c.guardian.WaitingApprovals(r.Context())
	if err != nil {
		return View{}, err
	}
	holds, err := c.guardian.Holds(r.Context())
	return View{waitingTemplate, "Requests", struct {
		Requests          []guardian.ApprovalRequest
		Holds             []guardian.Hold
		Enrolled, Cleared bool
	}{requests, holds, r.URL.Query().Has("enrolled"), r.URL.Query().Has("cleared")}}, err
}

// waitingNow is the part of the waiting page that its script keeps current.
func (c *Console) waitingNow(r *http.Request, by store.Person) (any, error) {
	view, err := c.waitingPage(r, by)
	if err != nil {
		return nil, err
	}
	var list strings.Builder
	err = view.Template.ExecuteTemplate(&list, "waiting", view.Data)
	return map[string]string{"html": list.String()}, err
}

func (c *Console) requestPage(r *http.Request, _ store.Person) (View, error) {
	request, err := c.guardian.ApprovalRequest(r.Context(), chi.URLParam(r, "id"))
	var hold *guardian.Hold // A pause's hold outlasts a request that is denied, expires or is withdrawn.
	if err == nil && request.Terms.Pause != nil && request.Status != protocol.ApprovalPending {
		hold, err = c.findHold(r.Context(), func(h guardian.Hold) bool { return h.Session == request.Terms.Session })
	}
	return View{requestTemplate, "An agent's request", struct {
		guardian.ApprovalRequest
		Grant time.Duration
		Hold  *guardian.Hold
	}{request, limits.Grant, hold}}, err
}

// readApproval also returns the purpose that ties the signature to this request and its terms.
func (c *Console) readApproval(r *http.Request, by store.Person) (body approvalReply, p purpose, err error) {
	if body, err = Decode[approvalReply](r); err != nil {
		return body, p, err
	}
	request, err := c.guardian.ApprovalRequest(r.Context(), chi.URLParam(r, "id"))
	switch {
	case err != nil:
		return body, p, err
	case request.Status != protocol.ApprovalPending:
		return body, p, protocol.Refuse(protocol.ApprovalLapsed, "This request is already %s. Reload the page to see where it stands.", request.Status)
	case body.TermsHash != hex.EncodeToString(request.TermsHash):
		return body, p, protocol.Refuse(protocol.TermsChanged, "The terms on your screen are not this request's. Reload the page and read them again.")
	}
	return body, purpose{Kind: "approve", Person: by.ID, About: request.ID, TermsHash: request.TermsHash}, nil
}

func (c *Console) beginApproval(r *http.Request, by store.Person) (any, error) {
	_, p, err := c.readApproval(r, by)
	if err != nil {
		return nil, err
	}
	return c.askSignature(r.Context(), p)
}

func (c *Console) approve(r *http.Request, by store.Person) (any, error) {
	body, p, err := c.readApproval(r, by)
	if err != nil {
		return nil, err
	}
	signer, signed, err := c.checkSignature(r.Context(), p, body.reply)
	if err != nil {
		return nil, err
	}
	return struct{}{}, c.guardian.Approve(r.Context(), p.About, evidence.Person{ID: signer.ID, Name: signer.Name}, signed)
}

// deny takes no signature: saying no must be the easier answer.
func (c *Console) deny(r *http.Request, by store.Person) (any, error) {
	return struct{}{}, c.guardian.Deny(r.Context(), chi.URLParam(r, "id"), evidence.Person{ID: by.ID, Name: by.Name})
}
