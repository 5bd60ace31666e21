package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"halfspan/workflows/limits"
)

// Options choose how the browser starts.
type Options struct {
	Headed bool // show a window
}

// A Browser is one Chromium process with a temporary profile. It is safe for concurrent use.
type Browser struct {
	root    session
	headed  bool
	process *os.Process
	exited  chan struct{}
	close   func() error

	// mu guards what follows, and the state of every Tab.
	mu       sync.Mutex
	tabs     map[cdp.BrowserContextID]*Tab
	targets  map[target.SessionID]*attachment
	owners   map[cdp.FrameID]*Tab // of every frame, popup and worker
	newOwner signal
	recorder *Recorder
}

// Launch starts the browser. ctx bounds the start only: the browser runs until Close.
func Launch(ctx context.Context, options Options) (*Browser, error) {
	executable, err := Executable(options.Headed)
	if err != nil {
		return nil, err
	}
	profile, err := newProfile()
	if err != nil {
		return nil, fmt.Errorf("making the browser's temporary profile: %w", err)
	}
	log := filepath.Join(profile.path, "halfspan.log")
	b, err := start(executable, flags(options, profile.path), log)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", executable, err), profile.remove())
	}
	b.headed = options.Headed
	var sweep sync.WaitGroup
	sweep.Go(func() { sweepProfiles(filepath.Dir(profile.path)) })
	b.close = sync.OnceValue(func() error {
		b.stop()
		sweep.Wait()
		return profile.remove()
	})
	if err := b.holdEverything(ctx); err != nil {
		err = fmt.Errorf("%s did not start (set %s to use another browser): %w\n%s", executable, executableVariable, err, lastWords(log))
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// start runs the browser on a pipe. It exits when the pipe closes, so it cannot outlive us.
func start(executable string, flags []string, log string) (*Browser, error) {
	output, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer closeAll(output)
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	answers, theirAnswers, err := os.Pipe()
	if err != nil {
		closeAll(theirCommands, commands)
		return nil, err
	}
	defer closeAll(theirCommands, theirAnswers)
	cmd := exec.Command(executable, flags...) //nolint:noctx // It runs until Close.
	cmd.Stderr = output
	connect(cmd, theirCommands, theirAnswers)
	if err := cmd.Start(); err != nil {
		closeAll(commands, answers)
		return nil, err
	}
	life, end := context.WithCancelCause(context.Background())
	c := &conn{pipe: chromedp.NewPipeConn(answers, commands), waiting: map[int64]chan *cdproto.Message{}}
	b := &Browser{
		root: session{conn: c, life: life}, process: cmd.Process, exited: make(chan struct{}),
		tabs: map[cdp.BrowserContextID]*Tab{}, targets: map[target.SessionID]*attachment{}, owners: map[cdp.FrameID]*Tab{},
	}
	go func() {
		c.read(b.onEvent)
		end(ErrCrashed)
	}()
	go func() {
		_ = cmd.Wait() // However it ended, it has gone.
		killAll(cmd.Process)
		end(ErrCrashed)
		close(b.exited)
	}()
	return b, nil
}

// holdEverything pauses every request, and every new target until it has an owner. Only at the
// browser's level does this reach workers, popups and cross-site frames.
func (b *Browser) holdEverything(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limits.BrowserStart, ErrUnresponsive)
	defer cancel()
	if _, err := await(ctx, b.root, fetch.Enable, fetch.EnableParams{}); err != nil {
		return err
	}
	return do(ctx, b.root, target.SetAutoAttach, autoAttach("page", "shared_worker", "service_worker"))
}

func (b *Browser) stop() {
	closeAll(b.root.conn.pipe)
	select {
	case <-b.exited:
	case <-time.After(limits.BrowserExit):
		killAll(b.process)
		<-b.exited
	}
}

// Close ends the browser and removes its profile. It may be called again.
func (b *Browser) Close() error { return b.close() }

// Err is ErrCrashed once the browser has gone, and nil before.
func (b *Browser) Err() error { return context.Cause(b.root.life) }

// closeAll closes what has nothing to flush.
func closeAll(all ...io.Closer) {
	for _, each := range all {
		_ = each.Close()
	}
}

func lastWords(log string) string {
	output, _ := os.ReadFile(log) // Without it there is only less to say.
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-3):], "\n")
}

// A signal wakes all who wait for some state under Browser.mu to change.
type signal struct{ raised chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.raised == nil {
		s.raised = make(chan struct{})
	}
	return s.raised
}

func (s *signal) raise() {
	if s.raised != nil {
		close(s.raised)
		s.raised = nil
	}
}
