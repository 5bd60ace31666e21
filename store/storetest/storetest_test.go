package storetest_test

import (
	"testing"
	"time"

	"halfspan/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestEachDatabaseHasItsOwnClockAndMovesAddUp(t *testing.T) {
	t.Parallel()
	moved, still := storetest.URL(t), storetest.URL(t)
	for _, url := range []string{moved, still} {
		storetest.Exec(t, url, `CREATE FUNCTION halfspan_now() RETURNS timestamptz LANGUAGE sql AS 'SELECT clock_timestamp()'`)
	}
	storetest.Advance(t, moved, 25*time.Hour)
	storetest.Advance(t, moved, time.Hour)
	for url, want := range map[string]int{moved: 26, still: 0} {
		got := storetest.Value[int](t, url, `SELECT round(extract(epoch FROM halfspan_now() - clock_timestamp()) / 3600)::int`)
		if got != want {
			t.Errorf("the clock is %d hours ahead, want %d", got, want)
		}
	}
}
