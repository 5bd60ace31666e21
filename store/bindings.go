package store

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"
)

// A Binding ties one login credential, by its keyed fingerprint, to a session.
type Binding struct {
	Fingerprint, SessionID string
	// Subject is whom the credential signed in as, if a marked sign-in field said so.
	Subject string
}

// Bind ties the fingerprint to the change's session, and wakes the mirrors.
func (tx *Tx) Bind(fingerprint, subject string) {
	tx.write(`INSERT INTO bindings (fingerprint, session_id, subject) SELECT $1, $2, $3 WHERE `+stillCurrent+`
		ON CONFLICT (fingerprint) DO UPDATE SET (session_id, subject, bound_at, changed) = ($2, $3, DEFAULT, DEFAULT)`,
		fingerprint, tx.sessionID, subject)
	tx.Notify(MirrorTopic)
}

// SetTerminated puts the termination of the change's session in force or lifts it, and wakes the mirrors.
func (tx *Tx) SetTerminated(inForce bool) { tx.SetTerminatedFor(tx.sessionID, inForce) }

// SetTerminatedFor is SetTerminated for an id that stands for many sessions.
func (tx *Tx) SetTerminatedFor(id string, inForce bool) {
	tx.write(`INSERT INTO terminations (session_id, in_force) SELECT $1, $2 WHERE `+stillCurrent+`
		ON CONFLICT (session_id) DO UPDATE SET (in_force, changed) = ($2, DEFAULT)`, id, inForce)
	tx.Notify(MirrorTopic)
}

// A Cursor marks what a mirror has read: every transaction before next, but for those that were
// still running. The zero Cursor reads everything.
type Cursor struct {
	next    uint64
	running []uint64
}

// ReadMirror streams the bindings and terminations that changed since the cursor, and returns the
// next one. A slow commit is never missed, and a row may come twice.
func (s *Store) ReadMirror(ctx context.Context, since Cursor, bound func(Binding), terminated func(sessionID string, inForce bool)) (Cursor, error) {
	var next Cursor
	pipeline := &pgx.Batch{}
	// A plan that was made while the tables were small is kept, and must not scan them.
	pipeline.Queue(`SELECT pg_snapshot_xmax(now), ARRAY(SELECT pg_snapshot_xip(now)), set_config('enable_seqscan', $1, true)
		FROM pg_current_snapshot() now`, strconv.FormatBool(since.next == 0),
	).QueryRow(func(row pgx.Row) error { return row.Scan(&next.next, &next.running, nil) })
	var news string
	var args []any
	if since.next != 0 {
		// A restored dump keeps another cluster's transaction ids. Those ahead of ours are not news.
		news = ` WHERE changed >= $1::xid8 AND changed < (SELECT pg_snapshot_xmax(pg_current_snapshot())) OR changed = ANY($2::xid8[])`
		args = []any{since.next, since.running}
	}
	pipeline.Queue(`SELECT fingerprint, session_id, subject FROM bindings`+news, args...).Query(func(rows pgx.Rows) error {
		var b Binding
		_, err := pgx.ForEachRow(rows, []any{&b.Fingerprint, &b.SessionID, &b.Subject}, func() error {
			bound(b)
			return nil
		})
		return err
	})
	pipeline.Queue(`SELECT session_id, in_force FROM terminations`+news, args...).Query(func(rows pgx.Rows) error {
		var id string
		var inForce bool
		_, err := pgx.ForEachRow(rows, []any{&id, &inForce}, func() error {
			terminated(id, inForce)
			return nil
		})
		return err
	})
	if err := s.pool.SendBatch(ctx, pipeline).Close(); err != nil {
		return since, err
	}
	return next, nil
}
