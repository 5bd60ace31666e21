package browser

import (
	"context"
	"errors"
	"time"

	"halfspan/workflows/limits"
)

// Activity is what the page has done since the last Act or Navigate began.
type Activity struct {
	Navigated bool // a new document, or a client-side route change
	Writes    int  // requests other than GET, HEAD and OPTIONS, failed ones too
	// Invalid means that the browser's own validation stopped a form, so nothing more will come.
	Invalid bool
}

// begin marks the start of an action. What earlier scripts still wait for is no longer awaited.
func (t *Tab) begin(dialogs dialogPolicy, in *world) {
	t.locked(func() {
		t.activity, t.dialogs, t.actedIn = Activity{}, dialogs, in
		for _, f := range t.flights {
			f.background = f.background || f.request != ""
		}
	})
}

// Settle waits until what the last action started has finished: its navigation with redirects, up
// to a ready document, and its writes. It returns at once if the action started nothing. What a
// page starts later, from a timer, shows in Hold or to Wait; Settle may then be called again.
func (t *Tab) Settle(ctx context.Context) (activity Activity, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limits.PageLoad, ErrUnresponsive)
	defer cancel()
	// The answer to one request may start the next, but a page that polls is never at rest.
	var deadline time.Time
	for round := 0; ; round++ {
		started, invalid, err := t.flush(ctx)
		if err != nil {
			return activity, err
		}
		waited := false
		err = t.until(ctx, func() bool {
			activity = t.activity
			waited = waited || t.started != started || t.inFlight(false)
			return !t.inFlight(false) || (round > 0 && time.Now().After(deadline) && !t.committed())
		})
		if round == 0 {
			deadline = time.Now().Add(limits.PageWait)
		}
		if err != nil || !waited || time.Now().After(deadline) {
			activity.Invalid = invalid && activity.Writes == 0 && !activity.Navigated
			return activity, err
		}
	}
}

// flush lets the page run its queued tasks, so that whatever they start has been announced.
// started is the count of flights before those.
func (t *Tab) flush(ctx context.Context) (started int, invalid bool, err error) {
	invalid, err = inPage(ctx, t, func(ctx context.Context, top *world) (invalid bool, err error) {
		var actedIn *world
		t.locked(func() { started, actedIn = t.started, t.actedIn })
		worlds := []*world{top}
		if actedIn != nil && actedIn.frame != top.frame {
			worlds = []*world{actedIn, top}
		}
		for _, w := range worlds {
			result, err := ask[struct {
				Invalid bool     `json:"invalid"`
				Stopped []string `json:"stopped"`
			}](ctx, w, "flush", nil)
			if err != nil && (w == top || !errors.Is(err, errGone)) {
				return false, err
			}
			invalid = invalid || result.Invalid
			for _, scheme := range result.Stopped {
				t.locked(func() { t.notice(Blocked, schemeObjection(scheme)) })
			}
		}
		return invalid, nil
	})
	return started, invalid, err
}

func (t *Tab) inFlight(background bool) bool {
	for _, f := range t.flights {
		if background || !f.background {
			return true
		}
	}
	return false
}

// committed reports whether something is in flight that Settle may not give up on: a navigation,
// or a request that is being judged or watched.
func (t *Tab) committed() bool {
	for _, f := range t.flights {
		if !f.background && f.request == "" {
			return true
		}
	}
	return false
}

func (t *Tab) busy() (busy bool) {
	t.locked(func() { busy = t.inFlight(true) })
	return busy
}
