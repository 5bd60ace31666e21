package store

import (
	"time"
)

// A Tx is what one change sees and adds. It is valid only inside the function given to Change.
type Tx struct {
	sessionID string
	batch     *batch
}

// Change runs decide on the current state of a session and of whatever shared documents it
// loads, and returns once its edits are durable. Concurrent changes share a commit.
//
// decide runs again if what it saw was out of date, so it must do no I/O and must be quick. Its
// edits are committed even when it returns an error, since a refusal is recorded too. Any other
// error means that the commit is not confirmed, and may or may not have happened.
func (s *Store) Change(sessionID string, decide func(*Tx) error) error {
	return <-s.Queue(sessionID, decide)
}

// Queue is Change without the wait. Later changes through this Store see this one.
func (s *Store) Queue(sessionID string, decide func(*Tx) error) <-chan error {
	return s.writer.enqueue(sessionID, decide)
}

// Now is the database's clock.
func (tx *Tx) Now() time.Time { return tx.batch.now }

// Before reports whether deadline is still ahead. If so, the database commits only while it is.
func (tx *Tx) Before(deadline time.Time) bool {
	if !tx.batch.now.Before(deadline) {
		return false
	}
	if deadline.Before(tx.batch.deadline) {
		tx.batch.deadline = deadline
	}
	return true
}

// A SessionIndex is the part of a session's state that has columns of its own.
type SessionIndex struct {
	Site, Status, Subject, Address string
	OpenedAt, ExpiresAt            time.Time
	Seq                            int64
	Head                           string
}

type indexed interface{ Index() SessionIndex }

// Session returns the change's session for reading and editing. One that does not exist is zero.
func Session[T any, P interface {
	*T
	indexed
}](tx *Tx) *T {
	return load[T](tx.batch, docKey{sessionsTable, tx.sessionID})
}

// Shared returns a document that sessions have in common, for reading and editing. The zero value
// takes no row. A T with a KeepUntil() time.Time method is pruned after that time.
func Shared[T any](tx *Tx, key string) *T {
	return load[T](tx.batch, docKey{sharedTable, key})
}

// Append adds record number seq to the session's evidence. It keeps line.
func (tx *Tx) Append(seq int64, line []byte) {
	b := tx.batch
	if rows := b.evidence[tx.sessionID]; rows == nil {
		b.evidence[tx.sessionID] = &evidenceRows{tx.sessionID, seq, append(line, '\n')}
	} else {
		rows.lines = append(append(rows.lines, line...), '\n')
	}
}

// Notify tells every listener of topic once the change commits.
func (tx *Tx) Notify(topic string) {
	tx.write(`SELECT pg_notify('`+channel+`', $1) WHERE `+stillCurrent, topic)
}

// write adds a statement to the commit. It must take effect only under stillCurrent.
func (tx *Tx) write(sql string, args ...any) {
	tx.batch.statements = append(tx.batch.statements, statement{sql, args})
}
