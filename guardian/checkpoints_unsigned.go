package guardian

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"halfspan/store"
	"halfspan/workflows/limits"
)

// unsigned holds the sessions that this guardian has added records to, so that signing takes time
// for those and not for all that are stored.
type unsigned struct {
	mu sync.Mutex
	// sessions says when each last got a record. It is nil in a process that does not sign.
	sessions map[string]time.Time
}

func (u *unsigned) note(tx *store.Tx, session string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.sessions == nil {
		tx.AskForSweep()
	} else {
		u.sessions[session] = time.Now()
	}
}

// take returns the sessions, and keeps only those whose commit may not have landed yet.
func (u *unsigned) take() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	taken, landed := u.sessions, time.Now().Add(-limits.CommitInDoubt)
	u.sessions = map[string]time.Time{}
	for session, at := range taken {
		if at.After(landed) {
			u.sessions[session] = at
		}
	}
	return slices.Collect(maps.Keys(taken))
}

// Signing returns a chore that signs what this guardian records from now on. It looks at every
// session only at first, after a failure, and when another process has left records unsigned.
func (g *Guardian) Signing(ctx context.Context) (func(context.Context) error, error) {
	id := newID("g")
	if _, err := g.store.RenewSigner(ctx, id); err != nil {
		return nil, err
	}
	g.unsigned.take()
	// A sweep that runs out of time goes on in the next round. One that falls due meanwhile follows it.
	due, past := true, ""
	return func(ctx context.Context) error {
		sessions := g.unsigned.take()
		inherited, err := g.store.RenewSigner(ctx, id)
		if err == nil {
			err = g.store.Checkpoint(ctx, sessions, g.notarise)
		}
		due = due || inherited || err != nil
		for err == nil && (due || past != "") {
			fromStart := past == ""
			if past, err = g.store.Sweep(ctx, past, g.notarise); fromStart {
				due = err != nil && past == ""
			}
		}
		return err
	}, nil
}
