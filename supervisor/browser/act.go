package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// A Step is one action on one control.
type Step struct {
	Control string
	Action  page.Action
	// Value is the text to fill, the option's value or label, the key to press (as in "Enter"
	// or "Control+Enter"), or for Check "false" to clear the box ("" and "true" tick it).
	Value string
	// Values, if not nil, are all the options to leave chosen in a multiple select.
	Values []string
	Files  []File // for Upload
	// AcceptDialogs accepts those that open until the next Act or Navigate; else they are
	// dismissed. A prompt is answered with its default.
	AcceptDialogs bool
}

// A File is uploaded from memory.
type File struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Content []byte `json:"content"`
}

// An answer is what the observer says to a part of an action.
type answer struct {
	Refusal *struct {
		Kind  string `json:"kind"`
		Cause string `json:"cause"`
	} `json:"refusal"`
	Retry   bool  `json:"retry"` // the refusal may pass with time
	Checked bool  `json:"checked"`
	Found   bool  `json:"found"`
	Empty   bool  `json:"empty"`
	Point   point `json:"point"`
}

var refusalKinds = map[string]error{"changed": ErrChanged, "unusable": ErrUnusable, "value": ErrValue}

// An act is a step under way on a control that has been found again.
type act struct {
	Step
	tab     *Tab
	place   *place
	kind    string // how the control takes a value, as the observer names it
	checked bool
	// sent means that the step's last input has gone. From then on a navigation is its effect,
	// and not a change that forbids it.
	sent bool
}

// Act looks again and, if the control is still the one in look, acts on it. A refusal is a
// *ControlError. Act does not wait for what the action starts: call Settle.
func (t *Tab) Act(ctx context.Context, look *Look, step Step) error {
	// Only a look is repeated when the document goes, never input.
	outcome, err := inPage(ctx, t, func(ctx context.Context, top *world) (outcome, err error) {
		a, err := t.take(ctx, top, look, step)
		if err != nil {
			return nil, err
		}
		t.begin(dialogPolicy{accept: step.AcceptDialogs}, a.place.world)
		if outcome = a.perform(ctx); !errors.Is(outcome, errGone) {
			return outcome, nil
		}
		if a.sent {
			return nil, nil
		}
		return a.refuse(ErrChanged, "is on a page that has been replaced"), nil
	})
	if err != nil {
		return err
	}
	return outcome
}

// take looks again, giving an obstacle a moment to clear, and hands the control to the observer.
func (t *Tab) take(ctx context.Context, top *world, look *Look, step Step) (*act, error) {
	a := &act{Step: step, tab: t}
	began := time.Now()
	for watching := false; ; watching = true {
		fresh, err := t.look(ctx, top, look.scope, looking{watch: watching, take: step.Control})
		if err == nil {
			err = fresh.Changed(look, step.Control)
		}
		if err != nil {
			return nil, err
		}
		seen := fresh.sightings[step.Control]
		obstacle := fresh.Observation.Control(step.Control).Obstacle(step.Action)
		if obstacle == "" {
			a.place, a.kind, a.checked = seen.place, seen.Kind, seen.Checked
			return a, nil
		}
		if seen.Count != 1 || time.Since(began) >= limits.Obstacle {
			return nil, a.refuse(ErrUnusable, obstacle)
		}
		if err := top.awaitChange(ctx); err != nil {
			return nil, err
		}
	}
}

func (a *act) perform(ctx context.Context) error {
	switch a.Action {
	case page.Click:
		return a.click(ctx, 1, true)
	case page.DoubleClick:
		return a.click(ctx, 2, true)
	case page.Fill:
		return a.fill(ctx)
	case page.Select:
		return a.choose(ctx)
	case page.Check:
		return a.check(ctx)
	case page.Press:
		return a.press(ctx)
	case page.Upload:
		return a.upload(ctx)
	}
	return fmt.Errorf("%q is not an action", a.Action)
}

func (a *act) refuse(kind error, cause string) error { return &ControlError{a.Control, kind, cause} }

// ask calls the observer in the control's document, and turns its refusal into an error.
func (a *act) ask(ctx context.Context, method string, argument any) (answer, error) {
	return a.askIn(ctx, a.place, method, argument)
}

func (a *act) askIn(ctx context.Context, p *place, method string, argument any) (answer, error) {
	said, err := ask[answer](ctx, p.world, method, argument)
	if err == nil && said.Refusal != nil {
		err = a.refuse(refusalKinds[said.Refusal.Kind], said.Refusal.Cause)
	}
	return said, err
}

func (a *act) tell(ctx context.Context, method string, argument any) error {
	_, err := a.ask(ctx, method, argument)
	return err
}

// persist repeats an attempt as the document changes, for as long as its refusal may pass:
// limits.Obstacle, or up to limits.PageWait while the page is waiting for its server.
func (a *act) persist(ctx context.Context, attempt func() (answer, error)) (answer, error) {
	began := time.Now()
	quiet := began
	for watching := false; ; watching = true {
		if watching {
			if _, err := a.ask(ctx, "watch", nil); err != nil {
				return answer{}, err
			}
		}
		said, err := attempt()
		if errors.Is(err, ErrValue) && a.tab.busy() {
			quiet = time.Now()
		}
		if !said.Retry || time.Since(quiet) >= limits.Obstacle || time.Since(began) >= limits.PageWait {
			return said, err
		}
		if watching {
			if err := a.place.awaitChange(ctx); err != nil {
				return answer{}, err
			}
		}
	}
}

// insist is persist for one call to the observer.
func (a *act) insist(ctx context.Context, method string, argument any) error {
	_, err := a.persist(ctx, func() (answer, error) { return a.ask(ctx, method, argument) })
	return err
}

func (a *act) check(ctx context.Context) error {
	want := a.Value != "false"
	switch {
	case want && a.Value != "" && a.Value != "true":
		return a.refuse(ErrValue, "takes only true or false")
	case a.kind != "checkbox" && a.kind != "radio":
		return a.refuse(ErrUnusable, "is not a checkbox, a switch or a radio button")
	case a.checked == want:
		return nil
	case a.kind == "radio" && !want:
		return a.refuse(ErrValue, "is a radio button, which is cleared only by choosing another")
	}
	if err := a.click(ctx, 1, true); err != nil {
		return err
	}
	return a.insist(ctx, "isChecked", want)
}
