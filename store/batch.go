package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/goccy/go-json"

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
		d = &doc{docKey: key, before: b.known(key), value: new(T)}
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
	blanks := map[reflect.Type][]byte{}
	for _, d := range b.docs {
		if err := d.encode(blanks); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// encode gives the document a new version if it was edited, and no row if that left it blank.
// blanks keeps the encoding of each type's zero value.
func (d *doc) encode(blanks map[reflect.Type][]byte) error {
	d.after = d.before
	value := reflect.ValueOf(d.value).Elem()
	if d.before.version == 0 && value.IsZero() {
		return nil
	}
	state, err := json.Marshal(d.value)
	if err != nil || bytes.Equal(state, d.before.state) {
		return err
	}
	if blanks[value.Type()] == nil {
		blanks[value.Type()], err = json.Marshal(reflect.New(value.Type()).Interface())
	}
	if bytes.Equal(state, blanks[value.Type()]) {
		d.after = stored{}
	} else {
		d.after = stored{version: rand.Int64() | 1, state: state} //nolint:gosec // Unique, not secret.
	}
	return err
}
