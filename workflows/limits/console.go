package limits

import "time"

// The private PostgreSQL.
const (
	// DatabaseStart allows for crash recovery on a slow disk.
	DatabaseStart = 2 * time.Minute
	// DatabaseStop is how long each way of stopping it gets before a harder one is tried.
	DatabaseStop = 10 * time.Second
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
