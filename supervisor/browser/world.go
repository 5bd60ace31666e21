package browser

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/dom"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"halfspan/workflows/limits"
)

//go:embed observer/*.js
var observerFiles embed.FS

//go:embed observer/timers.js
var timersScript string

// ObserverScript returns a JavaScript expression that starts the observer in a document and
// yields its entry points. It needs nothing else, and belongs in an isolated world.
func ObserverScript() string { return observerScript() }

var observerScript = sync.OnceValue(func() string {
	var script strings.Builder
	script.WriteString("(() => {\n\"use strict\";\n")
	for _, name := range []string{"dom", "names", "locate", "state", "guard", "fields", "observer"} {
		source, err := observerFiles.ReadFile("observer/" + name + ".js")
		if err != nil {
			panic(err)
		}
		script.Write(source)
	}
	script.WriteString("return observer;\n})()")
	return script.String()
})

const worldName = "halfspan"

// injectedScript runs before a page's own scripts, so its listeners come before theirs.
func injectedScript() string {
	return "globalThis.halfspan = " + ObserverScript() + "; halfspan.fence();"
}

// errGone means that a document went away, or began to, while it was being asked something.
var errGone = errors.New("the page navigated")

// A world is the observer in one document.
type world struct {
	session
	frame    cdp.FrameID
	context  runtime.ExecutionContextID
	observer runtime.RemoteObjectID
	address  string // as last seen
}

func (t *Tab) dropWorld(frame cdp.FrameID) { delete(t.worlds, frame) }

// inPage runs use on the top document once it is ready, and again if that document goes meanwhile.
// The context given to use ends with errGone when the page begins to navigate.
func inPage[R any](ctx context.Context, t *Tab, use func(context.Context, *world) (R, error)) (result R, err error) {
	for deadline := time.Now().Add(limits.PageLoad); time.Now().Before(deadline); {
		var stay context.Context
		err := t.until(ctx, func() bool {
			stay = t.stay
			return t.flights[loadKey(t.page.frame)] == nil
		})
		if err != nil {
			return result, err
		}
		ctx, cancel := context.WithCancelCause(ctx)
		stop := context.AfterFunc(stay, func() { cancel(context.Cause(stay)) })
		top, err := t.worldOf(ctx, t.page.session, t.page.frame, limits.PageReady)
		if err == nil {
			result, err = use(ctx, top)
		}
		stop()
		cancel(nil)
		if !errors.Is(err, errGone) {
			return result, err
		}
	}
	return result, ErrUnresponsive
}

// worldOf finds the observer in a frame of parent's, and gives its document time to be parsed.
func (t *Tab) worldOf(ctx context.Context, parent session, frame cdp.FrameID, patience time.Duration) (*world, error) {
	w := &world{session: parent, frame: frame}
	var known *world
	t.locked(func() {
		if a := t.attachments[frame]; a != nil {
			w.session = a.session
		}
		if known = t.worlds[frame]; known == nil || known.id != w.id || known.address == "" {
			known, t.worlds[frame] = nil, w
		}
	})
	if known != nil {
		return known, nil
	}
	created, err := call(ctx, w.session, cdppage.CreateIsolatedWorld, cdppage.CreateIsolatedWorldParams{FrameID: frame, WorldName: worldName})
	if err != nil {
		return nil, goneIfRefused(err)
	}
	w.context = created.ExecutionContextID
	// A frame's first, empty document misses the injected script.
	for _, expression := range []string{`Object.hasOwn(globalThis, "halfspan") ? halfspan : null`, injectedScript() + "halfspan"} {
		found, err := call(ctx, w.session, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ContextID: created.ExecutionContextID})
		if err != nil {
			return nil, goneIfRefused(err)
		}
		// Another process may give the same number to a context of the page's own.
		t.locked(func() { known = t.worlds[frame] })
		if known != w {
			return nil, errGone
		}
		if found.ExceptionDetails != nil {
			return nil, scriptError("start", found.ExceptionDetails)
		}
		if w.observer = found.Result.ObjectID; w.observer != "" {
			break
		}
	}
	w.address, err = ask[string](ctx, w, "ready", patience.Milliseconds())
	if err != nil {
		return nil, err
	}
	return w, nil
}

// frameOf returns the world in the frame element that an entry point yields. It is nil if there is
// no such element or, for the moment, no document in it.
func (t *Tab) frameOf(ctx context.Context, parent *world, method string, argument any) (*world, error) {
	element, err := parent.invoke(ctx, method, argument, false)
	if err != nil || element.ObjectID == "" {
		return nil, err
	}
	described, err := call(ctx, parent.session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: element.ObjectID})
	post(parent.session, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: element.ObjectID})
	if err != nil {
		return nil, goneIfRefused(err)
	}
	w, err := t.worldOf(ctx, parent.session, described.Node.FrameID, limits.Obstacle)
	if errors.Is(err, errGone) {
		return nil, context.Cause(ctx)
	}
	return w, err
}

// ask calls one of the observer's entry points.
func ask[R any](ctx context.Context, w *world, method string, argument any) (result R, err error) {
	answer, err := w.invoke(ctx, method, argument, true)
	if err == nil && len(answer.Value) > 0 {
		err = decode(answer.Value, &result)
	}
	return result, err
}

func (w *world) invoke(ctx context.Context, method string, argument any, byValue bool) (*runtime.RemoteObject, error) {
	encoded, err := jsonv2.Marshal(argument, chromedp.DefaultMarshalOptions)
	if err != nil {
		return nil, err
	}
	answer, err := call(ctx, w.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: "function (argument) { return this." + method + "(argument) }",
		ObjectID:            w.observer, Arguments: []*runtime.CallArgument{{Value: encoded}},
		ReturnByValue: &byValue, AwaitPromise: new(true),
	})
	if err != nil {
		if err = goneIfRefused(err); errors.Is(err, errGone) && ctx.Err() == nil {
			w.address = "" // It is not to be used again.
		}
		return nil, err
	}
	if answer.ExceptionDetails != nil {
		return nil, scriptError(method, answer.ExceptionDetails)
	}
	return answer.Result, nil
}

// goneIfRefused reads the browser's refusal of a command that names a frame, a context or an
// object, which it words in many ways, as the loss of that document.
func goneIfRefused(err error) error {
	if _, refused := errors.AsType[*cdproto.Error](err); refused {
		return errGone
	}
	return err
}

// scriptError leaves the exception's message out, as it could quote the page.
func scriptError(method string, details *runtime.ExceptionDetails) error {
	kind := "an exception"
	if details.Exception != nil && details.Exception.ClassName != "" {
		kind = details.Exception.ClassName
	}
	return fmt.Errorf("the observer's %s failed with %s at line %d", method, kind, details.LineNumber)
}
