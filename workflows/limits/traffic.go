package limits

import "time"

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
