// Package limits holds every bound on size, depth, rate and time, each with its reason.
// Whoever meets a bound refuses at once and names it. This file has the guardian's; the proxy's,
// the supervisor's and the site file's are beside it.
package limits

import "time"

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

// API agents.
const (
	// AgentName is a short label, in bytes: people read it when they consent.
	AgentName = 80
	// Listed is how many agents or delegations are read for one list.
	Listed = 10_000
	// ConsentWait is how long a consent link can be used.
	ConsentWait = 24 * time.Hour
	// DelegationLife is a delegation's length unless the agent asks for another, up to DelegationCeiling.
	// It is short, since the link in a consent_required decision sets no other bound.
	DelegationLife    = 24 * time.Hour
	DelegationCeiling = 366 * 24 * time.Hour
	// Scope is the most that a person can be asked to read, in bytes. It travels in a link.
	Scope = 4_000
	// Offer is how long a narrower offer stands.
	Offer = 5 * time.Minute
	// APIPermit covers one hop from the ruling to the request, by hand if need be.
	APIPermit = 30 * time.Second
	// CallsPerBurst, times a site's session burst, is how many calls one agent may make in SessionRefill.
	CallsPerBurst = 100
	// CallLife is how long the session of one call lasts: its approval, its grant or its read grant.
	CallLife = 2 * time.Hour
)

// Read grants, and the fields that API agents see.
const (
	// ReadGrantUses covers polling once every few seconds for the whole of ReadGrantLife.
	ReadGrantUses = 1_000
	// ReadGrantLife bounds how long a read goes on without the rules being asked again.
	ReadGrantLife = time.Hour
	// ReturnsPaths is more than the fields of the largest published API answers, nested ones included.
	ReturnsPaths = 5_000
	// ReturnsDepth is the deepest answer that is filtered. Answers nest deeper than requests do.
	ReturnsDepth = 2 * JSONDepth
)

// Model review.
const (
	// ModelAnswer is how long the model has unless the site file says otherwise.
	ModelAnswer = 20 * time.Second
	// ModelAnswerCeiling keeps the review of a held request within its local permit.
	ModelAnswerCeiling = LocalPermit - 5*time.Second
	// ModelTokens leaves a reasoning model room to think before its two short fields.
	ModelTokens = 4_096
	// ModelResponse bounds what is read from a provider, in bytes.
	ModelResponse = 1 << 20
	// ModelReason is a few sentences, in characters: a person reads it.
	ModelReason = 600
	// ModelPolicy is several pages, in bytes.
	ModelPolicy = 32 << 10
	// PromptValue is how much of one input or fact the model sees, in characters.
	PromptValue = 2_000
	// History is how many of a subject's latest events the model sees.
	History = 20
	// HistoryValue is how much of an earlier event's input it sees, in characters.
	HistoryValue = 100
	// HistoryLife is how long a quiet subject's history is kept.
	HistoryLife = 7 * 24 * time.Hour
	// ModelCallsPerSubject and ModelCallsPerSite bound the bill in each ModelCallWindow. A site file can change them.
	ModelCallsPerSubject = 300
	ModelCallsPerSite    = 5_000
	ModelCallWindow      = time.Hour
	// ListedHolds is more holds than a person works through at a sitting.
	ListedHolds = 200
	// TrialFile bounds a file of labelled proposals, in bytes. It holds over ten thousand, each a model call.
	TrialFile = 8 << 20
)

// Settling uncertain dispatches, and overseeing a site.
const (
	// ListedDispatches is how many uncertain dispatches are listed or reconciled at a time.
	ListedDispatches = 500
	// ListedBudgets is how many spenders one page shows.
	ListedBudgets = 500
	// Reconciliations is how many calls at once go to an application that may be recovering.
	Reconciliations = 4
	// ReconcileInterval is the longest wait between two questions about one dispatch.
	ReconcileInterval = 10 * time.Minute
	// Receipt holds a few reference numbers, in bytes.
	Receipt = 2_000
	// ReceiptSecret is the length of 24 random bytes in base64, the least that Standard Webhooks allows.
	ReceiptSecret = 32
)

// People, and their passkeys.
const (
	// InvitationLife lets an invitation that is sent in the evening be used the next day.
	InvitationLife = 24 * time.Hour
	// ChallengeLife is what WebAuthn recommends for a ceremony with user verification.
	ChallengeLife = 5 * time.Minute
	// ConsoleSession covers a working day. It shows terms, and approves nothing by itself.
	ConsoleSession = 8 * time.Hour
	// ConsoleSessionsPerPerson is more browsers than one person uses; the oldest gives way.
	ConsoleSessionsPerPerson = 20
	// ConsoleBody fits a passkey's answer with a chain of attestation certificates.
	ConsoleBody = 64 << 10
	// PersonName is a long full name, in characters.
	PersonName = 100
	// RecoveryReason is a paragraph, in characters.
	RecoveryReason = 1_000
)

