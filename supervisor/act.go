package supervisor

import (
	"context"
	"slices"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// lookFor waits for a step's page and control, and returns the last look whether or not they came.
func (s *session) lookFor(ctx context.Context, step protocol.Step) (*browser.Look, error) {
	s.sought = step
	want := browser.Want{Route: step.Route, Control: step.Control, Action: step.Action}
	if step.Optional {
		want.Patience, want.Optional = limits.Glance, true
	}
	return s.tab.Wait(ctx, s.scope(), want)
}

// perform acts on the control in look, and waits for the requests that the step declares.
// If permitted, a write may have been dispatched, whatever the error.
func (s *session) perform(ctx context.Context, look *browser.Look, step protocol.Step, permit string) (permitted bool, err error) {
	w := s.traffic.watch(step, permit)
	defer s.traffic.unwatch()
	s.loadedAt = time.Time{}
	if err = s.tab.Act(ctx, look, s.action(step)); err == nil {
		err = s.settle(ctx, w)
	}
	seen := w.close()
	switch {
	case seen.refusal != nil && (seen.missing || len(step.Sends) == 0):
		err = seen.refusal
	case err != nil || !seen.missing:
	case seen.stray != nil:
		err = seen.stray
	default:
		err = refuse(protocol.NothingSent, "Check the page's alerts. Correct the inputs and start the task again, or tell your user.",
			"The page did not send what step %s declares.", step.ID)
	}
	return seen.permitted, err
}

func (s *session) settle(ctx context.Context, w *watch) error {
	patience := time.NewTimer(limits.SendWait)
	defer patience.Stop()
	for {
		// Tallied first, so that the navigation that follows the last request is settled too.
		finished := w.tally().finished()
		activity, err := s.tab.Settle(ctx)
		if seen := w.tally(); err != nil || (finished && seen.finished()) || (activity.Invalid && seen.inFlight == 0) {
			return err
		}
		select {
		case <-w.changed:
			patience.Reset(limits.SendWait)
		case <-patience.C:
			if w.tally().inFlight == 0 {
				return nil
			}
		case <-s.tab.Done():
			return browser.ErrCrashed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *session) reachThen(ctx context.Context, step protocol.Step) error {
	if step.Then == "" {
		return nil
	}
	return s.reach(ctx, step.Then, limits.PageWait)
}

func (s *session) action(step protocol.Step) browser.Step {
	action := browser.Step{Control: step.Control, Action: step.Action, Value: step.Value, AcceptDialogs: step.AcceptDialog}
	if step.Input == "" || s.task == nil {
		return action
	}
	if value := s.task.Inputs[step.Input]; step.Action == page.Select && step.Item == "" && isList(value) {
		action.Values = append([]string{}, textsOf(value)...)
	}
	if step.Action == page.Upload {
		action.Files = s.files[step.Input]
		if i := slices.IndexFunc(action.Files, func(f browser.File) bool { return f.Name == step.Item }); i >= 0 {
			action.Files = action.Files[i : i+1]
		}
	}
	return action
}
