package limits

// ConsentForm holds the largest scope in its signed and encoded form, with room to spare.
const ConsentForm = 4 * Scope

// DelegationsShown is how many of one agent's the console lists. The others are found by subject.
const DelegationsShown = 50
