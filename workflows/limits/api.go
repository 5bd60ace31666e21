package limits

import "time"

// Read grants, and the fields that API agents see.
const (
	// ReadGrantUses covers polling once every few seconds for the whole of ReadGrantLife.
	ReadGrantUses = 1_000
	// ReadGrantLife bounds how long a read goes on without the rules being asked again.
	ReadGrantLife = time.Hour
	// ReturnsPaths is more than the fields of the largest published API answers, nested ones included.
	ReturnsPaths = 5_000
	// ReturnsDepth is the deepest answer that is filtered. Answers nest deeper than requests do.
	ReturnsDepth = 2 * JSONDepth
)
