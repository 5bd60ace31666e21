package approval

import (
	"bytes"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

var (
	waitingTemplate = ParsePage(files, "pages/waiting.html")
	requestTemplate = ParsePage(files, "pages/request.html")
)

type approvalOrder struct {
	// TermsHash is that of the terms on the person's screen, in hex.
	TermsHash string `json:"termsHash"`
}

// termsHash is nil for what is not hex, which matches no request.
func (o approvalOrder) termsHash() []byte {
	hash, err := hex.DecodeString(o.TermsHash)
	if err != nil {
		return nil
	}
	return hash
}

func (c *Console) waitingPage(r *http.Request, _ store.Person) (View, error) {
	requests, err := c.Guardian.WaitingApprovals(r.Context())
	if err != nil {
		return View{}, err
	}
	holds, err := c.Guardian.Holds(r.Context())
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
	request, err := c.Guardian.ApprovalRequest(r.Context(), chi.URLParam(r, "id"))
	var hold *guardian.Hold // A pause's hold outlasts a request that is denied, expires or is withdrawn.
	if err == nil && request.Terms.Pause != nil && request.Status != protocol.ApprovalPending {
		var holds []guardian.Hold
		holds, err = c.Guardian.Holds(r.Context())
		if i := slices.IndexFunc(holds, func(h guardian.Hold) bool { return h.Session == request.Terms.Session }); i >= 0 {
			hold = &holds[i]
		}
	}
	return View{requestTemplate, "An agent's request", struct {
		guardian.ApprovalRequest
		Grant time.Duration
		Hold  *guardian.Hold
	}{request, limits.Grant, hold}}, err
}

func (c *Console) checkApproval(r *http.Request, _ store.Person, order approvalOrder) error {
	request, err := c.Guardian.ApprovalRequest(r.Context(), chi.URLParam(r, "id"))
	switch {
	case err != nil:
		return err
	case request.Status != protocol.ApprovalPending:
		return protocol.Refuse(protocol.ApprovalLapsed, "This request is already %s. Reload the page to see where it stands.", request.Status)
	case !bytes.Equal(order.termsHash(), request.TermsHash):
		return protocol.Refuse(protocol.TermsChanged, "The terms on your screen are not this request's. Reload the page and read them again.")
	}
	return nil
}

func (c *Console) approve(r *http.Request, _ approvalOrder, signed Signature) (any, error) {
	return struct{}{}, c.Guardian.Approve(r.Context(), chi.URLParam(r, "id"), Actor(signed.By), signed.Assertion)
}

// deny takes no signature: saying no must be the easier answer.
func (c *Console) deny(r *http.Request, by store.Person) (any, error) {
	return struct{}{}, c.Guardian.Deny(r.Context(), chi.URLParam(r, "id"), Actor(by))
}
