package browser

import (
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

func (a *act) fill(ctx context.Context) error {
	if a.kind != "typed" && a.kind != "picked" {
		return a.refuse(ErrUnusable, "is not a field that takes text")
	}
	if err := a.show(ctx); err != nil {
		return err
	}
	enter := a.enter
	if a.kind == "picked" {
		a.sent = true
		enter = func(ctx context.Context) error { return a.tell(ctx, "pick", a.Value) }
	}
	if err := enter(ctx); err != nil {
		return err
	}
	return a.tell(ctx, "kept", a.Value)
}

// enter inserts the text at once, and types it key by key only for a mask that needs that.
func (a *act) enter(ctx context.Context) (err error) {
	for _, byKey := range []bool{false, true} {
		if err = a.replaceText(ctx, a.Value, byKey); err == nil {
			err = a.tell(ctx, "commit", a.Value)
		}
		// A line break typed as a key would submit the form.
		if !errors.Is(err, ErrValue) || len(a.Value) > limits.MaskedText || strings.ContainsFunc(a.Value, isNotPlain) {
			break
		}
	}
	return err
}

// isNotPlain reports whether typing the character would press a key that does something else.
func isNotPlain(r rune) bool {
	key := kb.Keys[r]
	return !unicode.IsPrint(r) || (key != nil && !key.Print)
}

func (a *act) replaceText(ctx context.Context, text string, byKey bool) error {
	focused, err := a.ask(ctx, "focus", map[string]bool{"replace": true})
	if err != nil {
		return err
	}
	a.sent = a.Action == page.Fill
	if !focused.Empty && (text == "" || byKey) {
		if err := a.strike(ctx, '\b', 0); err != nil {
			return err
		}
	}
	if !byKey && text != "" {
		return goneIfRefused(do(ctx, a.place.session, input.InsertText, input.InsertTextParams{Text: text}))
	}
	for _, r := range text {
		if err := a.strike(ctx, r, 0); err != nil {
			return err
		}
	}
	return nil
}

func (a *act) press(ctx context.Context) error {
	key, modifiers, ok := parseKey(a.Value)
	if !ok {
		return a.refuse(ErrValue, "cannot be sent that key: name one such as Enter, Escape, ArrowDown or Control+Enter")
	}
	if err := a.show(ctx); err != nil {
		return err
	}
	if err := a.tell(ctx, "focus", map[string]bool{"replace": false}); err != nil {
		return err
	}
	a.sent = true
	if err := a.strike(ctx, key, modifiers); err != nil {
		return err
	}
	return a.tell(ctx, "landed", nil)
}

// strike presses and releases a key. Its text goes with the press, so a page that cancels the
// press gets no text, as with a real keyboard.
func (a *act) strike(ctx context.Context, key rune, modifiers kb.Modifier) error {
	events := kb.Encode(key)
	down, up := *events[0], *events[len(events)-1]
	if len(events) == 3 && modifiers&^kb.ModifierShift == 0 {
		down.Text, down.UnmodifiedText = events[1].Text, events[1].UnmodifiedText
	}
	for _, event := range []input.DispatchKeyEventParams{down, up} {
		event.Modifiers |= int64(modifiers)
		if err := do(ctx, a.place.session, input.DispatchKeyEvent, event); err != nil {
			return goneIfRefused(err)
		}
	}
	return nil
}

var modifierNames = map[string]kb.Modifier{
	"alt": kb.ModifierAlt, "control": kb.ModifierCtrl, "ctrl": kb.ModifierCtrl, "meta": kb.ModifierMeta, "shift": kb.ModifierShift,
}

// parseKey reads a character or a key's name, after any modifiers.
func parseKey(name string) (key rune, modifiers kb.Modifier, ok bool) {
	for {
		prefix, rest, _ := strings.Cut(name, "+")
		modifier, isModifier := modifierNames[strings.ToLower(prefix)]
		if !isModifier || rest == "" {
			break
		}
		modifiers, name = modifiers|modifier, rest
	}
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && r != utf8.RuneError {
		return r, modifiers, !isNotPlain(r)
	}
	if strings.EqualFold(name, "Space") {
		return ' ', modifiers, true
	}
	for r, known := range kb.Keys {
		if name != "" && strings.EqualFold(known.Key, name) {
			return r, modifiers, true
		}
	}
	return 0, 0, false
}
