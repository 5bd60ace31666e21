package approval

import (
	"context"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
)

var holdTemplate = ParsePage(files, "pages/hold.html")

// findHold returns nil if no hold in force fits.
func (c *Console) findHold(ctx context.Context, fits func(guardian.Hold) bool) (found *guardian.Hold, err error) {
	holds, err := c.guardian.Holds(ctx)
	if i := slices.IndexFunc(holds, fits); i >= 0 {
		found = &holds[i]
	}
	return found, err
}

func (c *Console) holdPage(r *http.Request, _ store.Person) (View, error) {
	hold, err := c.findHold(r.Context(), func(h guardian.Hold) bool { return h.ID == chi.URLParam(r, "id") })
	if err != nil {
		return View{}, err
	} else if hold == nil {
		return View{}, protocol.Refuse(protocol.NotFound, "There is no such hold. It may have been cleared.")
	}
	requests, err := c.guardian.WaitingApprovals(r.Context())
	requests = slices.DeleteFunc(requests, func(a guardian.ApprovalRequest) bool { return a.Terms.Pause == nil || a.Terms.Session != hold.Session })
	return View{holdTemplate, "A hold", struct {
		*guardian.Hold
		Waiting []guardian.ApprovalRequest
	}{hold, requests}}, err
}

func clearing(r *http.Request, by store.Person) purpose {
	return purpose{Kind: "clear hold", Person: by.ID, About: chi.URLParam(r, "id")}
}

func (c *Console) beginClearing(r *http.Request, by store.Person) (any, error) {
	return c.askSignature(r.Context(), clearing(r, by))
}

func (c *Console) clearHold(r *http.Request, by store.Person) (any, error) {
	answer, err := Decode[reply](r)
	if err != nil {
		return nil, err
	}
	p := clearing(r, by)
	signer, _, err := c.checkSignature(r.Context(), p, answer)
	if err != nil {
		return nil, err
	}
	return struct{}{}, c.guardian.ClearHold(r.Context(), p.About, evidence.Person{ID: signer.ID, Name: signer.Name})
}
