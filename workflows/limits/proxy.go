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

// Web Bot Auth.
const (
	// Signatures bounds the work of one request; an agent and its relays add one each.
	Signatures = 4
	// SignedComponents is several times what agents cover.
	SignedComponents = 32
	// SignatureSkew is how far ahead of ours a signer's clock may be.
	SignatureSkew = time.Minute
	// KeyDirectory holds dozens of RSA keys, in bytes.
	KeyDirectory = 64 << 10
	// KeyFetch is how long a signed request may wait for its agent's keys.
	KeyFetch = 2 * time.Second
	// KeyRefetch is the least time between fetches, so that invented key ids cannot cause a flood.
	KeyRefetch = 10 * time.Second
	// KeyLife is how long keys are used before they are fetched again.
	KeyLife = time.Hour
)

// Traffic rules and their challenge.
const (
	// TrafficRules is far more than an owner can review by eye.
	TrafficRules = 200
	// TrafficEntries bounds the ranges and User-Agent texts of all rules, since a request may be compared with each.
	TrafficEntries = 10_000
	// ClearanceLife is how long a passed challenge is remembered: a visit, and little use to a thief.
	ClearanceLife = 30 * time.Minute
	// ChallengeToken is the longest token that Turnstile issues.
	ChallengeToken = 2048
	// ChallengeReturn is the longest address that a visitor is led back to, as common servers take no more.
	ChallengeReturn = 8 << 10
	// ChallengeForm holds a token and a return address with every byte escaped.
	ChallengeForm = 32 << 10
	// ChallengeAnswer is many times the provider's few hundred bytes.
	ChallengeAnswer = 16 << 10
	// ChallengeVerify is how long a visitor waits for the provider.
	ChallengeVerify = 5 * time.Second
	// ChallengeBurst is how many verify calls one address may cause at once; an office shares one.
	// It refills in SessionRefill.
	ChallengeBurst = 30
)

// The server.
const (
	// DrainStreams is how long a shutdown waits for reads, uploads and streams, which may never end.
	DrainStreams = 5 * time.Second
	// DrainPoll is how often a shutdown looks for unanswered writes. It lets a last answer leave, too.
	DrainPoll = 50 * time.Millisecond
	// FilePoll is how often site files and certificates are compared with what was loaded.
	FilePoll = 250 * time.Millisecond
	// FileSettle is how long changed files must stay the same before they count as whole.
	FileSettle = time.Second
	// GCPercent spares most collections of a small heap, and keeps its growth under 20 MiB.
	GCPercent = 300
)

// The Go client and middleware.
const (
	// KeptGrants is how many read grants a Go client remembers. Past it, a read only costs a new decision.
	KeptGrants = 1024
	// OwnCallSkew is how far, in seconds, the time on a company check may be from the middleware's own,
	// as Standard Webhooks advises.
	OwnCallSkew = 300
)
