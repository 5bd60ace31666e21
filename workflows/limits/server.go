package limits

import "time"

// The server.
const (
	// DrainStreams is how long a shutdown waits for reads, uploads and streams, which may never end.
	DrainStreams = 5 * time.Second
	// DrainPoll is how often a shutdown looks for unanswered writes. It lets a last answer leave, too.
	DrainPoll = 50 * time.Millisecond
	// FilePoll is how often site files and certificates are compared with what was loaded.
	FilePoll = 250 * time.Millisecond
	// FileSettle is how long changed files must stay the same before they count as whole.
	FileSettle = time.Second
	// GCPercent spares most collections of a small heap, and keeps its growth under 20 MiB.
	GCPercent = 300
)
