package browser

import (
	"context"
	"errors"

	"github.com/chromedp/cdproto/dom"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"halfspan/workflows/limits"
)

// upload gives the files to the control's own input, or else to the one that a click on it opens,
// or else drops them on it.
func (a *act) upload(ctx context.Context) error {
	said, err := a.ask(ctx, "findFileInput", nil)
	if err == nil && !said.Found {
		err = a.openChooser(ctx)
	}
	if err != nil {
		return err
	}
	a.sent = true
	return a.tell(ctx, "upload", a.Files)
}

// openChooser clicks the control, and shows the observer the input of any file dialog that opens.
// Only the browser knows of an input that a script made and never put in the document.
func (a *act) openChooser(ctx context.Context) error {
	t, w := a.tab, a.place.world
	t.locked(func() { t.chooser = nil })
	if err := do(ctx, w.session, cdppage.SetInterceptFileChooserDialog, cdppage.SetInterceptFileChooserDialogParams{Enabled: true}); err != nil {
		return goneIfRefused(err)
	}
	defer post(w.session, cdppage.SetInterceptFileChooserDialog, cdppage.SetInterceptFileChooserDialogParams{})
	if err := a.click(ctx, 1, false); err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, limits.Obstacle)
	defer cancel()
	var opened *cdppage.EventFileChooserOpened
	err := t.until(brief, func() bool { opened = t.chooser; return opened != nil })
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil
	}
	if err != nil {
		return err
	}
	if opened.FrameID != w.frame || opened.BackendNodeID == 0 {
		return a.refuse(ErrUnusable, "opens a file dialog that belongs to no file input of its document")
	}
	input, err := call(ctx, w.session, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: opened.BackendNodeID, ExecutionContextID: w.context})
	if err != nil {
		return goneIfRefused(err)
	}
	return goneIfRefused(do(ctx, w.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: "function (input) { this.useFileInput(input) }",
		ObjectID:            w.observer, Arguments: []*runtime.CallArgument{{ObjectID: input.Object.ObjectID}},
	}))
}
