package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"halfspan/workflows/limits"
)

var (
	errBusy = errors.New("too many changes are waiting for the database")
	// ErrClosed means that a change came after Close.
	ErrClosed    = errors.New("the store is closed")
	errOutOfDate = errors.New("other guardians kept changing the same state")
)

type change struct {
	sessionID string
	decide    func(*Tx) error
	answer    error
	done      chan error
}

// The writer drains its queue into one commit at a time, with no timer: whatever arrives during
// one commit shares the next. It decides from the documents that it last saw, so a commit takes
// one round trip. Only when another guardian has changed them does it lock and read them first.
type writer struct {
	pool    *pgxpool.Pool
	queue   chan *change
	stopped chan struct{}

	observer atomic.Pointer[CommitObserver]

	closing sync.RWMutex
	closed  bool

	// Only the writer's goroutine uses the rest.
	cache      *simplelru.LRU[docKey, stored]
	clock      time.Time // the database's, when last read
	clockTaken time.Time // ours at that moment
}

func startWriter(ctx context.Context, config *pgxpool.Config) (*writer, error) {
	config.MaxConns, config.MinConns = 1, 0
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// Every statement here finds rows by key. A plan made while a table was small must not scan it.
		_, err := conn.Exec(ctx, fmt.Sprintf(`SET plan_cache_mode = force_generic_plan; SET jit = off;
			SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
			SET statement_timeout = %[1]d; SET idle_in_transaction_session_timeout = %[1]d`, limits.Database.Milliseconds()))
		return errors.Join(err, requireDurability(ctx, conn))
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	cache, err := simplelru.NewLRU[docKey, stored](limits.CachedDocuments, nil)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	w := &writer{
		pool: pool, queue: make(chan *change, limits.QueuedChanges), stopped: make(chan struct{}),
		cache: cache, clock: now.UTC(), clockTaken: now,
	}
	go w.drain(context.WithoutCancel(ctx))
	return w, nil
}

func (w *writer) enqueue(sessionID string, decide func(*Tx) error) <-chan error {
	c := &change{sessionID: sessionID, decide: decide, done: make(chan error, 1)}
	w.closing.RLock()
	defer w.closing.RUnlock()
	if w.closed {
		c.done <- ErrClosed
		return c.done
	}
	select {
	case w.queue <- c:
	default:
		c.done <- errBusy
	}
	return c.done
}

func (w *writer) stop() {
	w.closing.Lock()
	if !w.closed {
		w.closed = true
		close(w.queue)
	}
	w.closing.Unlock()
	<-w.stopped
	w.pool.Close()
}

func (w *writer) drain(ctx context.Context) {
	defer close(w.stopped)
	for first := range w.queue {
		changes := []*change{first}
		for len(w.queue) > 0 && len(changes) < limits.ChangesPerCommit {
			changes = append(changes, <-w.queue)
		}
		w.commit(ctx, changes)
	}
}

func (w *writer) commit(ctx context.Context, changes []*change) {
	ctx, cancel := context.WithTimeout(ctx, limits.Database)
	defer cancel()
	began := time.Now()
	var last *batch
	err := errOutOfDate
	for attempt := 0; attempt < limits.CommitAttempts && rolledBack(err); attempt++ {
		last, err = w.attempt(ctx, &changes, last)
	}
	w.observe(len(changes), began, err)
	for _, c := range changes {
		if err != nil {
			c.answer = fmt.Errorf("the database did not confirm the change: %w", err)
		}
		c.done <- c.answer
	}
}

// attempt decides and commits once. After a failed attempt it first locks what that one touched.
func (w *writer) attempt(ctx context.Context, changes *[]*change, failed *batch) (*batch, error) {
	conn, err := w.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Release() // The pool discards a connection that is still in a transaction.

	var fresh map[docKey]stored
	if failed != nil {
		if fresh, err = w.lockAndRead(ctx, conn, failed); err != nil {
			return failed, err
		}
	}
	b, err := w.decide(changes, fresh)
	if err != nil {
		return nil, err
	}
	var result checked
	pipeline := b.commit(fresh, &result)
	if failed != nil {
		pipeline.Queue(`COMMIT`)
	}
	if err := conn.SendBatch(ctx, pipeline).Close(); err != nil {
		return b, err
	}
	w.setClock(result.now)
	if !result.current {
		return b, errOutOfDate
	}
	for key, d := range b.docs {
		w.remember(key, d.after)
	}
	for _, do := range b.afterCommit {
		do()
	}
	return b, nil
}

// decide runs the changes, and answers and drops any that breaks, so that the others go on.
func (w *writer) decide(changes *[]*change, fresh map[docKey]stored) (*batch, error) {
	known := func(key docKey) stored {
		if s, ok := fresh[key]; ok {
			return s
		}
		s, _ := w.cache.Get(key)
		return s
	}
	for {
		b := newBatch(w.clock.Add(time.Since(w.clockTaken)).Truncate(time.Microsecond), known)
		broken, err := b.run(*changes)
		if broken == nil {
			return b, err
		}
		broken.done <- err
		*changes = slices.DeleteFunc(*changes, func(c *change) bool { return c == broken })
	}
}

func (w *writer) lockAndRead(ctx context.Context, conn *pgxpool.Conn, failed *batch) (map[docKey]stored, error) {
	fresh := map[docKey]stored{}
	var touched, edited [2][]string
	for key, d := range failed.docs {
		fresh[key] = stored{}
		touched[d.table] = append(touched[d.table], d.key)
		if d.edited() {
			edited[d.table] = append(edited[d.table], d.key)
		}
	}
	pipeline := &pgx.Batch{}
	pipeline.Queue(`BEGIN`)
	pipeline.Queue(`SELECT FROM sessions WHERE id = ANY($1) ORDER BY id FOR UPDATE`, touched[sessionsTable])
	pipeline.Queue(`SELECT FROM shared WHERE key = ANY($1) ORDER BY key FOR UPDATE`, edited[sharedTable])
	pipeline.Queue(`SELECT 0, id, version, state FROM sessions WHERE id = ANY($1)
		UNION ALL SELECT 1, key, version, state FROM shared WHERE key = ANY($2)`,
		touched[sessionsTable], touched[sharedTable],
	).Query(func(rows pgx.Rows) error {
		var key docKey
		var s stored
		_, err := pgx.ForEachRow(rows, []any{&key.table, &key.key, &s.version, &s.state}, func() error {
			fresh[key] = s
			return nil
		})
		return err
	})
	var now time.Time
	pipeline.Queue(`SELECT halfspan_now()`).QueryRow(func(row pgx.Row) error { return row.Scan(&now) })
	if err := conn.SendBatch(ctx, pipeline).Close(); err != nil {
		return nil, err
	}
	w.setClock(now)
	for key, s := range fresh {
		w.remember(key, s)
	}
	return fresh, nil
}

func (w *writer) setClock(now time.Time) { w.clock, w.clockTaken = now.UTC(), time.Now() }

func (w *writer) remember(key docKey, s stored) {
	if s.version == 0 || len(s.state) > limits.CachedDocumentBytes {
		w.cache.Remove(key)
	} else {
		w.cache.Add(key, s)
	}
}

// rolledBack reports whether err proves that nothing was written, because a rival got there first.
func rolledBack(err error) bool {
	const uniqueViolation, deadlock = "23505", "40P01"
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code == uniqueViolation || pgErr.Code == deadlock
	}
	return errors.Is(err, errOutOfDate)
}
