package browser

import (
	"slices"
	"strings"

	cdppage "github.com/chromedp/cdproto/page"

	"halfspan/workflows/limits"
)

// A NoticeKind is something that a page did and the agent should hear of.
type NoticeKind string

// The kinds of notice.
const (
	DialogAccepted  NoticeKind = "dialog_accepted"
	DialogDismissed NoticeKind = "dialog_dismissed"
	Popup           NoticeKind = "popup"
	Download        NoticeKind = "download"
	Blocked         NoticeKind = "blocked"
)

// A Notice reports a dialog, a popup, a download or a request that the Tab itself failed.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	// Text is untrusted: a dialog's type and message, a file's name, or an origin and the reason.
	// It never holds a path or a query. Redact it, and then Clip it.
	Text string `json:"text"`
}

// Notices returns those since the last call.
func (t *Tab) Notices() []Notice {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	notices := t.notices
	t.notices = nil
	return notices
}

func (t *Tab) notice(kind NoticeKind, text string) {
	n := Notice{kind, Clip(text, limits.WholeAlert)}
	if len(t.notices) < limits.Notices && !slices.Contains(t.notices, n) {
		t.notices = append(t.notices, n)
		t.changed.raise()
	}
}

// Clip cuts text to a number of characters.
func Clip(text string, limit int) string {
	count := 0
	for at := range text {
		if count++; count > limit {
			return text[:at] + "…"
		}
	}
	return text
}

// A dialogPolicy is how dialogs are answered until the next action.
type dialogPolicy struct {
	accept bool
	leave  bool // accept only the question whether to leave the page
}

func (a *attachment) answerDialog(e *cdppage.EventJavascriptDialogOpening) {
	t := a.tab
	leaving := e.Type == cdppage.DialogTypeBeforeunload
	accept := t.dialogs.accept || (leaving && t.dialogs.leave)
	post(a.session, cdppage.HandleJavaScriptDialog, cdppage.HandleJavaScriptDialogParams{Accept: accept, PromptText: e.DefaultPrompt})
	kind := DialogDismissed
	if accept {
		kind = DialogAccepted
	} else if leaving {
		t.land(loadKey(a.frame))
	}
	t.notice(kind, strings.TrimSuffix(string(e.Type)+": "+e.Message, ": "))
}
