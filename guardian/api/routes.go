package api

import (
	"net/http"

	"halfspan/guardian/company"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
)

// A route is one call. The router and the OpenAPI file are both made from these.
type route struct {
	method, path, name, summary string
	// message and answer are values of the bodies' types. A string answer is Markdown.
	message, answer any
	open            bool // needs no token
	handle          func(*call) error
}

type publicKeys struct {
	Keys []permit.PublicKey `json:"keys"`
}

func (a *API) routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		{get, protocol.ManifestPath, "manifest", "List the routes, controls and published workflows.", nil, protocol.Manifest{}, true, manifest},
		{get, protocol.GuidePath, "guide", "Read how to do a task on this site with only curl.", nil, "", true, guide},
		{get, protocol.OpenAPIPath, "describe", "Read this description.", nil, map[string]any{}, true, a.describe},
		{get, protocol.KeysPath, "keys", "List the Ed25519 keys that sign calls to the application.", nil, publicKeys{}, true, a.keys},
		{post, protocol.SessionsPath, "openSession", "Open a session. The marker comes as a cookie.", struct{}{}, protocol.Opened{}, true, open},
		{get, protocol.SessionPath, "readSession", "Read the session's record, waiting for a decision or an outcome if asked.", nil, protocol.State{}, false, a.state},
		{http.MethodDelete, protocol.SessionPath, "closeSession", "End the session. Its login stays supervised.", nil, protocol.State{}, false, closeSession},
		{post, protocol.TasksPath, "startTask", "Assign a task in place of the open one. Send the site's login with it.", protocol.Assignment{}, protocol.State{}, false, startTask},
		{post, protocol.ProposalPath, "propose", "Ask for a local permit for the task's next step.", protocol.Proposal{}, protocol.Decision{}, false, propose},
		{post, protocol.RequestsPath, "review", "Submit a request's exact bytes for a network permit.", protocol.HeldRequest{}, protocol.Clearance{}, false, review},
		{post, protocol.DecisionsPath, "decide", "For an API agent, with its credential as a Bearer token: ask for a ruling on one call.", protocol.Call{}, protocol.Ruling{}, true, decideCall},
		{post, protocol.DelegationsPath, "askConsent", "For an API agent, likewise: get the link at which a person consents to a scope.", protocol.Scope{}, protocol.Ruling{}, true, askConsent},
		{post, protocol.ReceiptsPath, "receipt", "For the application: settle a dispatch, signed as Standard Webhooks.", company.Receipt{}, struct{}{}, true, receipt},
		{post, protocol.ResultsPath, "report", "Report the last step, and read the record once no dispatch is in flight.", protocol.StepResult{}, protocol.State{}, false, report},
	}
}
