package approval

import (
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian"
	"halfspan/store"
)

var holdTemplate = ParsePage(files, "pages/hold.html")

func (c *Console) holdPage(r *http.Request, _ store.Person) (View, error) {
	hold, err := c.Guardian.Hold(r.Context(), chi.URLParam(r, "id"))
	if err != nil {
		return View{}, err
	}
	requests, err := c.Guardian.WaitingApprovals(r.Context())
	requests = slices.DeleteFunc(requests, func(a guardian.ApprovalRequest) bool { return a.Terms.Pause == nil || a.Terms.Session != hold.Session })
	return View{holdTemplate, "A hold", struct {
		guardian.Hold
		Waiting []guardian.ApprovalRequest
	}{hold, requests}}, err
}

func (c *Console) clearHold(r *http.Request, _ struct{}, signed Signature) (any, error) {
	return struct{}{}, c.Guardian.ClearHold(r.Context(), chi.URLParam(r, "id"), Actor(signed.By))
}
