// Package storetest gives each test an empty database of its own, on one real PostgreSQL per test
// binary. It does not import the store, so the store's own tests can use it.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"halfspan/store/localpg"
)

var (
	inMain    bool
	dir       string
	running   *localpg.Server
	databases atomic.Int64
)

// cluster starts on first use, so tests that need no database do not wait for one.
var cluster = sync.OnceValues(func() (_ *localpg.Server, err error) {
	if dir, err = os.MkdirTemp("", "halfspan-test-"); err != nil {
		return nil, err
	}
	running, err = localpg.Start(context.Background(), dir)
	return running, err
})

// Main runs a package's tests and then removes the cluster. Call it from TestMain; it exits.
func Main(m interface{ Run() int }) {
	inMain = true
	code := m.Run()
	var err error
	if running != nil {
		err = running.Stop()
	}
	if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
		fmt.Fprintln(os.Stderr, "storetest:", err)
		code = 1
	}
	os.Exit(code)
}

// URL returns the connection string of a new, empty database that lasts until the test ends.
func URL(t testing.TB) string {
	t.Helper()
	if !inMain {
		t.Fatal("storetest: add `func TestMain(m *testing.M) { storetest.Main(m) }` to this package")
	}
	server, err := cluster()
	if err != nil {
		t.Fatal(err)
	}
	address, err := url.Parse(server.URL())
	if err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprintf("test_%d", databases.Add(1))
	Exec(t, server.URL(), "CREATE DATABASE "+name)
	// Dropping it at once keeps its pages from ever being written out.
	t.Cleanup(func() { Exec(t, server.URL(), "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// Advance moves a migrated database's clock forward by d, on top of any earlier move.
func Advance(t testing.TB, databaseURL string, d time.Duration) {
	t.Helper()
	Exec(t, databaseURL, fmt.Sprintf(`DO $$ BEGIN EXECUTE format(
		'CREATE OR REPLACE FUNCTION halfspan_now() RETURNS timestamptz LANGUAGE sql VOLATILE AS %%L',
		format('SELECT clock_timestamp() + interval ''%%s seconds''',
			round(extract(epoch FROM halfspan_now() - clock_timestamp())::numeric + %f, 3)));
		END $$`, d.Seconds()))
}

// Exec runs one statement on a connection of its own.
func Exec(t testing.TB, databaseURL, sql string, args ...any) {
	t.Helper()
	conn := connect(t, databaseURL)
	defer conn.Close(context.Background())
	if _, err := conn.Exec(context.Background(), sql, args...); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

// Value returns the one value that a query selects.
func Value[T any](t testing.TB, databaseURL, sql string, args ...any) T {
	t.Helper()
	conn := connect(t, databaseURL)
	defer conn.Close(context.Background())
	var value T
	if err := conn.QueryRow(context.Background(), sql, args...).Scan(&value); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return value
}

// connect ignores the test's context, which has ended by the time that cleanups run.
func connect(t testing.TB, databaseURL string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}
