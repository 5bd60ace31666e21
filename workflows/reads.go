package workflows

import (
	"net/url"
	"slices"

	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// A markedRead is a GET operation that has consts, at its path or at one of its aliases.
type markedRead struct {
	operation *Operation
	path      page.Template
}

// addPage notes a read that the file describes.
func (s *Site) addPage(path page.Template, query map[string]string) *page.Route {
	p := &page.Route{Path: path, Query: query}
	s.pages.Add(path, p)
	return p
}

// mistakable returns the GET operations that an application could do for a request without their
// consts. It may ignore a const, or have a default for it, so only the file can show that the
// request is something else: by a const that identifies, or by a page that accounts for it.
func (s *Site) mistakable(r *match.Reading) (found []*Operation) {
	var pages []*page.Route
	for read := range s.markedReads.Near(r) {
		o := read.operation
		if o.Request.RulesOut(r) {
			continue
		}
		if pages == nil {
			pages = s.pages.Find(r.Request)
		}
		shared := o.Request.FieldsIn(r)
		if !slices.ContainsFunc(pages, func(p *page.Route) bool { return read.yieldsTo(p, r, shared) }) {
			found = append(found, o)
		}
	}
	return found
}

// yieldsTo reports whether a page accounts for a request that has these fields of the operation.
func (read *markedRead) yieldsTo(p *page.Route, r *match.Reading, shared []string) bool {
	// A wider path, such as /{page}, says nothing of what the application does at this one.
	if _, ok := p.Path.Match(r.RawPath); !ok || p.Path.Compare(read.path) < 0 {
		return false
	}
	if len(shared) == 0 {
		return true
	}
	address, err := url.ParseRequestURI(r.RawPath + "?" + r.RawQuery)
	unlisted := func(name string) bool { _, listed := p.Query[name]; return !listed }
	return err == nil && p.Fits(address) && !slices.ContainsFunc(shared, unlisted)
}
