package protocol

import "net/http"

// A Code is the stable name of a kind of refusal.
type Code string

// The codes.
const (
	BadRequest        Code = "bad_request"
	NotFound          Code = "not_found"
	UnknownHost       Code = "unknown_host"
	CrossSite         Code = "cross_site"
	TooLarge          Code = "too_large"
	RateLimited       Code = "rate_limited"
	Unavailable       Code = "unavailable"
	UpstreamFailed    Code = "upstream_failed"
	InvalidToken      Code = "invalid_token"
	InvalidMarker     Code = "invalid_marker"
	SessionEnded      Code = "session_ended"
	Terminated        Code = "terminated"
	Paused            Code = "paused"
	UnknownWorkflow   Code = "unknown_workflow"
	InvalidInput      Code = "invalid_input"
	RuleFailed        Code = "rule_failed"
	BudgetExceeded    Code = "budget_exceeded"
	CompanyRefused    Code = "company_refused"
	SubjectUnknown    Code = "subject_unknown"
	RepeatedTask      Code = "repeated_task"
	UncertainDispatch Code = "uncertain_dispatch"
	NoOpenTask        Code = "no_open_task"
	WrongStep         Code = "wrong_step"
	StaleObservation  Code = "stale_observation"
	WrongPage         Code = "wrong_page"
	ControlUnusable   Code = "control_unusable"
	ArgumentsDiffer   Code = "arguments_differ"
	EffectsDiffer     Code = "effects_differ"
	ApprovalRequired  Code = "approval_required"
	ApprovalRefused   Code = "approval_denied"
	ApprovalLapsed    Code = "approval_expired"
	TermsChanged      Code = "terms_changed"
	LoginChanged      Code = "login_changed"
	Forbidden         Code = "forbidden"
	UnlistedWrite     Code = "unlisted_write"
	AmbiguousRequest  Code = "ambiguous_request"
	RequestMismatch   Code = "request_mismatch"
	PermitRequired    Code = "permit_required"
	PermitInvalid     Code = "permit_invalid"
	PermitExpired     Code = "permit_expired"
	AlreadyDispatched Code = "already_dispatched"
	Revoked           Code = "revoked"
	OutsideDelegation Code = "outside_delegation"
	OfferInvalid      Code = "offer_invalid"

	// Traffic rules raise these.
	TrafficDenied     Code = "traffic_denied"
	EnrollRequired    Code = "enroll_required"
	ChallengeRequired Code = "challenge_required"
	ChallengeFailed   Code = "challenge_failed"

	// Only a supervisor raises these.
	SignInFailed   Code = "sign_in_failed"
	BrowserFailed  Code = "browser_failed"
	NothingSent    Code = "nothing_sent"
	DispatchFailed Code = "dispatch_failed"
)

// refusals gives each code its next step, and its status where that is not 403.
var refusals = map[Code]Problem{
	BadRequest:        {Status: http.StatusBadRequest, Next: "Correct the call; " + GuidePath + " describes each one."},
	NotFound:          {Status: http.StatusNotFound, Next: "See " + GuidePath + " for the calls that exist."},
	UnknownHost:       {Status: http.StatusMisdirectedRequest, Next: "Use the site's public address."},
	CrossSite:         {Next: "Make this call from the agent's own client, not from a page."},
	TooLarge:          {Status: http.StatusRequestEntityTooLarge, Next: "Send less."},
	RateLimited:       {Status: http.StatusTooManyRequests, Next: "Wait, then try again."},
	Unavailable:       {Status: http.StatusServiceUnavailable, Next: "Try again shortly."},
	UpstreamFailed:    {Status: http.StatusBadGateway, Next: "Do not repeat a write before you know its outcome. A read may be tried again."},
	InvalidToken:      {Status: http.StatusUnauthorized, Next: "Open a session and send its token as a Bearer token."},
	InvalidMarker:     {Next: "Open a new session."},
	SessionEnded:      {Next: "Open a new session."},
	Terminated:        {Next: "Stop, and tell your user. Only the site's owner can lift this."},
	Paused:            {Next: "Give your user the approval link, await the decision, then propose the step again."},
	UnknownWorkflow:   {Next: "Choose one of the published workflows."},
	InvalidInput:      {Next: "Correct the inputs and start the task again."},
	RuleFailed:        {Next: "Change the inputs if your user agrees, or tell them that this is not allowed."},
	BudgetExceeded:    {Next: "Tell your user. The budget frees up as earlier spending ages."},
	CompanyRefused:    {Next: "Tell your user the cause. Start the task again once it is mended."},
	SubjectUnknown:    {Next: "Sign in within this session, then start the task again."},
	RepeatedTask:      {Next: "If your user wants it done a second time, start it with again set to true."},
	UncertainDispatch: {Next: "Do not retry. Tell your user; the earlier write must be settled first."},
	NoOpenTask:        {Next: "Start a task, if there is more to do."},
	WrongStep:         {Next: "Propose the task's steps in order."},
	StaleObservation:  {Next: "Observe the page again and propose with that observation."},
	WrongPage:         {Next: "Observe the page. If the step's page is gone, start the task over with again set to true."},
	ControlUnusable:   {Next: "Observe the page again. If it stays so, tell your user that the page has changed."},
	ArgumentsDiffer:   {Next: "Omit the arguments, or start a new task with other inputs."},
	EffectsDiffer:     {Next: "State exactly the step's declared effects."},
	ApprovalRequired:  {Next: "Give your user the approval link, await the decision, then propose again."},
	ApprovalRefused:   {Next: "Tell your user. Do not ask again unless they want you to."},
	ApprovalLapsed:    {Next: "Start the task again to ask for a new approval."},
	TermsChanged:      {Next: "Start the task again to ask for approval of the new terms."},
	LoginChanged:      {Next: "Start the task again."},
	Forbidden:         {Next: "Do not try another way: the site's owner keeps this from agents."},
	UnlistedWrite:     {Next: "Use one of the workflows in " + ManifestPath + "."},
	AmbiguousRequest:  {Next: "Send the request in its one plain form."},
	RequestMismatch:   {Next: "Nothing was sent. If the page made this request, tell your user that it does not match the task."},
	PermitRequired:    {Next: "Do this through its workflow; " + GuidePath + " says how."},
	PermitInvalid:     {Next: "Propose the step, submit the request for review, and send exactly that request."},
	PermitExpired:     {Next: "Propose the step again."},
	AlreadyDispatched: {Next: "Do not send it again. Read the dispatch's outcome from the session."},
	Revoked:           {Next: "Tell your user. A new credential or a new consent is needed."},
	OutsideDelegation: {Next: "Keep to the delegation, or ask your user to consent to a wider one."},
	TrafficDenied:     {Next: "If this is a mistake, tell the site's owner."},
	EnrollRequired:    {Next: "Become a supervised agent; " + GuidePath + " says how."},
	ChallengeRequired: {Next: "Open a page of this site in the same browser, and complete its check. An agent should tell its user."},
	ChallengeFailed:   {Next: "Open the page again, and complete its check."},
	OfferInvalid:      {Next: "Make the call again without the offer."},
}
