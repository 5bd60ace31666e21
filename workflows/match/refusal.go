package match

import "fmt"

// A Refusal says why a request may not go. It is returned as itself and not as an error, so
// compare it with nil before putting it in one.
type Refusal struct {
	Kind RefusalKind
	// Cause is a sentence that names the field or header, and never quotes a value.
	Cause string
}

func (r *Refusal) Error() string { return r.Cause }

// RefusalKind sorts refusals by what the caller can do about them.
type RefusalKind string

// The kinds of refusal.
const (
	Forbidden      RefusalKind = "forbidden"
	Ambiguous      RefusalKind = "ambiguous" // applications could read it in more than one way
	Mismatch       RefusalKind = "mismatch"  // it is not the operation's form, or not the task's values
	UnlistedWrite  RefusalKind = "unlisted_write"
	TooLarge       RefusalKind = "too_large"
	PermitRequired RefusalKind = "permit_required" // the operation is closed to anyone without a permit
	RuleFailed     RefusalKind = "rule_failed"     // a rule for everyone does not hold
)

// Refuse makes a refusal.
func Refuse(kind RefusalKind, format string, args ...any) *Refusal {
	return &Refusal{Kind: kind, Cause: fmt.Sprintf(format, args...)}
}
