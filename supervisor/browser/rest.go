package browser

import (
	"context"
	"time"

	"halfspan/workflows/limits"
)

// rests reports whether nothing is under way that could change the page before deadline: no
// request, timer or animation, and no change since the last watching look.
func (t *Tab) rests(ctx context.Context, top *world, deadline time.Time) (bool, error) {
	var started int
	var busy bool
	t.locked(func() { started, busy = t.started, t.inFlight(true) })
	if busy {
		return false, nil
	}
	rests, err := ask[bool](ctx, top, "rests", map[string]int64{"within": time.Until(deadline).Milliseconds(), "lull": limits.Lull.Milliseconds()})
	t.locked(func() { rests = rests && t.started == started })
	return rests, err
}

// AwaitRedraw returns once the page's Text is no longer old, the page has come to rest, or
// patience has run out.
func (t *Tab) AwaitRedraw(ctx context.Context, old string, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	_, err := inPage(ctx, t, func(ctx context.Context, top *world) (any, error) {
		for time.Now().Before(deadline) {
			if _, err := ask[any](ctx, top, "watch", nil); err != nil {
				return nil, err
			}
			if text, err := t.text(ctx, top); err != nil || text != old {
				return nil, err
			}
			if rests, err := t.rests(ctx, top, deadline); err != nil || rests {
				return nil, err
			}
			if err := top.awaitChange(ctx); err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
	return err
}
