package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/permit"
	"halfspan/store"
	"halfspan/store/localpg"
	"halfspan/workflows/limits"
)

func checkStorage(ctx context.Context, where server.Storage) []Finding {
	ctx, cancel := context.WithTimeout(ctx, limits.DoctorCall)
	defer cancel()
	s, err := reach(ctx, where)
	if err != nil {
		unchecked := warning("Mend the database first.", "Not checked.")
		database := failed("Start halfspan serve, and give doctor the same DATABASE_URL and --data.", "The database cannot be reached: %v.", err)
		return []Finding{database.named("database"), unchecked.named("keys"), unchecked.named("clock")}
	}
	return []Finding{s.checkDatabase().named("database"), s.checkKeys(server.KeyFile(where.Dir)).named("keys"), s.checkClock().named("clock")}
}

// reach joins a private PostgreSQL only if it runs: starting one would write to its folder.
func reach(ctx context.Context, where server.Storage) (survey, error) {
	if where.DatabaseURL != "" {
		return inspect(ctx, where.DatabaseURL)
	}
	if !localpg.RunsIn(where.Dir) {
		return survey{}, fmt.Errorf("DATABASE_URL is not set, and no private PostgreSQL of this user's runs in %s", where.Dir)
	}
	private, err := localpg.Start(ctx, where.Dir)
	if err != nil {
		return survey{}, err
	}
	s, err := inspect(ctx, private.URL())
	return s, errors.Join(err, private.Stop())
}

// A survey is what the database says of itself, with the checks of it.
type survey store.Survey

func inspect(ctx context.Context, url string) (survey, error) {
	s, err := store.Inspect(ctx, url)
	return survey(s), err
}

func (s survey) checkDatabase() Finding {
	switch {
	case s.Standby:
		return failed("Point DATABASE_URL at the primary.", "The database is a standby, which takes no writes.")
	case s.Fsync != "on":
		return failed("Set fsync = on.", "fsync is off, so after a power cut a spent permit could be used again.")
	case s.Major < limits.OldestPostgres:
		return warning("Upgrade it.", "PostgreSQL %d is older than %d, the oldest that Halfspan is tested on.", s.Major, limits.OldestPostgres)
	case s.SynchronousCommit == "off":
		return warning("Set synchronous_commit = on.", "synchronous_commit is off. Halfspan turns it on for its own connections, which a transaction pooler may undo.")
	}
	return ok("PostgreSQL %d answers, with fsync on and synchronous_commit %s.", s.Major, s.SynchronousCommit)
}

func (s survey) checkKeys(path string) Finding {
	const next = "Give --data the folder that halfspan serve uses."
	// LoadKeys would make a missing file.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && s.KeyChecks == nil {
		return warning("Start halfspan serve, which makes them.", "There are no keys yet, in %s or in the database.", path)
	} else if err != nil {
		return failed(next, "The key file cannot be read: %v.", err)
	}
	keys, err := permit.LoadKeys(path)
	if err == nil {
		err = keys.Agree(s.KeyChecks)
	}
	switch {
	case err != nil:
		return failed(next, "%v.", err)
	case s.KeyChecks == nil:
		return warning("Check DATABASE_URL, or start halfspan serve.", "No guardian has started on this database.")
	}
	return ok("%s agrees with the database.", path)
}

func (s survey) checkClock() Finding {
	const next = "Synchronise both with NTP. Deadlines follow the database's."
	const differ = "This machine's clock and the database's differ by %v."
	gap := s.Ahead.Abs().Round(time.Millisecond)
	switch {
	case gap-s.Margin > limits.ClockFault:
		return failed(next, differ, gap)
	case gap-s.Margin > limits.ClockNotice:
		return warning(next, differ, gap)
	}
	return ok(differ, gap)
}
