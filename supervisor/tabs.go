package supervisor

import (
	"context"
	"sync"

	"halfspan/supervisor/browser"
)

// A tabSource keeps one browser running, and starts another if it dies.
type tabSource struct {
	options browser.Options
	life    context.Context
	end     context.CancelFunc

	mu      sync.Mutex
	browser *browser.Browser
	spare   *browser.Tab
}

// startTabs, if early, readies the browser and a first tab while the caller is still shaking hands.
func startTabs(headed, early bool) *tabSource {
	t := &tabSource{options: browser.Options{Headed: headed}}
	t.life, t.end = context.WithCancel(context.Background())
	if !early {
		return t
	}
	t.mu.Lock()
	go func() {
		defer t.mu.Unlock()
		t.spare, _ = t.newTab() // A failure shows when open tries again.
	}()
	return t
}

func (t *tabSource) open() (*browser.Tab, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	spare := t.spare
	t.spare = nil
	if spare != nil && !gone(spare) {
		return spare, nil
	}
	return t.newTab()
}

func (t *tabSource) newTab() (*browser.Tab, error) {
	if err := t.life.Err(); err != nil {
		return nil, err
	}
	if t.browser != nil && t.browser.Err() != nil {
		_ = t.browser.Close() // It is dead; this removes its profile.
		t.browser = nil
	}
	if t.browser == nil {
		launched, err := browser.Launch(t.life, t.options)
		if err != nil {
			return nil, err
		}
		t.browser = launched
	}
	return t.browser.NewTab(t.life)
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
