package limits

import "time"

// Notifications.
const (
	// Receivers is how many one site may have. Each event writes a row for each.
	Receivers = 20
	// NotifyAnswer is how long a receiver has, as Standard Webhooks advises.
	NotifyAnswer = 15 * time.Second
	// NotifyLease outlasts a try and its record. A dead guardian's messages wait this long.
	NotifyLease = 2 * NotifyAnswer
	// NotifyAtOnce is how many requests one guardian has open to one receiver.
	NotifyAtOnce = 4
	// NotifyFirstRetry doubles with each try, up to NotifyLastRetry.
	NotifyFirstRetry = 2 * time.Second
	NotifyLastRetry  = 5 * time.Minute
	// NotifyFor outlasts a receiver that is down over a weekend.
	NotifyFor = 72 * time.Hour
	// WebhookSecret is the shortest that Standard Webhooks allows, in bytes.
	WebhookSecret = 24
)

// Key rotation.
const (
	// KeyHolderSilence is how long a guardian goes unheard before a rotation takes it for stopped.
	KeyHolderSilence = 30 * time.Second
	// KeyPickup is how long a rotation waits for guardians to read the changed file.
	KeyPickup = 5 * Poll
)
