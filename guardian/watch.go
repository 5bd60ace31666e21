package guardian

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"halfspan/store"
	"halfspan/workflows/limits"
)

// Watch loads the mirror, and then keeps this guardian in step with the others in the background.
// stop ends that, after giving outcomes that are not yet committed a moment.
func (g *Guardian) Watch(ctx context.Context) (stop func(), err error) {
	if err := g.mirror.refresh(ctx, g.store, true); err != nil {
		return nil, err
	}
	followKeys, err := g.holdKeys(ctx)
	if err != nil {
		return nil, err
	}
	sign, err := g.Signing(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var gap atomic.Bool
	mirrorNews, revisionNews := make(chan struct{}, 1), make(chan struct{}, 1)
	listen := func(ctx context.Context) error {
		defer gap.Store(true)
		return g.store.Listen(ctx, func() { nudge(mirrorNews) }, func(topic string) {
			switch topic {
			case store.MirrorTopic:
				nudge(mirrorNews)
			case store.RevisionTopic:
				nudge(revisionNews)
			default:
				g.waiters.wake(topic)
			}
		})
	}
	refresh := func(ctx context.Context) error { return g.mirror.refresh(ctx, g.store, gap.Swap(false)) }

	var running sync.WaitGroup
	running.Go(func() { followKeys(ctx) })
	running.Go(func() { g.deliver(ctx) })
	running.Go(func() { g.repeat(ctx, "listening", limits.Poll, nil, listen) })
	running.Go(func() { g.repeat(ctx, "mirroring logins", limits.Poll, mirrorNews, timed(limits.Chore, refresh)) })
	running.Go(func() {
		g.repeat(ctx, "following revisions", limits.Poll, revisionNews, timed(limits.Database, g.followAll))
	})
	running.Go(func() {
		g.repeat(ctx, "marking overdue dispatches", limits.Poll, nil, timed(limits.Chore, g.markOverdue))
	})
	running.Go(func() { g.repeat(ctx, "reconciling", limits.Poll, nil, timed(limits.Chore, (&reconciler{g: g}).run)) })
	running.Go(func() {
		g.repeat(ctx, "signing checkpoints", limits.Checkpointing, nil, timed(limits.Chore, sign))
	})
	running.Go(func() { g.repeat(ctx, "pruning", limits.Pruning, nil, timed(limits.Chore, g.store.PruneShared)) })
	return func() {
		cancel()
		running.Wait()
		recorded := make(chan struct{})
		go func() {
			g.recording.Wait()
			close(recorded)
		}()
		select {
		case <-recorded:
		case <-time.After(limits.Database):
		}
	}, nil
}

// Ready reports whether the guardian can tell who is supervised.
func (g *Guardian) Ready() bool { return g.mirror.loaded.Load() }

// repeat does a chore at each interval and each nudge. It logs when the chore starts to fail and
// when it recovers, and not every failure between.
func (g *Guardian) repeat(ctx context.Context, name string, interval time.Duration, nudged <-chan struct{}, chore func(context.Context) error) {
	for failing := false; ctx.Err() == nil; {
		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			g.log.Error(name+" failed, and will be retried", "error", err)
		} else if err == nil && failing {
			g.log.Info(name + " recovered")
		}
		failing = err != nil
		select {
		case <-nudged:
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
}

func timed(limit time.Duration, chore func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return chore(ctx)
	}
}
