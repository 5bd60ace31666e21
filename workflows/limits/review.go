package limits

import "time"

// Model review.
const (
	// ModelAnswer is how long the model has unless the site file says otherwise.
	ModelAnswer = 20 * time.Second
	// ModelAnswerCeiling keeps the review of a held request within its local permit.
	ModelAnswerCeiling = LocalPermit - 5*time.Second
	// ModelTokens leaves a reasoning model room to think before its two short fields.
	ModelTokens = 4_096
	// ModelResponse bounds what is read from a provider, in bytes.
	ModelResponse = 1 << 20
	// ModelReason is a few sentences, in characters: a person reads it.
	ModelReason = 600
	// ModelPolicy is several pages, in bytes.
	ModelPolicy = 32 << 10
	// PromptValue is how much of one input or fact the model sees, in characters.
	PromptValue = 2_000
	// History is how many of a subject's latest events the model sees.
	History = 20
	// HistoryValue is how much of an earlier event's input it sees, in characters.
	HistoryValue = 100
	// HistoryLife is how long a quiet subject's history is kept.
	HistoryLife = 7 * 24 * time.Hour
	// ModelCallsPerSubject and ModelCallsPerSite bound the bill in each ModelCallWindow. A site file can change them.
	ModelCallsPerSubject = 300
	ModelCallsPerSite    = 5_000
	ModelCallWindow      = time.Hour
	// ListedHolds is more holds than a person works through at a sitting.
	ListedHolds = 200
)
