package supervisor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// A Reading asks for a page's visible text.
type Reading struct {
	// Route, if set, is opened first.
	Route  string
	Params map[string]string
	// Find keeps only the lines that contain it, in any letter case.
	Find   string
	Offset int
}

// Read returns a part of the page's text, for the agent only.
func (v *Supervisor) Read(ctx context.Context, id string, reading Reading) Result {
	return v.in(ctx, id, func(s agentSession) Result { return s.readText(ctx, reading) })
}

func (s *session) readText(ctx context.Context, reading Reading) Result {
	r, err := s.read(ctx, reading)
	if err != nil {
		return s.showIfAble(ctx, Failure(err))
	}
	// Reading is no new observation, so the agent's id stays good unless the page was left.
	if reading.Route != "" {
		return s.showIfAble(ctx, r)
	}
	return r
}

func (s *session) read(ctx context.Context, reading Reading) (Result, error) {
	if reading.Route != "" {
		if err := s.turnTo(ctx, page.Target{Route: reading.Route, Params: reading.Params}, reading.Offset > 0); err != nil {
			return Result{}, err
		}
	}
	text, err := s.tab.Text(ctx)
	if err != nil {
		return Result{}, err
	}
	// Redacted first: an offset could cut a secret in two, and a search could guess at one.
	return excerpt(s.redactor(ctx)(text), reading, s.advice()), nil
}

// excerpt returns the part of text that a reading asks for.
func excerpt(text string, reading Reading, next string) Result {
	if find := strings.ToLower(strings.Join(strings.Fields(reading.Find), " ")); find != "" {
		lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !strings.Contains(strings.ToLower(line), find) })
		text = strings.Join(lines, "\n")
	}
	all := []rune(text)
	from := min(max(reading.Offset, 0), len(all))
	to := min(from+limits.PageText, len(all))
	r := Result{Status: OK, Next: next, Untrusted: Untrusted{Text: string(all[from:to])}, Total: len(all)}
	switch {
	case to < len(all):
		r.NextOffset, r.Next = to, fmt.Sprintf("Call read_page with offset %d for more, or narrow it with find.", to)
		r.add("The text is capped: these are characters %d to %d of %d.", from, to, len(all))
	case from == to:
		r.add("There is no such text on the page.")
	}
	return r
}

// turnTo opens the target, unless a task needs the page that is showing.
func (s *session) turnTo(ctx context.Context, target page.Target, readingOn bool) error {
	if _, known := s.route(target.Route); !known {
		if err := s.reloadManifest(ctx); err != nil {
			return err
		}
	}
	if _, err := s.addressOf(target); err != nil {
		return err
	}
	if (readingOn || s.underWay()) && s.isAt(ctx, target) {
		return nil
	}
	if s.underWay() {
		return refuse(protocol.WrongStep, "Read the page without a route, or finish the task first.", "Leaving this page would break the task that is under way.")
	}
	// A task that has not begun loses nothing: its first page is opened again before its first step.
	s.strayed = len(s.ahead()) > 0
	return s.visit(ctx, target)
}
