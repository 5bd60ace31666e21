// Package browser drives Chromium: it observes configured controls, acts on them with real input,
// and holds every request until its caller has answered. It knows nothing of tasks or permits.
//
// One step is Observe (or Wait), Act, Settle. A Tab's methods are for one goroutine at a time,
// except SetRules, Cookies and Close, which any goroutine may call.
package browser

import (
	"errors"
	"fmt"
)

// Errors to test for with errors.Is. None quotes a value or the page's text.
var (
	// ErrNotInstalled means that no browser was found.
	ErrNotInstalled = errors.New("no Chromium, Chrome or Edge was found")
	// ErrCrashed means that the browser or the Tab's page is gone. The Tab is of no further use.
	ErrCrashed = errors.New("the browser crashed or was closed; open the site again")
	// ErrUnresponsive means that the page or its server did not answer in time.
	ErrUnresponsive = errors.New("the page did not answer in time")
	// ErrNavigation means that Navigate was blocked or could not reach the server.
	ErrNavigation = errors.New("the page could not be opened")
	// ErrAmbiguousRoute means that two routes fit the page equally well.
	ErrAmbiguousRoute = errors.New("two routes fit this page equally well")

	// ErrChanged means that the page or control is not the one that was looked at. Nothing was done.
	ErrChanged = errors.New("changed since it was observed")
	// ErrUnusable means that the control is missing, doubled, hidden, covered, disabled, or of a
	// kind that the action does not fit.
	ErrUnusable = errors.New("cannot be used")
	// ErrValue means that the control would not take the value: it reads back differently, or
	// there is no such option.
	ErrValue = errors.New("did not take the value")
)

// A ControlError is why an action on a control failed.
type ControlError struct {
	Control string
	Kind    error  // ErrChanged, ErrUnusable or ErrValue
	Cause   string // completes "the control ...", as in "is disabled"
}

func (e *ControlError) Error() string {
	return fmt.Sprintf("control %s %v: it %s", e.Control, e.Kind, e.Cause)
}

func (e *ControlError) Unwrap() error { return e.Kind }
