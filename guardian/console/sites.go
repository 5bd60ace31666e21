package console

import (
	"cmp"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"halfspan/guardian"
	"halfspan/guardian/approval"
	"halfspan/guardian/protocol"
	"halfspan/store"
)

var (
	sitesTemplate     = approval.ParsePage(files, "pages/sites.html")
	budgetsTemplate   = approval.ParsePage(files, "pages/budgets.html")
	workflowsTemplate = approval.ParsePage(files, "pages/workflows.html")
	rehearsalTemplate = approval.ParsePage(files, "pages/rehearsal.html")
)

// A site is one site's section of a page, with what that page reads of it.
type site struct {
	protocol.Manifest
	Enforces bool
	Read     any
}

func (c console) bySite(page *template.Template, title string, read func(*guardian.Site) (any, error)) (approval.View, error) {
	var sites []site
	for _, s := range c.guardian.Sites() {
		found, err := read(s)
		if err != nil {
			return approval.View{}, err
		}
		sites = append(sites, site{s.Manifest(), s.File.Enforce, found})
	}
	slices.SortFunc(sites, func(a, b site) int { return cmp.Or(cmp.Compare(a.Site, b.Site), cmp.Compare(a.Origin, b.Origin)) })
	return approval.View{Template: page, Title: title, Data: sites}, nil
}

func (c console) sitesPage(*http.Request) (approval.View, error) {
	return c.bySite(sitesTemplate, "Sites", func(s *guardian.Site) (any, error) {
		stopped, err := s.Stopped()
		return struct{ Stopped bool }{stopped}, err
	})
}

type budgetUse struct{ guardian.BudgetUse }

// Title leaves out the period and the scope, which end a name that the site file did not choose.
func (b budgetUse) Title() string {
	return strings.ReplaceAll(strings.TrimSuffix(b.Name, ":"+b.Per.String()+":"+b.By), ":", " ")
}

func (c console) budgetsPage(r *http.Request) (approval.View, error) {
	return c.bySite(budgetsTemplate, "Budgets", func(s *guardian.Site) (any, error) {
		budgets, err := s.Budgets(r.Context())
		uses := make([]budgetUse, len(budgets))
		for i, budget := range budgets {
			uses[i] = budgetUse{budget}
		}
		return uses, err
	})
}

func (c console) workflowsPage(*http.Request) (approval.View, error) {
	return c.bySite(workflowsTemplate, "Published workflows", func(*guardian.Site) (any, error) { return nil, nil })
}

func (c console) rehearsalPage(*http.Request) (approval.View, error) {
	return c.bySite(rehearsalTemplate, "Would have been refused", func(s *guardian.Site) (any, error) {
		rehearsal, err := s.Rehearsal()
		slices.Reverse(rehearsal.Requests)
		return rehearsal.Requests, err
	})
}

type siteOrder struct {
	Origin string `json:"origin"`
}

func checkSite(_ *http.Request, _ store.Person, order siteOrder) error {
	if address, err := url.Parse(order.Origin); err != nil || address.Host == "" {
		return protocol.Refuse(protocol.BadRequest, "No site was named. Reload the page and try again.")
	}
	return nil
}

func (c console) stopSite(r *http.Request, by store.Person) (any, error) {
	order, err := approval.Decode[siteOrder](r)
	if err = cmp.Or(err, checkSite(r, by, order)); err != nil {
		return nil, err
	}
	return struct{}{}, c.guardian.StopSite(order.Origin, true, approval.Actor(by))
}

func (c console) resumeSite(r *http.Request, order siteOrder, signed approval.Signature) (any, error) {
	return struct{}{}, c.guardian.StopSite(order.Origin, false, approval.Actor(signed.By))
}
