package store

import (
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"halfspan/workflows/limits"
)

// stillCurrent guards every write of a commit. The check sets it once, after the locks, so a batch
// that is out of date writes nothing and raises no error.
const stillCurrent = `current_setting('halfspan.current')::boolean`

const (
	// A row that changed while its lock was awaited is compared again, so it is not counted.
	noteUnchanged = `SELECT CASE WHEN count(*) < cardinality($1::text[]) THEN set_config('halfspan.current', 'false', true) END FROM `
	lockSessions  = noteUnchanged + `(SELECT FROM unnest($1::text[], $2::bigint[]) AS seen(id, version)
		JOIN sessions USING (id, version) ORDER BY id FOR UPDATE OF sessions) locked`
	lockShared = noteUnchanged + `(SELECT FROM unnest($1::text[], $2::bigint[]) AS seen(key, version)
		JOIN shared USING (key, version) ORDER BY key FOR UPDATE OF shared) locked`

	checkCurrent = `
		SELECT now, set_config('halfspan.current', (
			now > $1 AND now < $2 AND current_setting('halfspan.current', true) IS DISTINCT FROM 'false'
			AND NOT EXISTS (SELECT FROM unnest($3::text[], $4::bigint[]) AS seen(id, version)
				WHERE seen.version <> coalesce((SELECT version FROM sessions WHERE id = seen.id), 0))
			AND NOT EXISTS (SELECT FROM unnest($5::text[], $6::bigint[]) AS seen(key, version)
				WHERE seen.version <> coalesce((SELECT version FROM shared WHERE key = seen.key), 0))
		)::text, true)::boolean
		FROM halfspan_now() AS now`

	sessionRows = `unnest($1::text[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::text[],
		$7::timestamptz[], $8::timestamptz[], $9::bigint[], $10::text[], $11::text[])
		AS new(id, version, site, status, subject, address, opened_at, expires_at, seq, head, state)`
	insertSessions = `INSERT INTO sessions (id, version, site, status, subject, address, opened_at, expires_at, seq, head, state)
		SELECT * FROM ` + sessionRows + ` WHERE ` + stillCurrent + ` ORDER BY id`
	updateSessions = `UPDATE sessions SET (version, status, subject, expires_at, seq, head, state) =
		(new.version, new.status, new.subject, new.expires_at, new.seq, new.head, new.state)
		FROM ` + sessionRows + ` WHERE sessions.id = new.id AND ` + stillCurrent

	sharedRows   = `unnest($1::text[], $2::bigint[], $3::timestamptz[], $4::text[]) AS new(key, version, keep_until, state)`
	insertShared = `INSERT INTO shared (key, version, keep_until, state)
		SELECT * FROM ` + sharedRows + ` WHERE ` + stillCurrent + ` ORDER BY key`
	updateShared = `UPDATE shared SET (version, keep_until, state) = (new.version, new.keep_until, new.state)
		FROM ` + sharedRows + ` WHERE shared.key = new.key AND ` + stillCurrent
	deleteShared = `DELETE FROM shared WHERE key = ANY($1) AND ` + stillCurrent

	insertEvidence = `INSERT INTO evidence (session_id, seq, lines)
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[]) WHERE ` + stillCurrent
)

// checked is the database's answer to a commit.
type checked struct {
	now     time.Time
	current bool
}

// commit returns the batch as one pipeline: lock the sessions and then the shared documents that it
// edits, in key order and at the versions it saw; check in the next statement that the rest of what
// it saw and every deadline still hold; and write. A row that did not exist cannot be locked; a
// rival insert then fails on its primary key.
//
// fresh names documents that this transaction has only just read, which need no second check
// unless they are edited.
func (b *batch) commit(fresh map[docKey]stored, result *checked) *pgx.Batch {
	var seen, created, updated, deleted [2][]*doc
	for key, d := range b.docs {
		switch {
		case !d.edited():
			if _, ok := fresh[key]; !ok {
				seen[d.table] = append(seen[d.table], d)
			}
		case d.before.version == 0:
			seen[d.table], created[d.table] = append(seen[d.table], d), append(created[d.table], d)
		case d.after.version == 0:
			deleted[d.table] = append(deleted[d.table], d)
		default:
			updated[d.table] = append(updated[d.table], d)
		}
	}

	pipeline := &pgx.Batch{}
	queue := func(sql string, docs []*doc, args func([]*doc) []any) {
		if len(docs) > 0 {
			pipeline.Queue(sql, args(docs)...)
		}
	}
	queue(lockSessions, updated[sessionsTable], versionArgs)
	queue(lockShared, slices.Concat(updated[sharedTable], deleted[sharedTable]), versionArgs)
	pipeline.Queue(checkCurrent, b.now.Add(-limits.ClockDrift), b.deadline,
		keys(seen[sessionsTable]), seenVersions(seen[sessionsTable]),
		keys(seen[sharedTable]), seenVersions(seen[sharedTable]),
	).QueryRow(func(row pgx.Row) error { return row.Scan(&result.now, &result.current) })

	queue(insertSessions, created[sessionsTable], sessionArgs)
	queue(updateSessions, updated[sessionsTable], sessionArgs)
	queue(insertShared, created[sharedTable], sharedArgs)
	queue(updateShared, updated[sharedTable], sharedArgs)
	queue(deleteShared, deleted[sharedTable], keyArgs)
	if rows := slices.Collect(maps.Values(b.evidence)); len(rows) > 0 {
		pipeline.Queue(insertEvidence,
			column(rows, func(r *evidenceRows) string { return r.sessionID }),
			column(rows, func(r *evidenceRows) int64 { return r.seq }),
			column(rows, func(r *evidenceRows) []byte { return r.lines }))
	}
	b.queueDispatches(pipeline)
	for _, s := range b.statements {
		pipeline.Queue(s.sql, s.args...)
	}
	return pipeline
}

func keys(docs []*doc) []string { return column(docs, func(d *doc) string { return d.key }) }
func keyArgs(docs []*doc) []any { return []any{keys(docs)} }

func versionArgs(docs []*doc) []any { return []any{keys(docs), seenVersions(docs)} }

func seenVersions(docs []*doc) []int64 {
	return column(docs, func(d *doc) int64 { return d.before.version })
}

func newVersions(docs []*doc) []int64 {
	return column(docs, func(d *doc) int64 { return d.after.version })
}

func newStates(docs []*doc) [][]byte {
	return column(docs, func(d *doc) []byte { return d.after.state })
}

func sessionArgs(docs []*doc) []any {
	index := column(docs, func(d *doc) SessionIndex {
		return d.value.(indexed).Index() // Session's constraint ensures it.
	})
	return []any{
		keys(docs), newVersions(docs),
		column(index, func(i SessionIndex) string { return i.Site }),
		column(index, func(i SessionIndex) string { return i.Status }),
		column(index, func(i SessionIndex) string { return i.Subject }),
		column(index, func(i SessionIndex) string { return i.Address }),
		column(index, func(i SessionIndex) time.Time { return i.OpenedAt }),
		column(index, func(i SessionIndex) time.Time { return i.ExpiresAt }),
		column(index, func(i SessionIndex) int64 { return i.Seq }),
		column(index, func(i SessionIndex) string { return i.Head }),
		newStates(docs),
	}
}

func sharedArgs(docs []*doc) []any {
	keepUntil := column(docs, func(d *doc) *time.Time {
		if expiring, ok := d.value.(interface{ KeepUntil() time.Time }); ok {
			return new(expiring.KeepUntil())
		}
		return nil
	})
	return []any{keys(docs), newVersions(docs), keepUntil, newStates(docs)}
}
