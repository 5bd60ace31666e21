package limits

import "time"

// API agents.
const (
	// AgentName is a short label, in bytes: people read it when they consent.
	AgentName = 80
	// Listed is how many agents or delegations are read for one list.
	Listed = 10_000
	// ConsentWait is how long a consent link can be used.
	ConsentWait = 24 * time.Hour
	// DelegationLife is a delegation's length unless the agent asks for another, up to DelegationCeiling.
	DelegationLife    = 30 * 24 * time.Hour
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
