package limits

import "time"

// What one supervisor takes on.
const (
	// Sessions keeps its tabs within about two gigabytes, and its waits below ToolCalls.
	Sessions = 64
	// ToolCalls is how many calls run at once: the most that the MCP library allows.
	ToolCalls = 100
	// ToolMessage fits a file of the size of Body in base64, twice over.
	ToolMessage = 64 << 20
	// MessageEnd is the bytes kept of each end of a longer message, to find the id to refuse it by.
	MessageEnd = 512
	// TokenFile fits any bearer token, in bytes.
	TokenFile = 8 << 10
	// StepsPerCall fits a workflow that repeats over a long list.
	StepsPerCall = 1_000
	// SecretsFile fits thousands of sites, in bytes.
	SecretsFile = 1 << 20
	// CookieSecret is the length from which a cookie's value is redacted. Shorter ones are
	// settings, such as a language, whose words belong to the page.
	CookieSecret = 12
	// WordSecret is the length below which a secret is redacted only as a whole word.
	WordSecret = 4
)

// How long the supervisor waits.
const (
	// Glance is the wait for what may rightly never come: an optional control, or a route at
	// the landing page. It covers a client-side render, and ends early on a page at rest.
	Glance = 750 * time.Millisecond
	// Idle is the pause in calls after which a spare tab is made: longer than a script's, and
	// shorter than a model's.
	Idle = 100 * time.Millisecond
	// SendWait is how long a page has to send what a step declares. It outlasts a debounce.
	SendWait = 4 * time.Second
	// FreshPage is how long an untouched page, or a manifest, is used without loading it again.
	FreshPage = 10 * time.Second
	// SessionOpen bounds the first calls to a site, which do little work.
	SessionOpen = 15 * time.Second
	// GuardianAnswer outlasts the slowest call: a report that waits for a dispatch.
	GuardianAnswer = DispatchOverdue + 5*time.Second
	// Retries, with RetryPause between them, ride out a guardian's restart.
	Retries = 6
	// RetryPause is short enough that a guardian that is gone is reported within seconds.
	RetryPause = 500 * time.Millisecond
	// Parting bounds the last calls to a guardian once the caller has left.
	Parting = 2 * time.Second
	// DecisionDefault ends a wait before clients cut a call, at a minute.
	DecisionDefault = 45 * time.Second
	// Progress is how often a long wait shows that it is alive.
	Progress = 10 * time.Second
	// CallAdmission is how long the next message waits for a call to take its place in line.
	// Only a call that is rejected unread takes it all.
	CallAdmission = time.Second
)

// A supervisor's use of a site's API.
const (
	// ConsentLinks is how many of an operation's latest consent links are remembered, since the
	// user may open an earlier one than the last.
	ConsentLinks = 8
	// ConsentPoll is how often a wait asks whether consent was given, which nothing announces.
	ConsentPoll = time.Second
	// FreshPermit is how long a permit is kept for its step, which leaves most of APIPermit for the way.
	FreshPermit = 10 * time.Second
)

// How long the browser is waited for.
const (
	// BrowserStart allows for a cold disk on a busy machine.
	BrowserStart = 30 * time.Second
	// BrowserCall bounds one command. A page whose scripts block for longer is taken to hang.
	BrowserCall = 15 * time.Second
	// PageLoad outlasts a dispatch, so that the guardian's outcome comes first.
	PageLoad = Dispatch + 10*time.Second
	// PageReady is how long a document has to be parsed, within one command, before it is taken as it is.
	PageReady = 10 * time.Second
	// BrowserExit is how long the browser has to exit by itself before it is killed.
	BrowserExit = 2 * time.Second
	// Handover is how long news from one of the browser's processes may trail another's.
	Handover = 2 * time.Second
	// PageWait is how long a route or a control has to appear.
	PageWait = 5 * time.Second
	// Obstacle outlasts a closing animation, and still names a covered control within a second.
	Obstacle = 600 * time.Millisecond
	// Lull is how long a page with nothing pending must keep still to be at rest: two frames.
	Lull = 35 * time.Millisecond
	// Recheck is how often a wait looks again for what raises no event, such as a style's effect.
	Recheck = 100 * time.Millisecond
)

// What is taken from a page.
const (
	// PageText is the characters of one read: a few screens, and a small part of a model's context.
	PageText = 8_000
	// WholePageText is the bytes that can be paged through: a table of 40,000 rows.
	WholePageText = 4 << 20
	// Frames bounds the documents that are read for one page.
	Frames = 32
	// MaskedText is the bytes typed key by key into a field that refuses them at once. An IBAN has 34.
	MaskedText = 128
	// PathEscapes is how many layers of percent-encoding a page's request may have in its path.
	PathEscapes = 8
	// Alerts fits a form with a message beside most fields.
	Alerts = 10
	// AlertText is a few sentences in characters, for an alert, a dialog or a name.
	AlertText = 300
	// WholeAlert is the characters taken of an alert or a dialog. It is cut to AlertText only once
	// it is redacted, since a secret that is cut in two can no longer be found.
	WholeAlert = 256 << 10
	// Notices bounds what is kept between two reports from a page that opens dialogs in a loop.
	Notices = 20
	// NearestControls is as many suggestions as a person reads.
	NearestControls = 3
	// LocatorDepth bounds controls within controls and frames within frames. Real pages reach three.
	LocatorDepth = 8
	// Popups bounds a tab's open popups, each of which may cost a process. Sign-in flows use one.
	Popups = 8
)
