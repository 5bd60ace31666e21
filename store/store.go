// Package store holds all of Halfspan's SQL. It makes changes atomic, current and durable, and
// does not know what they mean.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"halfspan/migrations"
	"halfspan/workflows/limits"
)

// ErrNotFound means that no such row exists.
var ErrNotFound = errors.New("not found")

// A Store is a PostgreSQL database with Halfspan's schema.
type Store struct {
	pool   *pgxpool.Pool
	writer *writer
}

// Open connects, and applies any migrations that are due.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("cannot read the database address: %w", err)
	}
	config.ConnConfig.ConnectTimeout = limits.Database
	config.AfterConnect = requireDurability
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Store{pool: pool}
	if err = migrate(ctx, pool); err == nil {
		s.writer, err = startWriter(ctx, config.Copy())
	}
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot open the database: %w", err)
	}
	return s, nil
}

// Close commits the changes that are queued, and disconnects.
func (s *Store) Close() {
	s.writer.stop()
	s.pool.Close()
}

// Now reads the database's clock.
func (s *Store) Now(ctx context.Context) (now time.Time, err error) {
	err = s.pool.QueryRow(ctx, `SELECT halfspan_now()`).Scan(&now)
	return now, err
}

// requireDurability overrides server defaults under which a confirmed commit could be lost, or a
// check after a lock could read an old snapshot.
func requireDurability(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
		SET default_transaction_isolation = 'read committed'`)
	return err
}

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		return fmt.Errorf("its schema is version %d and this halfspan knows %d: upgrade halfspan", current, known)
	}
	return err
}

// all reads a query's rows into structs whose fields are in the columns' order.
func all[Row any](ctx context.Context, s *Store, sql string, args ...any) ([]Row, error) {
	rows, _ := s.pool.Query(ctx, sql, args...) // CollectRows reports the error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
}

// one is all for a query that finds at most one row.
func one[Row any](ctx context.Context, s *Store, sql string, args ...any) (row Row, err error) {
	rows, err := all[Row](ctx, s, sql, args...)
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}

// column turns one field of each row into an array for unnest.
func column[Row, Field any](rows []Row, field func(Row) Field) []Field {
	values := make([]Field, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}
