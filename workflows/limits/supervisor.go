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
