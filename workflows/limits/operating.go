package limits

import "time"

// Operating a deployment.
const (
	// PasskeysPerPerson is more devices and security keys than one person keeps.
	PasskeysPerPerson = 10
	// SessionsPrinted is the most that one run of sessions list prints; --after goes on from there.
	SessionsPrinted = 10_000
	// Scrapes is how many may read the metrics at once: a pair of Prometheus servers, and a person.
	Scrapes = 4
	// Scrape is how long one may take to read them, several times Prometheus's own timeout.
	Scrape = time.Minute
)
