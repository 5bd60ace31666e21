// Package console is what the people who run Halfspan see of its agents, and their means to stop
// them. It reads the store, and changes nothing but through the guardian.
package console

import (
	"embed"
	"errors"
	"net/http"
	"strconv"

	"halfspan/guardian"
	"halfspan/guardian/approval"
	"halfspan/guardian/protocol"
	"halfspan/store"
)

//go:embed pages
var files embed.FS

type console struct {
	guardian *guardian.Guardian
	store    *store.Store
}

// New returns the handler for the console's whole host. What stops agents takes only a signed-in
// person; what lets them do more takes a fresh signature.
func New(o approval.Options) (*approval.Console, error) {
	host, err := approval.New(o)
	if err != nil {
		return nil, err
	}
	c := console{o.Guardian, o.Store}
	for pattern, show := range map[string]func(*http.Request) (approval.View, error){
		"/sessions":                   c.sessionsPage,
		"/sessions/{id}":              c.sessionPage,
		"/sessions/{id}/records":      c.timelinePage,
		"/sessions/{id}/tasks/{task}": c.timelinePage,
		"/dispatches":                 c.dispatchesPage,
		"/agents":                     c.agentsPage,
		"/sites":                      c.sitesPage,
		"/sites/budgets":              c.budgetsPage,
		"/sites/workflows":            c.workflowsPage,
		"/sites/rehearsal":            c.rehearsalPage,
	} {
		host.Page(pattern, func(r *http.Request, _ store.Person) (approval.View, error) { return show(r) })
	}
	host.Action("/sessions/{id}/terminate", c.terminate)
	host.Action("/sites/stop", c.stopSite)
	approval.SignedAction(host, "/sites/resume", checkSite, c.resumeSite)
	approval.SignedAction(host, "/dispatches/{id}/settle", checkSettlement, c.settle)
	host.Action("/agents/{id}/revoke", c.revokeAgent)
	host.Action("/delegations/{id}/revoke", c.revokeDelegation)
	approval.SignedAction(host, "/agents/register", checkRegistration, c.registerAgent)
	approval.SignedAction(host, "/agents/{id}/rotate", nil, c.rotateAgent)
	return host, nil
}

// place reads a position in a session's evidence from the query.
func place(r *http.Request, name string, otherwise int64) (int64, error) {
	if !r.URL.Query().Has(name) {
		return otherwise, nil
	}
	seq, err := strconv.ParseInt(r.URL.Query().Get(name), 10, 64)
	if err != nil {
		return 0, protocol.Refuse(protocol.BadRequest, "In this address, %s must be a record's number.", name)
	}
	return seq, nil
}

// cut takes a page from rows that were read with one to spare, and says whether more follow.
func cut[Row any](rows []Row, size int) (page []Row, more bool) {
	return rows[:min(size, len(rows))], len(rows) > size
}

func missing(err error, what string) error {
	if errors.Is(err, store.ErrNotFound) {
		return protocol.Refuse(protocol.NotFound, "There is no such %s. It may have been pruned.", what)
	}
	return err
}
