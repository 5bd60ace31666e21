package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"halfspan/workflows/limits"
)

type table int

const (
	sessionsTable table = iota
	sharedTable
)

type docKey struct {
	table table
	key   string
}

// stored is a document as the database last held it. Version 0 means that it had no row.
type stored struct {
	version int64
	state   []byte
}

// A doc is a document that some change in a batch has loaded.
type doc struct {
	docKey
	before, after stored
	value         any
	zero          func() any
}

func (d *doc) edited() bool { return d.after.version != d.before.version }

type evidenceRows struct {
	sessionID string
	seq       int64
	lines     []byte
}

type statement struct {
	sql  string
	args []any
}

// A batch is one attempt at a group of changes. They run in order on one copy of each document,
// so together they cannot overspend what each alone could spend.
type batch struct {
	now, deadline time.Time
	known         func(docKey) stored

	docs       map[docKey]*doc
	evidence   map[string]*evidenceRows
	sent       []Dispatch
	ended      map[string]Dispatch
	statements []statement

	afterCommit []func()
}

func newBatch(now time.Time, known func(docKey) stored) *batch {
	return &batch{
		now: now, deadline: now.Add(limits.ClockDrift), known: known,
		docs: map[docKey]*doc{}, evidence: map[string]*evidenceRows{}, ended: map[string]Dispatch{},
	}
}

// load assumes that a document it knows nothing of does not exist. The commit checks that too.
func load[T any](b *batch, key docKey) *T {
	d := b.docs[key]
	if d == nil {
		d = &doc{docKey: key, before: b.known(key), value: new(T), zero: func() any { return new(T) }}
		if d.before.version != 0 {
			if err := json.Unmarshal(d.before.state, d.value); err != nil {
				panic(fmt.Errorf("stored document %q is damaged: %w", key.key, err))
			}
		}
		b.docs[key] = d
	}
	return d.value.(*T) // A key has one type; run reports the panic.
}

// run applies the changes and encodes what they leave. A change that panics may have left half an
// edit, so it is named and the batch must be thrown away.
func (b *batch) run(changes []*change) (broken *change, err error) {
	var running *change
	defer func() {
		if cause := recover(); cause != nil {
			broken, err = running, fmt.Errorf("a change panicked: %v", cause)
		}
	}()
	for _, c := range changes {
		running = c
		c.answer = c.decide(&Tx{c.sessionID, b})
	}
	running = nil
	for _, d := range b.docs {
		if err := d.encode(); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (d *doc) encode() error {
	d.after = d.before
	state, err := json.Marshal(d.value)
	if err != nil || bytes.Equal(state, d.before.state) {
		return err
	}
	zero, err := json.Marshal(d.zero())
	if bytes.Equal(state, zero) {
		d.after = stored{}
	} else {
		d.after = stored{version: rand.Int64() | 1, state: state} //nolint:gosec // Unique, not secret.
	}
	return err
}
