package store_test

import (
	"testing"

	"halfspan/store"
	"halfspan/store/storetest"
)

func TestAChangeThatRunsTwiceIsToldOfOnce(t *testing.T) {
	t.Parallel()
	url, runs, told := storetest.URL(t), 0, 0
	// The second store has not seen the first one's document, so its first attempt is out of date.
	for range 2 {
		s, err := store.Open(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(s.Close)
		if err := s.Change("", func(tx *store.Tx) error {
			runs++
			*store.Shared[int](tx, "count")++
			tx.AfterCommit(func() { told++ })
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
	if runs < 3 || told != 2 {
		t.Errorf("two changes ran %d times and were told of %d times", runs, told)
	}
}
