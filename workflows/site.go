// Package workflows loads and validates a site file, and answers questions about it: which
// operation a request is, whether inputs are in bounds, what steps a task has. It reads no file,
// environment or clock. Nothing that it returns may be changed, and all of it is safe for
// concurrent use.
package workflows

import (
	"net/url"

	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// A Site is a loaded site file.
type Site struct {
	Name     string
	Source   []byte
	Revision string   // the SHA-256 of Source, in hex
	Origin   *url.URL // scheme and host as a browser writes them: lower case, no default port
	Upstream *url.URL // scheme and host
	Console  *url.URL // the origin of the approval pages, or nil

	Routes []page.Route
	// Operations holds the guarded and the unguarded, by name.
	Operations map[string]*Operation
	Workflows  []*Workflow // in the file's order
	Login      Login

	Public       []page.Template
	Headers      []string // that pass beyond the ordinary ones
	OtherOrigins []string
	Alerts       string // a CSS selector
	Enforce      bool
	PreserveHost bool
	Limits       Limits
	Edge         *Edge
	SignedAgents []string // origins that publish Web Bot Auth keys
	UpstreamAuth *UpstreamAuth
	Traffic      *Traffic // nil without rules
	Review       *Review
	Notify       []Receiver
	API          *API // nil if the site takes no API agents
	// ReceiptsSecretEnv names the secret of signed receipts, if the site takes them.
	ReceiptsSecretEnv string

	workflows map[string]*Workflow
	routes    map[string]page.Route
	passing   match.HeaderSet
	// Each index finds its entries by path, at a cost that does not grow with the number of paths.
	operations, forEveryone, baselines match.Index[*Operation]
	forbidden                          match.Index[*ban]
	markedReads                        match.Index[*markedRead]
	// pages are all the reads that the file describes, by path and query.
	pages, public, webSockets match.Index[*page.Route]
}

// Workflow returns the named workflow, or nil.
func (s *Site) Workflow(name string) *Workflow { return s.workflows[name] }

// Route returns the named route.
func (s *Site) Route(name string) (page.Route, bool) {
	route, ok := s.routes[name]
	return route, ok
}

// Login says what carries a login, and how it begins and ends.
type Login struct {
	Cookies []string // names, in which * stands for any text
	Header  string
	Steps   []Step
	// UserOperation and UserField name the sign-in field that holds the user. See Identified.User.
	UserOperation, UserField string
}

// IsZero reports whether the site names no login.
func (l Login) IsZero() bool { return len(l.Cookies) == 0 && l.Header == "" }

// Limits are the bounds that a site may change. They always hold a value.
type Limits struct {
	Body         int64 // bytes of a request that must be judged
	SessionBurst int   // sessions that one address may open at once
}

// UpstreamAuth is how the application knows that a request came through Halfspan: a secret in a
// header, a client certificate, or both. File names are as the site file gives them.
type UpstreamAuth struct {
	Header, SecretEnv         string
	CertFile, KeyFile, CAFile string
}
