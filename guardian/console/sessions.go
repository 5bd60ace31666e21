package console

import (
	"math"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian/approval"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

var (
	sessionsTemplate = approval.ParsePage(files, "pages/sessions.html")
	sessionTemplate  = approval.ParsePage(files, "pages/session.html")

	statuses = []protocol.SessionStatus{protocol.SessionLive, protocol.SessionClosed, protocol.SessionExpired, protocol.SessionTerminated}
)

func (c console) sessionsPage(r *http.Request) (approval.View, error) {
	query := r.URL.Query()
	page := struct {
		store.SessionSearch
		Statuses []protocol.SessionStatus
		Sessions []store.SessionSummary
		Next     string
	}{Statuses: statuses}
	page.SessionSearch = store.SessionSearch{Text: query.Get("q"), Status: query.Get("status"), After: query.Get("after"), Limit: limits.ConsoleList + 1}
	sessions, err := c.store.Sessions(r.Context(), page.SessionSearch)
	var more bool
	if page.Sessions, more = cut(sessions, limits.ConsoleList); more {
		page.Next = page.Sessions[len(page.Sessions)-1].ID
	}
	return approval.View{Template: sessionsTemplate, Title: "Sessions", Data: page}, err
}

func (c console) sessionPage(r *http.Request) (view approval.View, err error) {
	var page struct {
		store.SessionSummary
		Tasks []task
		Next  int64
	}
	if page.SessionSummary, err = c.store.Session(r.Context(), chi.URLParam(r, "id")); err != nil {
		return view, missing(err, "session")
	}
	before, err := place(r, "before", math.MaxInt64)
	if err != nil {
		return view, err
	}
	passages, err := c.store.TaskPassages(r.Context(), page.ID, before, limits.ConsoleList+1)
	if err != nil {
		return view, err
	}
	passages, more := cut(passages, limits.ConsoleList)
	if more {
		page.Next = passages[len(passages)-1].Seq
	}
	slices.Reverse(passages)
	page.Tasks, err = c.tasksBegunIn(r.Context(), passages...)
	slices.Reverse(page.Tasks)
	return approval.View{Template: sessionTemplate, Title: "A session", Data: page}, err
}

func (c console) terminate(r *http.Request, by store.Person) (any, error) {
	return struct{}{}, c.guardian.Terminate(chi.URLParam(r, "id"), "Terminated in the console by "+by.Name+".", approval.Actor(by))
}
