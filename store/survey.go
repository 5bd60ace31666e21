package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Survey is what a database says of itself.
type Survey struct {
	Major                    int
	Fsync, SynchronousCommit string
	Standby                  bool
	// Ahead is how far this machine's clock is ahead of the database's, give or take Margin.
	Ahead, Margin time.Duration
	KeyChecks     map[string]string // nil until a guardian has started on it
}

// Inspect surveys a database without migrating or changing it.
func Inspect(ctx context.Context, url string) (s Survey, err error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return s, errors.New("its address cannot be read") // The cause would quote it, perhaps with its password.
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return s, err
	}
	defer conn.Close(ctx)
	var now time.Time
	var migrated bool
	asked := time.Now()
	err = conn.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, current_setting('fsync'), current_setting('synchronous_commit'),
			pg_is_in_recovery(), clock_timestamp(), to_regclass('key_checks') IS NOT NULL`,
	).Scan(&s.Major, &s.Fsync, &s.SynchronousCommit, &s.Standby, &now, &migrated)
	s.Margin = time.Since(asked) / 2
	s.Ahead = asked.Add(s.Margin).Sub(now)
	if err == nil && migrated {
		err = conn.QueryRow(ctx, selectKeyChecks).Scan(&s.KeyChecks)
	}
	return s, err
}
