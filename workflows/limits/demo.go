package limits

import "time"

// The demo that MCP servers share.
const (
	// DemoDoor bounds the wait for a demo that is stopping. It outlasts its streams and its database.
	DemoDoor = DrainStreams + 3*DatabaseStop
	// DemoPoll is how often a lock is tried meanwhile, too briefly for a client to notice.
	DemoPoll = 10 * time.Millisecond
	// DemoOpener is how long the command that opens a browser has to fail.
	DemoOpener = 2 * time.Second
)
