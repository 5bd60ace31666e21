package limits

import "time"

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
