package demo

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// The locks in a data folder by which MCP servers share one stage. The system frees a lock when
// its holder dies, so a server that is killed is not waited for.
const (
	// seatsLock is shared by the servers. The stage takes it once they have all left.
	seatsLock = "seats.lock"
	// stageLock is held by the stage's process.
	stageLock = "stage.lock"
	// doorLock lets one server at a time come or go.
	doorLock = "door.lock"
)

func lockIn(dir, name string) *flock.Flock { return flock.New(filepath.Join(dir, name)) }

// ServeShared runs the stage in dir for as long as anyone has a Seat at it. It writes the stage's
// addresses to out as soon as they are taken: connections then wait until it is ready.
func ServeShared(ctx context.Context, dir string, log *slog.Logger, out io.Writer) (err error) {
	running, seats := lockIn(dir, stageLock), lockIn(dir, seatsLock)
	if alone, err := running.TryLock(); !alone {
		return errors.Join(errors.New("the demo is already running in "+dir), err)
	}
	// The seats stay taken until the process ends, so whoever gets one next finds no stage running.
	defer runtime.KeepAlive(seats)
	defer func() { err = errors.Join(err, running.Unlock()) }()
	ctx, end := context.WithCancel(ctx)
	defer end()
	go func() {
		_ = seats.Lock() // Without it, nothing could ever end the stage.
		end()
	}()

	s, err := newStage(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop()) }()
	if err := json.NewEncoder(out).Encode(s.Addresses); err != nil {
		return err
	}
	if err := s.start(ctx, log, rigging{}); err != nil {
		return err
	}
	return s.wait(ctx)
}
