//go:build unix

package localpg

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"halfspan/workflows/limits"
)

const (
	readyPoll    = 5 * time.Millisecond
	takeoverPoll = 100 * time.Millisecond
)

// A Server is this process's use of a private PostgreSQL, as its host or as a guest.
type Server struct {
	folder    *folder
	stopWatch context.CancelFunc
	watching  sync.WaitGroup

	mu       sync.Mutex
	host     bool
	postgres *process // nil for a guest, and while halted
	stopped  bool
}

// Start returns once the cluster in dir accepts connections. It creates the cluster if there is
// none, and starts it unless another process already runs it. The context bounds only the start.
func Start(ctx context.Context, dir string) (*Server, error) {
	f, err := openFolder(dir)
	if err != nil {
		return nil, fmt.Errorf("private PostgreSQL in %s: %w", dir, err)
	}
	watch, stopWatch := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{folder: f, stopWatch: stopWatch}
	if err := s.hostOrJoin(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("private PostgreSQL in %s: %w", dir, err), s.Stop())
	}
	if !s.host {
		s.watching.Go(func() { s.succeedHost(watch) })
	}
	return s, nil
}

// URL is the connection string. It holds no secret, and works for this user until Stop.
func (s *Server) URL() string { return s.folder.url }

// Halt shuts the host's server down, keeping the folder and the URL for Restart.
func (s *Server) Halt() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.halt()
}

// Restart shuts the host's server down if it runs, and starts it again at the same URL.
func (s *Server) Restart(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.halt(); err != nil {
		return err
	}
	return s.launch(ctx)
}

// Stop shuts the host's server down and waits for it. A guest only lets go. It may be repeated.
func (s *Server) Stop() error {
	s.stopWatch()
	s.watching.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil
	}
	var err error
	if s.host {
		err = s.halt()
	}
	s.stopped, s.host = true, false
	return errors.Join(err, s.folder.close())
}

func (s *Server) hostOrJoin(ctx context.Context) error {
	return poll(ctx, func(ctx context.Context) (bool, error) {
		if hosting, err := s.tryHosting(ctx); hosting || err != nil {
			return true, err
		}
		return s.answers(ctx), nil
	})
}

// succeedHost keeps a long-lived guest served after a short-lived host has left.
func (s *Server) succeedHost(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(takeoverPoll):
		}
		// A failed launch is in the server's log, and reaches callers as refused connections.
		if hosting, _ := s.tryHosting(ctx); hosting {
			return
		}
	}
}

func (s *Server) tryHosting(ctx context.Context) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	locked, err := s.folder.tryLock()
	if !locked {
		return false, err
	}
	s.host = true
	return true, s.launch(ctx)
}

func (s *Server) launch(ctx context.Context) error {
	bin, err := s.folder.prepare(ctx)
	if err != nil {
		return err
	}
	if s.postgres, err = s.folder.startPostgres(bin); err != nil {
		return err
	}
	return poll(ctx, func(ctx context.Context) (bool, error) {
		select {
		case <-s.postgres.exited:
			return true, fmt.Errorf("the server did not start: %s", s.folder.logTail())
		default:
			return s.answers(ctx), nil
		}
	})
}

func (s *Server) halt() error {
	if !s.host {
		return errors.New("this process does not host the private PostgreSQL")
	}
	if s.postgres == nil {
		return nil
	}
	err := s.postgres.stop()
	s.postgres = nil
	return err
}

func (s *Server) answers(ctx context.Context) bool {
	conn, err := pgconn.Connect(ctx, s.URL())
	if err != nil {
		return false
	}
	_ = conn.Close(ctx)
	return true
}

// poll repeats try until it is done: PostgreSQL has no portable signal for being ready.
func poll(ctx context.Context, try func(context.Context) (done bool, err error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limits.DatabaseStart,
		fmt.Errorf("no answer within %v; see %s there", limits.DatabaseStart, logName))
	defer cancel()
	for {
		if done, err := try(ctx); done {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(readyPoll):
		}
	}
}
