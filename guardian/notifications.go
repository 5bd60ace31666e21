package guardian

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"sync"
	"time"

	"halfspan/guardian/notify"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// subscriptions say who wants a site's events. They are in the database, since a guardian on the
// command line causes events too and has no site file.
type subscriptions struct {
	Receivers []subscription `json:"receivers,omitempty"`
}

type subscription struct {
	ID     string   `json:"id"`
	Events []string `json:"events"`
}

func subscriptionsOf(tx *store.Tx, origin string) *subscriptions {
	return store.Shared[subscriptions](tx, "notify "+origin)
}

func (s *Site) receiverID(r *notify.Receiver) string {
	sum := sha256.Sum256([]byte(s.origin + " " + r.Name()))
	return hex.EncodeToString(sum[:12])
}

func (s *Site) openReceivers() error {
	for _, entry := range s.File.Notify {
		receiver, err := notify.New(entry)
		if err != nil {
			return err
		}
		s.receivers = append(s.receivers, receiver)
	}
	return nil
}

func (s *Site) subscribe(t *turn) {
	var all subscriptions
	for _, r := range s.receivers {
		all.Receivers = append(all.Receivers, subscription{s.receiverID(r), r.Events})
	}
	*subscriptionsOf(t.Tx, s.origin) = all
}

// announce queues an event of the session for each receiver that wants it.
func (t *turn) announce(event workflows.Event, about string) {
	for _, r := range subscriptionsOf(t.Tx, t.Site).Receivers {
		if slices.Contains(r.Events, string(event)) {
			t.AddNotification(newID("n"), r.ID, string(event), about)
		}
	}
}

// deliver sends what is queued for this guardian's sites, until ctx ends. Each receiver has a
// goroutine of its own, so that a slow one holds up no other.
func (g *Guardian) deliver(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		g.repeat(ctx, "dropping old notifications", limits.Pruning, nil, timed(limits.Chore, g.abandonNotifications))
	})
	var busy sync.Map
	g.repeat(ctx, "notifying", limits.Poll, nil, func(ctx context.Context) error {
		for _, site := range g.Sites() {
			for _, r := range site.receivers {
				id := site.receiverID(r)
				if _, taken := busy.LoadOrStore(id, true); taken {
					continue
				}
				running.Go(func() {
					defer busy.Delete(id)
					site.drain(ctx, r)
				})
			}
		}
		return nil
	})
}

// drain sends until nothing is due, or the site file has changed. It is silent about a database
// that is away, which the other chores report; leases then run out and the messages go again.
func (s *Site) drain(ctx context.Context, r *notify.Receiver) {
	for more := true; more && s.g.Site(s.File.Origin.Host) == s; {
		leased, cancel := context.WithTimeout(ctx, limits.NotifyLease)
		due, err := s.g.store.LeaseNotifications(leased, s.receiverID(r), limits.NotifyAtOnce, limits.NotifyLease)
		failures := make([]error, len(due))
		var sending sync.WaitGroup
		for i, n := range due {
			sending.Go(func() { failures[i] = s.sendNotification(leased, r, n) })
		}
		sending.Wait()
		cancel()
		more = err == nil && len(due) > 0 && errors.Join(failures...) == nil
	}
}

func (s *Site) sendNotification(ctx context.Context, r *notify.Receiver, n store.Notification) error {
	err := r.Send(ctx, notify.Message{
		ID: n.ID, Event: workflows.Event(n.Event), At: n.OccurredAt,
		Site: s.File.Name, Origin: s.origin, Console: s.g.console, Session: n.SessionID, About: n.About,
	})
	// A guardian that is stopping still records the try, so that no other waits out its lease.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.Database)
	defer cancel()
	if err == nil {
		return s.g.store.FinishNotification(ctx, n.ID)
	}
	wait := retryAfter(n.Attempts)
	s.g.log.Warn("a notification was not accepted", "site", s.origin, "receiver", r.Name(), "id", n.ID, "attempt", n.Attempts, "retry_in", wait, "error", err)
	return errors.Join(err, s.g.store.RetryNotification(ctx, n, wait))
}

func retryAfter(attempts int) time.Duration {
	wait := limits.NotifyFirstRetry
	for ; attempts > 1 && wait < limits.NotifyLastRetry; attempts-- {
		wait *= 2
	}
	return min(wait, limits.NotifyLastRetry)
}

func (g *Guardian) abandonNotifications(ctx context.Context) error {
	count, err := g.store.AbandonNotifications(ctx, limits.NotifyFor)
	if count > 0 {
		g.log.Error("gave up on notifications that no receiver accepted", "count", count, "after", limits.NotifyFor)
	}
	return err
}
