//go:build unix

package localpg

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"halfspan/workflows/limits"
)

// A Server is this process's use of a private PostgreSQL, as its host or as a guest.
type Server struct {
	url  string
	stop func() error
}

// Start returns once the cluster in dir accepts connections. It creates the cluster if there is
// none, and starts it unless another process already runs it. The context bounds only the start.
func Start(ctx context.Context, dir string) (_ *Server, err error) {
	defer func() {
		if err != nil && !errors.Is(err, errNotInstalled) {
			err = fmt.Errorf("private PostgreSQL in %s: %w", dir, err)
		}
	}()
	f, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	postgres, err := f.hostOrJoin(ctx)
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var keeper errgroup.Group
	keeper.Go(func() error { return f.keepRunning(life, postgres) })
	s := &Server{f.url, sync.OnceValue(func() error {
		end()
		return errors.Join(keeper.Wait(), f.close())
	})}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// URL is the connection string. It holds no secret, and works for this user until Stop.
func (s *Server) URL() string { return s.url }

// Stop shuts the host's server down and waits for it. A guest only lets go. It may be repeated.
func (s *Server) Stop() error { return s.stop() }

// hostOrJoin waits for a server to answer, and returns the one that it started, even with an error.
// It polls because PostgreSQL has no portable signal for being ready.
func (f *folder) hostOrJoin(ctx context.Context) (postgres *process, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limits.DatabaseStart,
		fmt.Errorf("no answer within %v; see %s there", limits.DatabaseStart, logName))
	defer cancel()
	var exited <-chan struct{}
	for {
		if postgres == nil {
			if postgres, err = f.tryHosting(ctx); err != nil {
				return nil, err
			} else if postgres != nil {
				exited = postgres.exited
			}
		}
		if conn, err := pgconn.Connect(ctx, f.url); err == nil {
			_ = conn.Close(ctx) // It has answered, which is all that was asked.
			return postgres, nil
		}
		select {
		case <-ctx.Done():
			return postgres, context.Cause(ctx)
		case <-exited:
			return nil, fmt.Errorf("the server did not start: %s", f.logTail())
		case <-time.After(limits.DatabaseReadyPoll):
		}
	}
}

// keepRunning starts a server whenever there is none, be it that one crashed or that its host left.
// When ctx ends, it stops the server if that is its own.
func (f *folder) keepRunning(ctx context.Context, postgres *process) error {
	var err error
	for {
		if postgres != nil {
			select {
			case <-ctx.Done():
				return postgres.stop()
			case <-postgres.exited:
			}
		}
		pause := limits.DatabaseTakeoverPoll
		if postgres != nil || err != nil { // Callers learn of either as refused connections.
			pause = limits.DatabaseRetry
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		postgres, err = f.tryHosting(ctx)
	}
}
