package limits

// The console's pages.
const (
	// ConsoleList is how many sessions, tasks or dispatches one page lists: a few screens.
	ConsoleList = 25
	// ConsoleTimeline is how many commits' records one page shows. A task of 40 steps fits.
	ConsoleTimeline = 100
	// ConsoleNote is a paragraph on how a person learned an outcome, in characters.
	ConsoleNote = 500
)
