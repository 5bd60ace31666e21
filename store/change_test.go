package store_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"halfspan/store"
	"halfspan/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

type counter struct{ N int }

func (counter) Index() store.SessionIndex { return store.SessionIndex{} }

func open(t *testing.T, url string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

var errSpent = errors.New("spent")

func TestRivalStoresCannotOverspend(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	stores := []*store.Store{open(t, url), open(t, url), open(t, url)}
	const budget, tries = 400, 900
	var granted atomic.Int64
	var racing sync.WaitGroup
	for worker := range 30 {
		racing.Go(func() {
			for try := range tries / 30 {
				err := stores[(worker+try)%3].Change(fmt.Sprint("s", try%7), func(tx *store.Tx) error {
					spent := store.Shared[counter](tx, "budget")
					if spent.N == budget {
						return errSpent
					}
					session := store.Session[counter](tx)
					spent.N++
					session.N++
					tx.Append(int64(session.N), []byte("spent"))
					return nil
				})
				if err == nil {
					granted.Add(1)
				} else if !errors.Is(err, errSpent) {
					t.Error(err)
				}
			}
		})
	}
	racing.Wait()
	records := storetest.Value[string](t, url, `SELECT string_agg(lines, '') FROM evidence`)
	if granted.Load() != budget || strings.Count(records, "\n") != budget {
		t.Errorf("granted %d with %d records, want %d of each", granted.Load(), strings.Count(records, "\n"), budget)
	}
}

func TestAReadIsNeverStale(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	stores := []*store.Store{open(t, url), open(t, url)}
	for want := range 6 {
		var got int
		err := errors.Join(
			stores[want%2].Change("s", func(tx *store.Tx) error { store.Shared[counter](tx, "k").N = want; return nil }),
			stores[1-want%2].Change("s", func(tx *store.Tx) error { got = store.Shared[counter](tx, "k").N; return nil }),
		)
		if err != nil || got != want {
			t.Fatalf("read %d, %v after another store wrote %d", got, err, want)
		}
	}
}

func TestTheDatabaseEnforcesDeadlines(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	s := open(t, url)
	var deadline time.Time
	if err := s.Change("s", func(tx *store.Tx) error { deadline = tx.Now().Add(time.Minute); return nil }); err != nil {
		t.Fatal(err)
	}
	spend := func(tx *store.Tx) error {
		if !tx.Before(deadline) {
			return errSpent
		}
		store.Session[counter](tx).N++
		return nil
	}
	if err := s.Change("s", spend); err != nil {
		t.Fatal(err)
	}
	storetest.Advance(t, url, time.Minute)
	if err := s.Change("s", spend); !errors.Is(err, errSpent) {
		t.Errorf("got %v after the database's clock passed the deadline", err)
	}
	if state := storetest.Value[string](t, url, `SELECT state FROM sessions`); state != `{"N":1}` {
		t.Errorf("stored %s", state)
	}
}

func TestAPanicLosesOnlyItsOwnChange(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	s := open(t, url)
	var answers []<-chan error
	for i := range 9 {
		answers = append(answers, s.Queue("s", func(tx *store.Tx) error {
			if store.Session[counter](tx).N++; i == 4 {
				panic("half done")
			}
			return nil
		}))
	}
	for i, answer := range answers {
		if err := <-answer; (err != nil) != (i == 4) {
			t.Errorf("change %d: %v", i, err)
		}
	}
	if state := storetest.Value[string](t, url, `SELECT state FROM sessions`); state != `{"N":8}` {
		t.Errorf("stored %s", state)
	}
}

func TestADispatchIsRecordedOnce(t *testing.T) {
	t.Parallel()
	s := open(t, storetest.URL(t))
	add := func(tx *store.Tx) error { tx.AddDispatch(store.Dispatch{ID: "d"}); return nil }
	if first, second := s.Change("s", add), s.Change("s", add); first != nil || second == nil {
		t.Errorf("got %v and then %v", first, second)
	}
}
