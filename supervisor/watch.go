package supervisor

import (
	"cmp"
	"slices"
	"sync"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
)

// A watch follows the requests of one step. It knows when to stop waiting, but not what became of
// a write: only the guardian does.
type watch struct {
	sends   []protocol.Send
	permit  string
	changed chan struct{}

	mu     sync.Mutex
	seen   tally
	due    map[string]int // requests still to come, by operation
	closed bool
}

// A tally is what a step's requests have come to.
type tally struct {
	inFlight int
	missing  bool // a declared request has not been answered
	// permitted means that a request left with a permit, and so may have been dispatched.
	permitted bool
	// refusal stopped a declared request or a navigation; stray, any other request.
	refusal, stray *protocol.Problem
}

func newWatch(sends []protocol.Send, permit string) *watch {
	w := &watch{sends: sends, permit: permit, changed: make(chan struct{}, 1), due: map[string]int{}}
	for _, send := range sends {
		w.due[send.Operation] += max(send.Times, 1)
	}
	return w
}

// fitting returns the sends that r could be. A nil watch has none.
func (w *watch) fitting(r *browser.Request) []protocol.Send {
	if w == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.sends), func(send protocol.Send) bool {
		_, fits := send.Path.Match(r.URL.EscapedPath())
		return !fits || send.Method != r.Method
	})
}

func (w *watch) update(change func()) {
	w.mu.Lock()
	change()
	w.mu.Unlock()
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *watch) begin() { w.update(func() { w.seen.inFlight++ }) }

// attach reports whether a permit may still be used. After close none may, so that a step that was
// reported as having sent nothing never sends.
func (w *watch) attach() (open bool) {
	w.update(func() {
		open = !w.closed
		w.seen.permitted = w.seen.permitted || open
	})
	return open
}

// end counts a request as the first of sends that is still due, unless it was refused.
func (w *watch) end(sends []protocol.Send, refusal *protocol.Problem) {
	w.update(func() {
		w.seen.inFlight--
		w.seen.refusal = cmp.Or(w.seen.refusal, refusal)
		if i := slices.IndexFunc(sends, func(s protocol.Send) bool { return w.due[s.Operation] > 0 }); i >= 0 && refusal == nil {
			w.due[sends[i].Operation]--
		}
	})
}

func (w *watch) undeclaredRefused(refusal *protocol.Problem, navigation bool) {
	if w == nil {
		return
	}
	w.update(func() {
		if navigation {
			w.seen.refusal = cmp.Or(w.seen.refusal, refusal)
		} else {
			w.seen.stray = cmp.Or(w.seen.stray, refusal)
		}
	})
}

func (w *watch) tally() tally {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.seen
	for _, n := range w.due {
		seen.missing = seen.missing || n > 0
	}
	return seen
}

func (w *watch) close() tally {
	w.update(func() { w.closed = true })
	return w.tally()
}

// finished reports whether there is nothing more to wait for.
func (t tally) finished() bool { return t.inFlight == 0 && (!t.missing || t.refusal != nil) }
