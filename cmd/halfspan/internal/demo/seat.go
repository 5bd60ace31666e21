package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

const logFile = "demo.log"

// A Seat is one MCP server's use of the stage in a data folder. The stage is a process of its own,
// so that the bank and its sessions outlive the server that happened to start it.
type Seat struct {
	Addresses
	dir  string
	logs io.Writer
	lock *flock.Flock

	mu        sync.Mutex
	enrolled  bool
	enrolment string // what became of the invitation, once there is one
}

// Join takes a seat, and starts the stage unless it is running. It does not wait until it is Ready.
// logs is read by the person, and not by the agent.
func Join(ctx context.Context, dir string, logs io.Writer) (*Seat, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("the demo cannot keep its data: %w; name another folder with --data", err)
	}
	s := &Seat{dir: dir, logs: logs, lock: lockIn(dir, seatsLock)}
	var err error
	if s.Addresses, err = s.raiseStage(ctx); err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	return s, nil
}

func (s *Seat) atDoor(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limits.DemoDoor)
	defer cancel()
	door := lockIn(s.dir, doorLock)
	_, err := door.TryLockContext(ctx, limits.DemoPoll)
	if err == nil {
		err = errors.Join(do(ctx), door.Unlock())
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the demo in %s is slow to stop: see %s there, and try again", s.dir, logFile)
	}
	return err
}

func (s *Seat) raiseStage(ctx context.Context) (at Addresses, err error) {
	err = s.atDoor(ctx, func(ctx context.Context) error {
		if _, err := s.lock.TryRLockContext(ctx, limits.DemoPoll); err != nil {
			return err
		}
		running := lockIn(s.dir, stageLock)
		absent, err := running.TryLock()
		if absent {
			err = errors.Join(running.Unlock(), s.spawn())
		}
		at = lastAddresses(s.dir)
		return err
	})
	return at, err
}

// spawn returns once the stage has its ports. The stage gets none of this process's streams, whose
// end a client waits for.
func (s *Seat) spawn() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(s.dir, logFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(self, "demo", "--shared", "--data", s.dir)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = s.dir, log, detached
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err = out.Read(make([]byte, 1))
	go cmd.Wait() //nolint:errcheck // Its log says how it ended.
	if err != nil {
		return s.failure(err)
	}
	return nil
}

// failure prefers the stage's last words to cause.
func (s *Seat) failure(cause error) error {
	log, _ := os.ReadFile(filepath.Join(s.dir, logFile)) // Without it there is still the cause.
	if _, words, found := strings.Cut(string(log), "halfspan: error: "); found {
		cause = errors.New(strings.Join(strings.Fields(words), " "))
	}
	return fmt.Errorf("the demo did not start: %w", cause)
}

// Ready returns once the stage serves. It starts one that has failed again, since what that lacked
// may have been installed meanwhile.
func (s *Seat) Ready(ctx context.Context) error {
	if s.probe(ctx) == nil {
		return nil
	}
	at, err := s.raiseStage(ctx)
	if err != nil {
		return err
	}
	if at != s.Addresses {
		return errors.New("the demo has moved to other ports: restart this MCP server")
	}
	if err := s.probe(ctx); err != nil {
		return s.failure(err)
	}
	return nil
}

func (s *Seat) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, limits.DatabaseStart)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Site+protocol.ReadyPath, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// Leave gives up the seat. The last to leave waits until the stage has stopped.
func (s *Seat) Leave() error {
	return s.atDoor(context.Background(), func(ctx context.Context) error {
		if err := s.lock.Unlock(); err != nil {
			return err
		}
		if others, err := s.othersSeated(); others || err != nil {
			return err
		}
		running := lockIn(s.dir, stageLock)
		_, err := running.TryLockContext(ctx, limits.DemoPoll)
		return errors.Join(err, running.Unlock())
	})
}

// othersSeated tells the servers' shared hold on the seats from none, and from the stage's sole one.
func (s *Seat) othersSeated() (bool, error) {
	if free, err := s.lock.TryLock(); free || err != nil {
		return false, errors.Join(err, s.lock.Unlock())
	}
	shared, err := s.lock.TryRLock()
	return shared, errors.Join(err, s.lock.Unlock())
}
