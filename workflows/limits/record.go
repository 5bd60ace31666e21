package limits

import "time"

// Recording.
const (
	// RecordEvents is hours of work by hand; a task takes some dozens.
	RecordEvents = 20_000
	// RecordBytes bounds the bodies that a recording keeps in memory, at several of the largest uploads.
	RecordBytes = 256 << 20
	// RecordAnswer is the largest JSON answer that is searched for tokens and receipts.
	RecordAnswer = 1 << 20
	// RecordCause is how long after an action, or an answer that it led to, a write still counts as its effect.
	RecordCause = 3 * time.Second
	// RecordOptions is the longest list of options that is written out as an enum.
	RecordOptions = 50
	// RecordName keeps drafted names short enough to read, with room for a number within Name.
	RecordName = 40
	// RecordToken is the length from which a cookie's value or random-looking text is taken for a credential.
	RecordToken = 16
	// RecordOpaque is the least size given to an opaque field, since tokens differ in length.
	RecordOpaque = 128
)
