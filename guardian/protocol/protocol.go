// Package protocol is the wire format between a supervised client and the guardian, with a Go
// client for it. It decides nothing and holds no key.
package protocol

// Paths on the site's own origin.
const (
	Prefix        = "/.halfspan/"
	ManifestPath  = Prefix + "agent.json"
	GuidePath     = Prefix + "agent.md"
	OpenAPIPath   = Prefix + "openapi.json"
	ReadyPath     = Prefix + "ready"
	LeavePath     = Prefix + "leave"
	ChallengePath = Prefix + "challenge"
	KeysPath      = Prefix + "v1/keys"
	SessionsPath  = Prefix + "v1/sessions"
	SessionPath   = Prefix + "v1/session"
	TasksPath     = Prefix + "v1/tasks"
	ProposalPath  = Prefix + "v1/proposals"
	RequestsPath  = Prefix + "v1/requests"
	ReceiptsPath  = Prefix + "v1/receipts"
	ResultsPath   = Prefix + "v1/results"
)

// Headers and cookies.
const (
	// PermitHeader carries a network permit to the proxy.
	PermitHeader = "Halfspan-Permit"
	// DispatchHeader gives the application an id to deduplicate by.
	DispatchHeader = "Halfspan-Dispatch"
	// LoginHeader carries the value of a site's login header on protocol calls, whose own
	// Authorization header is taken.
	LoginHeader = "Halfspan-Login"
	// RefusalHeader holds the Code on every refusal, and never comes from the application.
	RefusalHeader = "Halfspan-Refusal"
	// CauseHeader holds the refusal's Detail, query-escaped, for clients that see only headers.
	CauseHeader = "Halfspan-Cause"
	// TokenPrefix starts every session token.
	TokenPrefix = "hst1."
	// MarkerCookie marks a browser as supervised. It authorizes nothing.
	MarkerCookie = "halfspan_session"
	// ClearanceCookie remembers a passed challenge. It authorizes nothing.
	ClearanceCookie = "halfspan_clearance"
)
