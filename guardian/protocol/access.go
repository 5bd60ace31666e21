package protocol

import (
	"context"
	"net/http"
	"time"
)

// API access.
const (
	DecisionsPath   = Prefix + "v1/decisions"
	DelegationsPath = Prefix + "v1/delegations"
	// ConsentPath is the page on which a signed-in person delegates to an agent, or revokes that.
	ConsentPath = Prefix + "consent"

	// AgentPrefix starts every agent's credential, which it sends as a Bearer token.
	AgentPrefix = "hsa1."
	// SubjectHeader and AgentHeader tell the application for whom, and by whom, an API call is made.
	SubjectHeader = "Halfspan-Subject"
	AgentHeader   = "Halfspan-Agent"
	// WithheldHeader says why an API agent was given no body.
	WithheldHeader = "Halfspan-Withheld"
)

// An Operation is one that API agents may call.
type Operation struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Method      string   `json:"method"`
	Path        string   `json:"path"`
	Inputs      []Input  `json:"inputs"`
	Effects     []string `json:"effects,omitempty"`
	Approval    bool     `json:"approval,omitempty"`
}

// A Call asks to make one request: by Operation and Inputs, or as the exact Request.
type Call struct {
	Delegation string   `json:"delegation,omitempty"`
	Operation  string   `json:"operation,omitempty"`
	Inputs     Inputs   `json:"inputs,omitempty"`
	Request    *Request `json:"request,omitempty"`
	// Goal is shown to an approver as the agent's own words.
	Goal string `json:"goal,omitempty"`
	// Again confirms that repeating a recent write is meant.
	Again bool `json:"again,omitempty"`
	// Offer accepts a narrower offer that was made for this same call.
	Offer string `json:"offer,omitempty"`
	// Pending takes up the same call where an earlier ruling left it waiting for approval, and
	// WaitSeconds is how long to wait for that.
	Pending     string `json:"pending,omitempty"`
	WaitSeconds int    `json:"wait_seconds,omitempty"`
}

// A Request is one to the site, byte for byte.
type Request struct {
	Method  string              `json:"method"`
	URL     string              `json:"url"`
	Headers map[string][]string `json:"headers,omitempty"`
	// Text is the body if that is UTF-8. Body is any other, in base64.
	Text string `json:"text,omitempty"`
	Body []byte `json:"body,omitempty"`
}

// The verdicts on a Call besides Allow, in the order in which they are considered.
const (
	NeedsAuthentication Verdict = "authentication_required"
	NeedsConsent        Verdict = "consent_required"
	NeedsInput          Verdict = "input_required"
	NarrowerOffered     Verdict = "narrower_offered"
	Deny                Verdict = "deny"
	NeedsApproval       Verdict = "approval_required"
)

// A Ruling answers a Call. It executes nothing.
type Ruling struct {
	Decision Verdict `json:"decision"`
	Code     Code    `json:"code,omitempty"` // with Deny
	Detail   string  `json:"detail,omitempty"`
	Next     Next    `json:"next"`
}

// Next is what to do about a Ruling. Action says which of the other fields are set.
type Next struct {
	// Action is authenticate, get_consent, give_inputs, accept_offer, stop, await_approval or send.
	Action string `json:"action"`
	// URL is for the agent's user to open: a consent page, or an approval.
	URL string `json:"url,omitempty"`
	// Delegation is the id that the consent at URL will have.
	Delegation string   `json:"delegation,omitempty"`
	Fields     []string `json:"fields,omitempty"`
	// Offer and Inputs are a smaller request: Inputs are only those that differ.
	Offer   string `json:"offer,omitempty"`
	Inputs  Inputs `json:"inputs,omitempty"`
	Pending string `json:"pending,omitempty"`

	// Permit goes in PermitHeader on Request, at most Uses times.
	Permit  string   `json:"permit,omitempty"`
	Request *Request `json:"request,omitempty"`
	Uses    int      `json:"uses,omitempty"`
	// Token reads the call's record or withdraws the call, as a session's token does, and can do nothing else.
	Token     string    `json:"token,omitempty"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// A Scope is what a delegation lets an agent do.
type Scope struct {
	Operations []string `json:"operations"`
	// Bounds narrow the inputs of these names, in every operation that has them.
	Bounds map[string]Bound `json:"bounds,omitempty"`
	Budget *Allowance       `json:"budget,omitempty"`
	// Until is the delegation's end. Default: a day on.
	Until time.Time `json:"until,omitzero"`
}

// A Bound is the greatest number, or the only values, that an input may have.
type Bound struct {
	Max   string   `json:"max,omitempty"`
	OneOf []string `json:"one_of,omitempty"`
}

// An Allowance bounds the sum of one input over a delegation's whole life.
type Allowance struct {
	Sum string `json:"sum"`
	Max string `json:"max"`
}

// An Agent is an API agent at one site.
type Agent struct{ session Session }

// Agent returns the agent with this credential, which may be empty.
func (c *Client) Agent(credential string) *Agent {
	return &Agent{Session{Opened: Opened{Token: credential}, client: c}}
}

// Decide asks for a ruling. Every decision, Deny included, is a Ruling and not an error.
func (a *Agent) Decide(ctx context.Context, call Call) (Ruling, error) {
	return callAs[Ruling](ctx, &a.session, http.MethodPost, DecisionsPath, http.Header{}, call)
}

// AskConsent returns a ruling with the link at which a person can delegate scope to the agent.
func (a *Agent) AskConsent(ctx context.Context, scope Scope) (Ruling, error) {
	return callAs[Ruling](ctx, &a.session, http.MethodPost, DelegationsPath, http.Header{}, scope)
}

// Record returns the session whose State is the record of the call that a ruling's Token is for.
func (c *Client) Record(token string) *Session {
	return &Session{Opened: Opened{Token: token}, client: c}
}
