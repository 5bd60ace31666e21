package protocol

const (
	// ChallengePath takes the form of a traffic rule's challenge page.
	ChallengePath = Prefix + "challenge"
	// ClearanceCookie remembers a passed challenge. It authorizes nothing.
	ClearanceCookie = "halfspan_clearance"
)
