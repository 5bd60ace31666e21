package guardian

import (
	"slices"
	"sync"
)

// waiters are the calls that wait on each session.
type waiters struct {
	mu        sync.Mutex
	bySession map[string][]chan struct{}
}

func (w *waiters) join(sessionID string) (woken <-chan struct{}, leave func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bySession == nil {
		w.bySession = map[string][]chan struct{}{}
	}
	mine := make(chan struct{}, 1)
	w.bySession[sessionID] = append(w.bySession[sessionID], mine)
	return mine, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.bySession[sessionID] = slices.DeleteFunc(w.bySession[sessionID], func(c chan struct{}) bool { return c == mine })
		if len(w.bySession[sessionID]) == 0 {
			delete(w.bySession, sessionID)
		}
	}
}

func (w *waiters) wake(sessionID string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.bySession[sessionID] {
		nudge(c)
	}
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
