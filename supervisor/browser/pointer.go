package browser

import (
	"context"
	"errors"

	"github.com/chromedp/cdproto/input"
)

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// click clicks the control. last says that this is the step's last input.
func (a *act) click(ctx context.Context, clicks int, last bool) error {
	aimed, err := a.persist(ctx, func() (answer, error) { return a.aim(ctx, "aim", a.aiming(clicks)) })
	if err != nil {
		return err
	}
	return a.clickAt(ctx, aimed.Point, clicks, last)
}

// show scrolls to the control, and refuses one that stays covered.
func (a *act) show(ctx context.Context) error {
	_, err := a.persist(ctx, func() (answer, error) { return a.aim(ctx, "aim", a.aiming(0)) })
	return err
}

func (a *act) aiming(clicks int) map[string]any {
	return map[string]any{"clicks": clicks, "framed": a.place.parent != nil}
}

// aim asks for a point in the control's document, and makes sure that no outer document covers it.
// The point that it returns is in the outermost frame of the control's own process: sent there, a
// click cannot land in another site's document.
func (a *act) aim(ctx context.Context, method string, argument any) (answer, error) {
	aimed, err := a.ask(ctx, method, argument)
	outer := aimed
	for p, local := a.place, true; err == nil && p.parent != nil; p = p.parent {
		local = local && p.parent.id == p.id
		outer, err = a.askIn(ctx, p.parent, "aimThrough", map[string]any{"query": p.owner, "point": outer.Point})
		if local || err != nil {
			aimed = outer
		}
	}
	return aimed, err
}

// clickAt presses and releases with no move before it, which would wait for a frame to be drawn.
func (a *act) clickAt(ctx context.Context, at point, clicks int, last bool) error {
	for p := a.place.parent; p != nil && p.id == a.place.id; p = p.parent {
		if _, err := a.askIn(ctx, p, "shield", nil); err != nil {
			return err
		}
		defer func() { _, _ = a.askIn(ctx, p, "landed", nil) }() // A shield goes with its document too.
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	a.sent = last
	for count := range int64(clicks) {
		event := input.DispatchMouseEventParams{
			Type: input.DispatchMouseEventTypeMousePressed, X: at.X, Y: at.Y, Button: input.MouseButtonLeft, Buttons: 1, ClickCount: count + 1,
		}
		post(a.place.session, input.DispatchMouseEvent, event)
		event.Type, event.Buttons = input.DispatchMouseEventTypeMouseReleased, 0
		if err := do(ctx, a.place.session, input.DispatchMouseEvent, event); err != nil {
			return goneIfRefused(err)
		}
	}
	return a.tell(ctx, "landed", nil)
}

// choose picks options of a native select, or opens a custom dropdown and clicks them.
func (a *act) choose(ctx context.Context) error {
	wanted := a.Values
	if wanted == nil {
		wanted = []string{a.Value}
	}
	if a.kind == "select" {
		if err := a.show(ctx); err != nil {
			return err
		}
		a.sent = true
		return a.insist(ctx, "choose", wanted)
	}
	for i, option := range wanted {
		if err := a.chooseCustom(ctx, option, i == len(wanted)-1); err != nil {
			return err
		}
	}
	return nil
}

func (a *act) chooseCustom(ctx context.Context, option string, last bool) error {
	aimAtOption := func() (answer, error) { return a.aim(ctx, "aimAtOption", option) }
	aimed, err := aimAtOption()
	if errors.Is(err, ErrValue) {
		if err = a.open(ctx, option); err == nil {
			aimed, err = a.persist(ctx, aimAtOption)
		}
	}
	if err != nil {
		return err
	}
	if !aimed.Checked {
		err = a.clickAt(ctx, aimed.Point, 1, last)
	}
	if err != nil {
		return err
	}
	return a.insist(ctx, "chosen", nil)
}

// open shows a dropdown's options. One that can be typed in may offer the option only then.
func (a *act) open(ctx context.Context, option string) error {
	if err := a.tell(ctx, "beforeOpening", nil); err != nil {
		return err
	}
	if err := a.click(ctx, 1, false); err != nil || a.kind != "typed" {
		return err
	}
	if _, err := a.ask(ctx, "aimAtOption", option); !errors.Is(err, ErrValue) {
		return nil //nolint:nilerr // The caller aims again, and meets any other refusal itself.
	}
	return a.replaceText(ctx, option, false)
}
