package limits

import "time"

// Settling uncertain dispatches, and overseeing a site.
const (
	// ListedDispatches is how many uncertain dispatches are listed or reconciled at a time.
	ListedDispatches = 500
	// ListedBudgets is how many spenders one page shows.
	ListedBudgets = 500
	// Reconciliations is how many calls at once go to an application that may be recovering.
	Reconciliations = 4
	// ReconcileInterval is the longest wait between two questions about one dispatch.
	ReconcileInterval = 10 * time.Minute
	// Receipt holds a few reference numbers, in bytes.
	Receipt = 2_000
	// ReceiptSecret is the length of 24 random bytes in base64, the least that Standard Webhooks allows.
	ReceiptSecret = 32
)
