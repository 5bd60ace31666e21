// Package limits holds every bound on size, depth, rate and time, each with its reason.
// Whoever meets a bound refuses at once and names it.
package limits

import "time"

// Requests that Halfspan must read whole before it can judge them.
const (
	// Body fits a form with a 20 MB attachment. A site file can change it up to BodyCeiling.
	Body = 24 << 20
	// BodyCeiling bounds what a site file may ask for, since a judged body is held in memory.
	BodyCeiling = 256 << 20
	// BodiesInMemory bounds the judged bodies of all requests together.
	BodiesInMemory = 512 << 20
	// JSONDepth is several times the nesting of real API payloads.
	JSONDepth = 32
	// Fields bounds the pairs, parts or JSON values of one request. Large admin forms reach hundreds.
	Fields = 10_000
	// HeaderBytes leaves room for the large cookies of single sign-on.
	HeaderBytes = 64 << 10
	// Message bounds a protocol call other than request review, which also carries a body.
	Message = 2 << 20
	// Answer bounds what a client reads from a guardian: a manifest with thousands of workflows.
	Answer = 32 << 20
)

// What an agent may write into the record.
const (
	// Goal is a paragraph in bytes: a person reads it on the approval page.
	Goal = 2_000
	// Explanation is a few sentences in bytes, and is kept with every proposal.
	Explanation = 1_000
	// ClientID fits a UUID with a prefix.
	ClientID = 64
)

// How long each authority lasts, by the database's clock.
const (
	// SessionLife outlasts many approval waits, and ends within a working day.
	SessionLife = 8 * time.Hour
	// ObservationAge allows for a slow link, and not for a page that was left alone.
	ObservationAge = 30 * time.Second
	// LocalPermit covers one action and the request that it causes.
	LocalPermit = 30 * time.Second
	// NetworkPermit covers one hop from the held request to the proxy.
	NetworkPermit = 10 * time.Second
	// ApprovalWait gives a person time to find the link and their passkey.
	ApprovalWait = 15 * time.Minute
	// Grant covers one run of a workflow after its approval.
	Grant = 5 * time.Minute
	// RepeatWindow is how long the same task counts as an accidental repeat.
	RepeatWindow = 10 * time.Minute
	// Dispatch is how long the application has to answer a permitted write.
	Dispatch = 60 * time.Second
	// DispatchOverdue is when a dispatch with no outcome means that its guardian died.
	DispatchOverdue = Dispatch + 15*time.Second
	// CompanyCheck leaves most of a local permit's life for the request itself.
	CompanyCheck = 5 * time.Second
	// Wait is the longest single wait for a decision, below common proxy timeouts.
	Wait = 50 * time.Second
)

// The database.
const (
	// Database is how long a commit or a connection may take before the write is refused.
	Database = 5 * time.Second
	// ClockDrift is how far a guardian's reckoning of the database's clock may be off in a commit.
	ClockDrift = time.Second
	// QueuedChanges is about a second of work. Past it a caller is better served by a refusal.
	QueuedChanges = 16_384
	// ChangesPerCommit keeps locks short; larger commits gain nothing more.
	ChangesPerCommit = 512
	// CommitAttempts is ample, since every attempt after the first holds its locks.
	CommitAttempts = 12
	// CachedDocuments keeps the active sessions and budgets in a few tens of megabytes.
	CachedDocuments = 20_000
	// CachedDocumentBytes is several times a usual session. A larger one is read when needed.
	CachedDocumentBytes = 16 << 10
	// Poll is how long a guardian can lag another when a notification is lost.
	Poll = time.Second
	// Chore is how long background work may take, such as loading a million bindings.
	Chore = time.Minute
	// Pruning is how often what has expired is deleted.
	Pruning = 10 * time.Minute
)

