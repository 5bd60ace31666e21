package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/permit"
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
	if !runsIn(where.Dir) {
		return survey{}, fmt.Errorf("DATABASE_URL is not set, and no private PostgreSQL of this user's runs in %s", where.Dir)
	}
	private, err := localpg.Start(ctx, where.Dir)
	if err != nil {
		return survey{}, err
	}
	s, err := inspect(ctx, private.URL())
	return s, errors.Join(err, private.Stop())
}

func runsIn(dir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, "postgres", "data", "postmaster.pid")) // Without it there is no id to scan.
	var pid int
	if _, err := fmt.Sscan(string(text), &pid); err != nil || pid <= 0 {
		return false
	}
	process, err := os.FindProcess(pid)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}

func (s survey) checkDatabase() Finding {
	switch {
	case s.standby:
		return failed("Point DATABASE_URL at the primary.", "The database is a standby, which takes no writes.")
	case s.fsync != "on":
		return failed("Set fsync = on.", "fsync is off, so after a power cut a spent permit could be used again.")
	case s.major < limits.OldestPostgres:
		return warning("Upgrade it.", "PostgreSQL %d is older than %d, the oldest that Halfspan is tested on.", s.major, limits.OldestPostgres)
	case s.synchronousCommit == "off":
		return warning("Set synchronous_commit = on.", "synchronous_commit is off. Halfspan turns it on for its own connections, which a transaction pooler may undo.")
	}
	return ok("PostgreSQL %d answers, with fsync on and synchronous_commit %s.", s.major, s.synchronousCommit)
}

func (s survey) checkKeys(path string) Finding {
	const next = "Give --data the folder that halfspan serve uses."
	// LoadKeys would make a missing file.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && s.keyChecks == nil {
		return warning("Start halfspan serve, which makes them.", "There are no keys yet, in %s or in the database.", path)
	} else if err != nil {
		return failed(next, "The key file cannot be read: %v.", err)
	}
	keys, err := permit.LoadKeys(path)
	if err == nil {
		err = keys.Agree(s.keyChecks)
	}
	switch {
	case err != nil:
		return failed(next, "%v.", err)
	case s.keyChecks == nil:
		return warning("Check DATABASE_URL, or start halfspan serve.", "No guardian has started on this database.")
	}
	return ok("%s agrees with the database.", path)
}

func (s survey) checkClock() Finding {
	const next = "Synchronise both with NTP. Deadlines follow the database's."
	const differ = "This machine's clock and the database's differ by %v."
	gap := s.ahead.Abs().Round(time.Millisecond)
	switch {
	case gap-s.margin > limits.ClockFault:
		return failed(next, differ, gap)
	case gap-s.margin > limits.ClockNotice:
		return warning(next, differ, gap)
	}
	return ok(differ, gap)
}
