package console

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian/approval"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

var dispatchesTemplate = approval.ParsePage(files, "pages/dispatches.html")

func (c console) dispatchesPage(r *http.Request) (view approval.View, err error) {
	type uncertain struct {
		store.Dispatch
		Given *task // nil once the evidence is pruned
	}
	page := struct {
		Dispatches []uncertain
		Next       string
		Settled    bool
		NoteLimit  int
	}{Settled: r.URL.Query().Has("settled"), NoteLimit: limits.Explanation}
	dispatches, err := c.guardian.UncertainDispatches(r.Context())
	if err != nil {
		return view, err
	}
	after := r.URL.Query().Get("after")
	dispatches, more := cut(dispatches[slices.IndexFunc(dispatches, func(d store.Dispatch) bool { return d.ID == after })+1:], limits.ConsoleList)
	if more {
		page.Next = dispatches[len(dispatches)-1].ID
	}
	for _, d := range dispatches {
		given, _, err := c.findTask(r.Context(), d.SessionID, d.Task)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return view, err
		}
		page.Dispatches = append(page.Dispatches, uncertain{d, given})
	}
	return approval.View{Template: dispatchesTemplate, Title: "Uncertain dispatches", Data: page}, nil
}

// A settlement is what a person found in the application.
type settlement struct {
	Outcome protocol.Outcome `json:"outcome"`
	Note    string           `json:"note"`
}

func checkSettlement(_ *http.Request, _ store.Person, s settlement) error {
	switch {
	case s.Outcome != protocol.Succeeded && s.Outcome != protocol.Failed:
		return protocol.Refuse(protocol.BadRequest, "Say whether it went through or did not.")
	case strings.TrimSpace(s.Note) == "" || len(s.Note) > limits.Explanation:
		return protocol.Refuse(protocol.BadRequest, "Write how you know, in at most %d bytes. The note goes into the evidence.", limits.Explanation)
	}
	return nil
}

func (c console) settle(r *http.Request, s settlement, signed approval.Signature) (any, error) {
	return struct{}{}, c.guardian.Settle(r.Context(), chi.URLParam(r, "id"), s.Outcome, approval.Actor(signed.By), strings.TrimSpace(s.Note))
}