// What one client can make the guardian keep.
const (
	// SessionBurst is how many sessions one address may open at once, as a fleet behind one
	// gateway does. A site file can change it.
	SessionBurst = 300
	// SessionRefill is how long a spent burst takes to come back.
	SessionRefill = 5 * time.Minute
	// TrackedAddresses bounds the memory of the session limiter.
	TrackedAddresses = 100_000
	// RecordsPerSession allows for thousands of tasks. Past it the session must be opened anew.
	RecordsPerSession = 100_000
	// ProposalsPerTask allows the longest workflow to be tried several times over.
	ProposalsPerTask = 2_000
	// RefusalsPerSession ends a session that keeps trying what is not allowed.
	RefusalsPerSession = 2_000
	// RememberedAnswers is how many of a session's latest proposals can be repeated by their id.
	// An older one is refused for its stale observation.
	RememberedAnswers = 16
	// ApprovalsPerSubject bounds the requests in ApprovalWait that nobody approved, so that an
	// agent cannot wear a person down.
	ApprovalsPerSubject = 20
	// ApprovalsPerAddress is the same for all the agents behind one address.
	ApprovalsPerAddress = 100
	// ListedApprovals is more waiting requests than a person can work through before they expire.
	ListedApprovals = 200
	// LoginCredentials bounds the login cookies of one request; applications use up to three.
	LoginCredentials = 16
	// RetiredCredentials covers the requests still in flight while a login cookie rotates.
	RetiredCredentials = 16
	// BindingsPerSession allows a cookie that rotates on every page for a working day.
	BindingsPerSession = 5_000
	// LoginsPerBurst, times a site's session burst, is how many new logins one address may bind in
	// LoginWindow. Rotations do not count.
	LoginsPerBurst = 100
	LoginWindow    = 24 * time.Hour
	// CompanyAnswer bounds a company check's subject and facts, in bytes.
	CompanyAnswer = 64 << 10
	// Subject fits an e-mail address or a long identifier, in bytes.
	Subject = 320
	// BudgetBuckets is how finely a budget's window rolls: spending is forgotten at most one
	// bucket late, and never early.
	BudgetBuckets = 96
	// Baselines is how many served records a session remembers for unchanged fields.
	Baselines = 8
	// JudgedAnswer is how much of an application's answer is read for a success rule or a baseline.
	JudgedAnswer = 16 << 20
)

// The proxy.
const (
	// SmallBody is a judged body that is not counted against BodiesInMemory, so that large ones cannot shut it out.
	SmallBody = 64 << 10
	// RehearsedRequests is how many kinds of request are listed for a site that does not enforce.
	RehearsedRequests = 200
	// HeadSearch is how far into a page its <head> tag is looked for, past banners and comments.
	HeadSearch = 64 << 10
	// ZstdWindow is the most that browsers accept.
	ZstdWindow = 8 << 20
	// ReadHeader is how long a client may take to send a request's headers.
	ReadHeader = 10 * time.Second
	// Stall is how long a client may go without sending or taking a byte of a body.
	Stall = 60 * time.Second
	// ReadJudgedBody is how long a body that is held in memory may take in all.
	ReadJudgedBody = 2 * time.Minute
	// IdleClient is how long a client's unused connection is kept, longer than balancers keep theirs.
	IdleClient = 11 * time.Minute
	// Drain lets a dispatch that has just begun reach its outcome during a shutdown.
	Drain = Dispatch + Database
	// Dial is how long the application may take to accept a connection.
	Dial = 10 * time.Second
	// ResponseHead is far more than the headers of any application's answer.
	ResponseHead = 1 << 20
	// IdleUpstreams is how many connections to the application are kept for reuse.
	IdleUpstreams = 512
	// IdleUpstream is how long one of them is kept, less than the 5 s of Apache and Node.
	IdleUpstream = 4 * time.Second
	// IdleDispatch is the same for a dispatch, where a connection that died unseen would turn a
	// plain failure into an uncertain one.
	IdleDispatch = 100 * time.Millisecond
)
