package limits

import "time"

// Evidence.
const (
	// Checkpointing is how long a record can wait for a signature.
	Checkpointing = time.Minute
	// HeadsPerCheckpoint keeps a checkpoint's line near 120 KiB. More sessions take more checkpoints.
	HeadsPerCheckpoint = 1000
	// CheckpointsPerRead bounds what an export holds in memory.
	CheckpointsPerRead = 32
	// EvidenceLine is many times the largest record that a request can cause.
	EvidenceLine = 16 << 20
	// EvidenceKeys allows a rotation every week for decades.
	EvidenceKeys = 4096
	// VerifyGCPercent keeps a verifier's memory near what its table of sessions needs.
	VerifyGCPercent = 40
	// KeepLeast outlasts every session, approval and repeat window.
	KeepLeast = 24 * time.Hour
	// KeepMostDays is a century, which a time.Duration can still hold.
	KeepMostDays = 36500
	// KeepIdle is for sessions that never had a task, which anyone can open.
	KeepIdle = 7 * 24 * time.Hour
	// ProgressEvery is how often a terminal's progress line is redrawn.
	ProgressEvery = 200 * time.Millisecond
)
