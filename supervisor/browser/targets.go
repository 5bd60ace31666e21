package browser

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"halfspan/workflows/limits"
)

// An attachment is a Tab's page, or one of its popups, cross-site frames or workers.
type attachment struct {
	session
	end   context.CancelCauseFunc
	tab   *Tab
	frame cdp.FrameID // a target's id is that of its top frame
	popup bool
}

func autoAttach(types ...string) target.SetAutoAttachParams {
	filter := make(target.Filter, len(types))
	for i, each := range types {
		filter[i].Type = each
	}
	return target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: filter}
}

// onEvent is the one place where the browser changes our state. All that it calls runs under b.mu.
func (b *Browser) onEvent(message *cdproto.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.recorder.takes(message) {
		return
	}
	on(message, target.AttachedToTarget, b.attached)
	on(message, target.DetachedFromTarget, func(e *target.EventDetachedFromTarget) { b.detached(e.SessionID) })
	on(message, fetch.RequestPaused, b.paused)
	on(message, cdpbrowser.DownloadWillBegin, func(e *cdpbrowser.EventDownloadWillBegin) {
		if t := b.owners[e.FrameID]; t != nil {
			t.notice(Download, e.SuggestedFilename+" was not saved")
		}
	})
	a := b.targets[message.SessionID]
	if a == nil {
		return
	}
	on(message, inspector.TargetCrashed, func(*inspector.EventTargetCrashed) {
		if a == a.tab.page {
			a.tab.end(ErrCrashed)
		}
	})
	// A service worker that wakes up waits as it did at its start.
	on(message, inspector.TargetReloadedAfterCrash, func(*inspector.EventTargetReloadedAfterCrash) {
		post(a.session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	})
	on(message, cdppage.FrameAttached, func(e *cdppage.EventFrameAttached) { b.own(e.FrameID, a.tab) })
	on(message, cdppage.FrameStartedLoading, func(e *cdppage.EventFrameStartedLoading) { b.own(e.FrameID, a.tab) })
	on(message, cdppage.JavascriptDialogOpening, a.answerDialog)
	on(message, cdppage.FileChooserOpened, func(e *cdppage.EventFileChooserOpened) {
		a.tab.chooser = e
		a.tab.changed.raise()
	})
	a.follow(message)
}

func (b *Browser) own(frame cdp.FrameID, t *Tab) {
	b.owners[frame] = t
	b.newOwner.raise()
}

func (b *Browser) attached(e *target.EventAttachedToTarget) {
	info := e.TargetInfo
	s := session{conn: b.root.conn, id: e.SessionID, life: b.root.life}
	defer post(s, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	t := b.tabs[info.BrowserContextID]
	if t == nil {
		return // With no owner, its requests fail.
	}
	a := &attachment{session: s, tab: t, frame: cdp.FrameID(info.TargetID)}
	a.life, a.end = context.WithCancelCause(t.life)
	b.targets[a.id] = a
	b.own(a.frame, t)
	post(s, target.SetAutoAttach, autoAttach("iframe", "worker"))
	if info.Type != "page" && info.Type != "iframe" {
		return
	}
	t.attachments[a.frame] = a
	post(s, cdppage.Enable, cdppage.EnableParams{})
	post(s, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: injectedScript(), WorldName: worldName})
	// Only this domain tells of a request in order with the page's other doings. It need keep no body.
	one := new(int64(1))
	post(s, network.Enable, network.EnableParams{MaxTotalBufferSize: one, MaxResourceBufferSize: one, MaxPostDataSize: one})
	switch {
	case info.Type == "iframe":
	case t.page == nil:
		t.page = a
		post(s, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: timersScript})
		post(s, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		b.spreadViewport(s)
		t.changed.raise()
	default:
		a.popup = true
		t.opened(a)
	}
}

// opened reports a popup, and closes the oldest if there are too many.
func (t *Tab) opened(popup *attachment) {
	t.notice(Popup, "the page opened another window")
	t.popups = append(t.popups, popup)
	if len(t.popups) > limits.Popups {
		post(t.browser.root, target.CloseTarget, target.CloseTargetParams{TargetID: target.ID(t.popups[0].frame)})
		t.popups = t.popups[1:]
	}
}

func (b *Browser) detached(id target.SessionID) {
	a := b.targets[id]
	if a == nil {
		return
	}
	delete(b.targets, id)
	t := a.tab
	if a == t.page {
		t.end(ErrCrashed)
		return
	}
	a.end(errGone)
	if t.attachments[a.frame] == a {
		delete(t.attachments, a.frame)
	}
	t.popups = slices.DeleteFunc(t.popups, func(each *attachment) bool { return each == a })
	t.dropWorld(a.frame)
	t.dropFlights(func(f *flight) bool { return f.session == id })
}
