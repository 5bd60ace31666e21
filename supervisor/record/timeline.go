package record

import (
	"net/url"
	"regexp"
	"slices"
	"time"

	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// A step is a gesture with the writes that it caused.
type step struct {
	browser.Gesture
	page   *url.URL
	writes []*browser.Exchange
	// afterJump means that the owner reached its page by typing an address.
	afterJump bool
	// arrival is the last navigation that it caused.
	arrival *browser.Exchange

	route *route
	input *input
	sends []string
}

func (s *step) at() time.Time    { return time.UnixMilli(s.At) }
func (s *step) isPassword() bool { return s.Action == page.Fill && s.Type == "password" }
func (s *step) hasWrites() bool  { return len(s.writes) > 0 }

// partedWith reports whether the step's page sent x after the step's own write, on its way out. The
// browser sends such a request only now and then, so no step can depend on it.
func (s *step) partedWith(x *browser.Exchange) bool {
	if x.Navigation || s.arrival == nil || !s.hasWrites() {
		return false
	}
	left := s.page.RequestURI()
	referrer, err := url.Parse(x.Header.Get("Referer"))
	return x.Answered.IsZero() || (err == nil && referrer.Host != "" && referrer.RequestURI() == left && s.arrival.URL.RequestURI() != left)
}

// timeline turns the recording into steps, and gives each write to the step that caused it.
func (d *drafter) timeline() []*step {
	var steps []*step
	var before time.Time
	for _, g := range d.recording.Gestures {
		address, err := url.Parse(g.Address)
		if err != nil || g.Unreachable {
			d.note("What you did in a nested frame, or in another site's, was left out.")
			continue
		}
		if originOf(address) != d.upstream {
			d.note("What you did at " + originOf(address) + " was left out. For single sign-on, list it under other_origins and use halfspan login.")
			continue
		}
		s := &step{Gesture: g, page: address}
		s.afterJump = slices.ContainsFunc(d.recording.Jumps, func(at time.Time) bool { return at.After(before) && !at.After(s.at()) })
		steps, before = append(steps, s), s.at()
	}
	d.attribute(steps)
	return d.tidy(steps)
}

func (d *drafter) attribute(steps []*step) {
	var cause *step
	var busyUntil time.Time
	for _, x := range d.recording.Exchanges {
		for len(steps) > 0 && !steps[0].at().After(x.Sent) {
			cause, busyUntil, steps = steps[0], steps[0].at(), steps[1:]
		}
		jumped := cause != nil && slices.ContainsFunc(d.recording.Jumps, func(at time.Time) bool { return at.After(cause.at()) && at.Before(x.Sent) })
		// A form is sent, and a dialog answered, however long that takes.
		caused := cause != nil && !jumped && (x.Sent.Sub(busyUntil) < limits.RecordCause || x.Navigation || (cause.Accepted && !cause.hasWrites()))
		if caused && x.Navigation {
			cause.arrival = x
		}
		if caused && (x.Writes() || x.Navigation) {
			busyUntil = slices.MaxFunc([]time.Time{busyUntil, x.Sent, x.Answered}, time.Time.Compare)
		}
		switch {
		case !x.Writes():
		case originOf(x.URL) != d.upstream:
			d.note("A write to " + originOf(x.URL) + " was left out, so it will be refused.")
		case d.renewsLogin(x):
			d.renewal = x
		case caused && cause.partedWith(x):
			d.leaveOut(x, "was sent as its page was being left")
		case caused:
			cause.writes = append(cause.writes, x)
		default:
			d.leaveOut(x, "came from no action of yours")
		}
	}
}

func (d *drafter) leaveOut(x *browser.Exchange, why string) {
	if d.listed(x) == nil {
		d.note(x.Method + " " + d.pattern(x.URL.EscapedPath()).String() + " " + why + ". It is not listed, so it will be refused; list it if the page needs it.")
	}
}

// fileWords are those on a button that opens a file chooser.
var fileWords = regexp.MustCompile(`(?i)file|upload|attach|browse|choose|drop|image|photo`)

// tidy drops what a replay must not repeat: corrections, stray clicks, and drafts saved while typing.
func (d *drafter) tidy(steps []*step) (kept []*step) {
	for i, s := range steps {
		if s.Action == page.Fill && slices.ContainsFunc(steps[i+1:], func(later *step) bool { return later.Action != page.Fill && later.hasWrites() }) {
			for _, x := range s.writes {
				d.leaveOut(x, "was sent while you typed")
			}
			s.writes = nil
		}
		// The clicks that make up a double click, or that open a file chooser, are no steps.
		for clicks := map[page.Action]int{page.DoubleClick: 2, page.Upload: 1}[s.Action]; clicks > 0 && len(kept) > 0; clicks-- {
			last := kept[len(kept)-1]
			opensChooser := s.Action == page.Upload && !last.hasWrites() && last.arrival == nil && fileWords.MatchString(last.Title+last.Locator.CSS)
			if last.Action == page.Click && (last.Element == s.Element || opensChooser) {
				kept, s.writes, s.afterJump = kept[:len(kept)-1], append(last.writes, s.writes...), s.afterJump || last.afterJump
			}
		}
		corrected := false
		for _, later := range steps[i+1:] {
			if s.hasWrites() || s.Action == page.Click || s.Action == page.DoubleClick || s.Action == page.Press {
				break
			}
			if corrected = later.Element == s.Element && later.Action == s.Action; corrected || later.hasWrites() {
				break
			}
		}
		stray := s.Idle && !s.hasWrites() && s.arrival == nil && (i+1 == len(steps) || steps[i+1].Address == s.Address)
		if !corrected && !stray {
			kept = append(kept, s)
		} else if i+1 < len(steps) {
			steps[i+1].afterJump = steps[i+1].afterJump || s.afterJump
		}
	}
	return kept
}

// task cuts the steps down to those from the last typed address before the first write, to the last write.
func (d *drafter) task(steps []*step) []*step {
	first := slices.IndexFunc(steps, (*step).hasWrites)
	if first < 0 {
		d.note("No write was seen. If the application changes something on a GET, list that request as an operation: other reads need no permit.")
		first = len(steps) - 1
	} else {
		for !steps[len(steps)-1].hasWrites() {
			steps = steps[:len(steps)-1]
		}
	}
	for first > 0 && !steps[first].afterJump {
		first--
	}
	steps = steps[max(first, 0):]
	if len(steps) > 0 && slices.ContainsFunc(steps[1:], func(s *step) bool { return s.afterJump }) {
		d.note("You opened an address by hand after a write, which no step can do. Record each part as a workflow of its own.")
	}
	return steps
}
