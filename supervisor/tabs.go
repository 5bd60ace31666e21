package supervisor

import (
	"context"
	"sync"
	"time"

	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

// A tabSource keeps one browser running, and starts another if it dies. Between calls, while the
// agent thinks, it readies a blank tab for the next session.
type tabSource struct {
	options browser.Options
	life    context.Context
	end     context.CancelFunc
	idle    *time.Timer

	mu      sync.Mutex
	browser *browser.Browser
	spare   *browser.Tab
}

// startTabs, if early, readies the browser and a first tab while the caller is still shaking hands.
func startTabs(headed, early bool) *tabSource {
	t := &tabSource{options: browser.Options{Headed: headed}}
	t.life, t.end = context.WithCancel(context.Background())
	t.idle = time.AfterFunc(limits.Idle, t.restock)
	t.idle.Stop()
	if !early {
		return t
	}
	t.mu.Lock()
	go func() {
		defer t.mu.Unlock()
		if t.launch() == nil { // A failure shows when open tries again.
			t.spare, _ = t.browser.NewTab(t.life)
		}
	}()
	return t
}

// busy puts off the next spare tab until limits.Idle after done.
func (t *tabSource) busy() (done func()) {
	t.idle.Stop()
	return func() { t.idle.Reset(limits.Idle) }
}

func (t *tabSource) restock() {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A person would see a headed browser's spare as an empty window.
	if t.spare != nil || t.browser == nil || t.options.Headed || t.life.Err() != nil {
		return
	}
	if tab, err := t.browser.NewTab(t.life); err == nil { // A failure shows when open tries again.
		t.spare = tab
		_ = tab.Warm(t.life) // A cold tab is only slower.
	}
}

func (t *tabSource) open() (*browser.Tab, error) {
	t.mu.Lock()
	err := t.launch()
	running, spare := t.browser, t.spare
	t.spare = nil
	t.mu.Unlock()
	if spare != nil && !gone(spare) {
		return spare, nil
	}
	if spare != nil {
		_ = spare.Close() // Its page has crashed; this discards its context.
	}
	if err != nil {
		return nil, err
	}
	return running.NewTab(t.life)
}

// launch starts a browser unless one is running.
func (t *tabSource) launch() (err error) {
	if err := t.life.Err(); err != nil {
		return err
	}
	if t.browser != nil && t.browser.Err() != nil {
		_ = t.browser.Close() // It is dead; this removes its profile.
		t.browser = nil
	}
	if t.browser == nil {
		t.browser, err = browser.Launch(t.life, t.options)
	}
	return err
}

func (t *tabSource) close() error {
	t.end()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.browser == nil {
		return nil
	}
	return t.browser.Close()
}

func gone(tab *browser.Tab) bool {
	select {
	case <-tab.Done():
		return true
	default:
		return false
	}
}