// The console's pages.
const (
	// ConsoleList is how many sessions, tasks or dispatches one page lists: a few screens.
	ConsoleList = 25
	// ConsoleTimeline is how many commits' records one page shows. A task of 40 steps fits.
	ConsoleTimeline = 100
	// ConsentForm holds the largest scope in its signed and encoded form, with room to spare.
	ConsentForm = 4 * Scope
	// DelegationsShown is how many of one agent's the console lists. The others are found by subject.
	DelegationsShown = 50
)

// Notifications.
const (
	// Receivers is how many one site may have. Each event writes a row for each.
	Receivers = 20
	// NotifyAnswer is how long a receiver has, as Standard Webhooks advises.
	NotifyAnswer = 15 * time.Second
	// NotifyLease outlasts a try and its record. A dead guardian's messages wait this long.
	NotifyLease = 2 * NotifyAnswer
	// NotifyAtOnce is how many requests one guardian has open to one receiver.
	NotifyAtOnce = 4
	// NotifyFirstRetry doubles with each try, up to NotifyLastRetry.
	NotifyFirstRetry = 2 * time.Second
	NotifyLastRetry  = 5 * time.Minute
	// NotifyFor outlasts a receiver that is down over a weekend.
	NotifyFor = 72 * time.Hour
	// WebhookSecret is the shortest that Standard Webhooks allows, in bytes.
	WebhookSecret = 24
)

// Key rotation.
const (
	// KeyHolderSilence is how long a guardian goes unheard before a rotation takes it for stopped.
	KeyHolderSilence = 30 * time.Second
	// KeyPickup is how long a rotation waits for guardians to read the changed file.
	KeyPickup = 5 * Poll
)

// Evidence.
const (
	// Checkpointing is how long a record can wait for a signature.
	Checkpointing = time.Minute
	// HeadsPerCheckpoint keeps a checkpoint's line near 120 KiB. More sessions take more checkpoints.
	HeadsPerCheckpoint = 1000
	// CheckpointsPerRead bounds what an export holds in memory.
	CheckpointsPerRead = 32
	// EvidenceLine is many times the largest record that a request can cause.
	EvidenceLine = 16 << 20
	// EvidenceKeys allows a rotation every week for decades.
	EvidenceKeys = 4096
	// VerifyGCPercent keeps a verifier's memory near what its table of sessions needs.
	VerifyGCPercent = 40
	// KeepLeast outlasts every session, approval and repeat window.
	KeepLeast = 24 * time.Hour
	// KeepMostDays is a century, which a time.Duration can still hold.
	KeepMostDays = 36500
	// Keep is how long a session and its evidence stay by default: a year, and time for its audit.
	Keep = 400 * 24 * time.Hour
	// KeepIdle is for sessions that never had a task, which anyone can open.
	KeepIdle = 7 * 24 * time.Hour
	// ProgressEvery is how often a terminal's progress line is redrawn.
	ProgressEvery = 200 * time.Millisecond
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

// The private PostgreSQL.
const (
	// DatabaseStart allows for crash recovery on a slow disk.
	DatabaseStart = 2 * time.Minute
	// DatabaseStop is how long each way of stopping it gets before a harder one is tried.
	DatabaseStop = 10 * time.Second
	// DatabaseReadyPoll is small beside a start, which every command without DATABASE_URL waits for.
	DatabaseReadyPoll = 5 * time.Millisecond
	// DatabaseTakeoverPoll is how long it may stay down after the process that ran it has left.
	DatabaseTakeoverPoll = 100 * time.Millisecond
	// DatabaseRetry keeps one that cannot start from taking a core.
	DatabaseRetry = time.Second
	// DatabaseFlushes is how many files of a new cluster are flushed at once, each on a thread.
	DatabaseFlushes = 64
)

// Background work over many sessions.
const (
	// SweptSessions is how many sessions one statement of a sweep looks at, so that it holds up
	// other checkpoints for a fraction of a second.
	SweptSessions = 20_000
	// SignerLapse is when a guardian that has not signed counts as gone. A round and the wait for the next fit in it.
	SignerLapse = Chore + Checkpointing
	// CommitInDoubt is how long after a record is made its commit may still land.
	CommitInDoubt = 2 * Database
)

// Operating a deployment.
const (
	// PasskeysPerPerson is more devices and security keys than one person keeps.
	PasskeysPerPerson = 10
	// SessionsPrinted is the most that one run of sessions list prints; --after goes on from there.
	SessionsPrinted = 10_000
	// LogBurst lines of one kind are logged at once, and then one in each LogRefill: some 20 MB a day.
	LogBurst  = 100
	LogRefill = time.Second
	// Scrapes is how many may read the metrics at once: a pair of Prometheus servers, and a person.
	Scrapes = 4
	// Scrape is how long one may take to read them, several times Prometheus's own timeout.
	Scrape = time.Minute
)
