package limits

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
