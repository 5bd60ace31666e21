package store_test

import (
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"halfspan/store"
	"halfspan/store/storetest"
)

func TestASlowCommitIsMirroredAndRepeatsNoOthers(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	url := storetest.URL(t)
	db, err := store.Open(t.Context(), url)
	check(err)
	defer db.Close()
	var cursor store.Cursor
	expect := func(want ...string) {
		t.Helper()
		var got []string
		cursor, err = db.ReadMirror(t.Context(), cursor, func(b store.Binding) { got = append(got, b.Fingerprint) }, func(string, bool) {})
		if check(err); !slices.Equal(got, want) {
			t.Fatalf("read %q, want %q", got, want)
		}
	}
	const bind = `INSERT INTO bindings (fingerprint, session_id, subject) VALUES ($1, 's', '')`
	storetest.Exec(t, url, bind, "first")
	expect("first")

	conn, err := pgx.Connect(t.Context(), url)
	check(err)
	defer conn.Close(t.Context())
	slow, err := conn.Begin(t.Context())
	check(err)
	_, err = slow.Exec(t.Context(), bind, "slow")
	check(err)
	storetest.Exec(t, url, bind, "quick")
	expect("quick")
	expect()
	check(slow.Commit(t.Context()))
	expect("slow")
	expect()
}
