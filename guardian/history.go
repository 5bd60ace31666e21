package guardian

import (
	"cmp"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/review"
	"halfspan/store"
	"halfspan/workflows/limits"
)

// A history is a subject's latest events, kept only where a model reviews.
type history struct {
	Events []pastEvent `json:"events,omitempty"`
}

type pastEvent struct {
	At time.Time `json:"at"`
	review.Event
}

func (h *history) KeepUntil() time.Time { return h.Events[len(h.Events)-1].At.Add(limits.HistoryLife) }

// reviewed is whom the model's history and cap go by. A login alone changes too easily for either.
func (t *turn) reviewed(subject string) string {
	return t.Site + " " + cmp.Or(subject, t.Subject, t.Login.User, "address "+t.network())
}

// remember adds to the subject's history. what is Halfspan's own wording, never an application's.
func (s *Site) remember(t *turn, subject, what string, job decide.Job) {
	if s.panel == nil || t.ID == "" {
		return
	}
	event := pastEvent{t.Now(), review.Event{What: what}}
	if job.Workflow != nil {
		event.Workflow, event.Inputs = job.Workflow.Name, review.Shown(job.Workflow, job.Values, limits.HistoryValue)
	}
	h := store.Shared[history](t.Tx, "history "+t.reviewed(subject))
	h.Events = append(h.Events[max(0, len(h.Events)+1-limits.History):], event)
}

func (t *turn) history() (events []review.Event) {
	for _, past := range store.Shared[history](t.Tx, "history "+t.reviewed("")).Events {
		past.MinutesAgo = int(t.Now().Sub(past.At).Minutes())
		events = append(events, past.Event)
	}
	return events
}
