package browser

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"halfspan/workflows/limits"
)

// A Tab is one page with cookies and storage of its own.
type Tab struct {
	browser *Browser
	context cdp.BrowserContextID
	life    context.Context
	end     context.CancelCauseFunc
	page    *attachment // set before NewTab returns

	// Guarded by browser.mu.
	rules       Rules
	attachments map[cdp.FrameID]*attachment
	popups      []*attachment
	worlds      map[cdp.FrameID]*world
	flights     map[string]*flight
	watches     map[fetch.RequestID]*watch
	activity    Activity
	actedIn     *world
	dialogs     dialogPolicy
	notices     []Notice
	restore     *pendingRestore
	chooser     *cdppage.EventFileChooserOpened
	changed     signal
	// started counts flights, so that Settle can tell that none began while it looked.
	started int
	// stay ends when the page begins to leave its document.
	stay  context.Context
	leave context.CancelCauseFunc
}

// NewTab opens a blank Tab. It can reach nothing until SetRules, so it can be opened while the
// rules are still being fetched.
func (b *Browser) NewTab(ctx context.Context) (*Tab, error) {
	// Cancelling this call would lose the id of a context that is made all the same.
	created, err := call(context.WithoutCancel(ctx), b.root, target.CreateBrowserContext, target.CreateBrowserContextParams{})
	if err != nil {
		return nil, err
	}
	t := &Tab{
		browser: b, context: created.BrowserContextID, attachments: map[cdp.FrameID]*attachment{},
		worlds: map[cdp.FrameID]*world{}, flights: map[string]*flight{}, watches: map[fetch.RequestID]*watch{},
	}
	t.life, t.end = context.WithCancelCause(b.root.life)
	t.stay, t.leave = context.WithCancelCause(t.life)
	t.locked(func() { b.tabs[t.context] = t })
	post(b.root, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: t.context, EventsEnabled: new(true),
	})
	err = do(ctx, b.root, target.CreateTarget, b.blankPage(t.context))
	if err == nil {
		err = t.until(ctx, func() bool { return t.page != nil })
	}
	if err == nil {
		// A navigation that overtook the page's set-up would come with no events and no observer.
		err = do(ctx, t.page.session, cdppage.GetFrameTree, cdp.Empty{})
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Warm has a blank Tab do what its first page would otherwise wait for: compile the observer, and
// load fonts and the styles of form controls.
func (t *Tab) Warm(ctx context.Context) error {
	// Only a document whose own world has started gets the injected scripts.
	post(t.page.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"})
	_, err := inPage(ctx, t, func(ctx context.Context, top *world) (any, error) { return ask[any](ctx, top, "warm", nil) })
	return err
}

// Close discards the Tab with its popups, cookies and storage.
func (t *Tab) Close() error {
	b := t.browser
	t.end(ErrCrashed)
	var open bool
	t.locked(func() {
		_, open = b.tabs[t.context]
		delete(b.tabs, t.context)
		maps.DeleteFunc(b.owners, func(_ cdp.FrameID, owner *Tab) bool { return owner == t })
		maps.DeleteFunc(b.targets, func(_ target.SessionID, a *attachment) bool { return a.tab == t })
	})
	if !open {
		return nil
	}
	err := do(context.Background(), b.root, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: t.context})
	if errors.Is(err, ErrCrashed) {
		return nil
	}
	return err
}

// Done is closed when the Tab is closed (by a person too) or has crashed.
func (t *Tab) Done() <-chan struct{} { return t.life.Done() }

// Navigate opens an absolute address and returns when its document is ready. It leaves a page
// that asks to be kept, and reports the question.
func (t *Tab) Navigate(ctx context.Context, address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return fmt.Errorf("%w: the address is not a URL", ErrNavigation)
	}
	var objection string
	t.locked(func() { objection = t.rules.objection(parsed, true) })
	if objection != "" {
		return fmt.Errorf("%w: %s", ErrNavigation, objection)
	}
	t.begin(dialogPolicy{leave: true}, nil)
	ctx, cancel := context.WithTimeoutCause(ctx, limits.PageLoad, ErrUnresponsive)
	defer cancel()
	result, err := await(ctx, t.page.session, cdppage.Navigate, cdppage.NavigateParams{URL: address})
	if err != nil {
		post(t.page.session, cdppage.StopLoading, cdp.Empty{})
		return err
	}
	if result.ErrorText == "net::ERR_ABORTED" {
		return fmt.Errorf("%w: it was blocked, led to an origin that is not allowed, or is no page", ErrNavigation)
	}
	// An error status with an empty body is still the server's answer.
	if result.ErrorText != "" && result.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
		return fmt.Errorf("%w: %s at %s", ErrNavigation, result.ErrorText, originOf(parsed))
	}
	_, err = t.Settle(ctx)
	return err
}

// Screenshot returns the visible part of the page as a PNG.
func (t *Tab) Screenshot(ctx context.Context) ([]byte, error) {
	return inPage(ctx, t, func(ctx context.Context, _ *world) ([]byte, error) {
		shot, err := call(ctx, t.page.session, cdppage.CaptureScreenshot, cdppage.CaptureScreenshotParams{})
		return shot.Data, err
	})
}

func (t *Tab) locked(change func()) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	change()
}

// until waits for a condition on the Tab's state, which it tests under the lock.
func (t *Tab) until(ctx context.Context, holds func() bool) error {
	timeout := time.After(limits.PageLoad)
	for t.life.Err() == nil {
		var changed <-chan struct{}
		t.locked(func() {
			if !holds() {
				changed = t.changed.next()
			}
		})
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-t.life.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-timeout:
			return ErrUnresponsive
		}
	}
	return ErrCrashed
}
