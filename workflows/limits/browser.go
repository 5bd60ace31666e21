package limits

import "time"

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
