package guardian

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"halfspan/guardian/decide"
	"halfspan/store"
)

// The mirror holds every binding and termination in memory, so that telling who is supervised
// never waits on the database.
type mirror struct {
	mu         sync.RWMutex
	bindings   bindingTable
	terminated map[string]struct{}
	loaded     atomic.Bool

	cursor store.Cursor // Only refresh uses it.
}

func newMirror() *mirror {
	return &mirror{terminated: map[string]struct{}{}}
}

func (m *mirror) binding(fingerprint string) (binding, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.bindings.find(fingerprint)
}

func (m *mirror) hasAll(credentials []decide.Credential) bool {
	return !slices.ContainsFunc(credentials, func(c decide.Credential) bool {
		_, ok := m.binding(c.Fingerprint)
		return !ok
	})
}

func (m *mirror) isTerminated(sessionID string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	_, ok := m.terminated[sessionID]
	return ok
}

func (m *mirror) bind(fingerprint string, b binding) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bindings.put(fingerprint, b)
}

func (m *mirror) bindAll(credentials []decide.Credential, b binding) {
	for _, c := range credentials {
		m.bind(c.Fingerprint, b)
	}
}

func (m *mirror) setTerminated(sessionID string, inForce bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if inForce {
		m.terminated[sessionID] = struct{}{}
	} else {
		delete(m.terminated, sessionID)
	}
}

// refresh reads what is new, or everything after a gap. It only ever adds bindings, so a reload
// leaves no moment in which a bound login looks unknown.
func (m *mirror) refresh(ctx context.Context, db *store.Store, afterGap bool) (err error) {
	if afterGap {
		m.cursor = store.Cursor{}
	}
	bound := func(b store.Binding) { m.bind(b.Fingerprint, binding{b.SessionID, b.Subject}) }
	if m.cursor, err = db.ReadMirror(ctx, m.cursor, bound, m.setTerminated); err != nil {
		m.cursor = store.Cursor{}
		return err
	}
	m.loaded.Store(true)
	return nil
}
