package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5" //nolint:depguard // Opening the store migrates, and doctor must change nothing.
)

// A survey is what a database says of itself.
type survey struct {
	major                    int
	fsync, synchronousCommit string
	standby                  bool
	// ahead is how far this machine's clock is ahead of the database's, give or take margin.
	ahead, margin time.Duration
	keyChecks     map[string]string // nil until a guardian has started on it
}

func inspect(ctx context.Context, url string) (s survey, err error) {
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
	).Scan(&s.major, &s.fsync, &s.synchronousCommit, &s.standby, &now, &migrated)
	s.margin = time.Since(asked) / 2
	s.ahead = asked.Add(s.margin).Sub(now)
	if err == nil && migrated {
		err = conn.QueryRow(ctx, `SELECT json_object_agg(id, check_value) FROM key_checks`).Scan(&s.keyChecks)
	}
	return s, err
}
