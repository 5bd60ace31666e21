package console

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian/approval"
	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/workflows/limits"
)

var timelineTemplate = approval.ParsePage(files, "pages/timeline.html")

// timelinePage shows one task's records, or with no task all of a session's.
func (c console) timelinePage(r *http.Request) (view approval.View, err error) {
	page := struct {
		Session string
		Task    *task
		Records []record
		Next    int64
	}{Session: chi.URLParam(r, "id")}
	title, taskID, beginning := "A session's records", chi.URLParam(r, "task"), int64(0)
	if _, err = c.store.Session(r.Context(), page.Session); err != nil {
		return view, missing(err, "session")
	}
	if taskID != "" {
		title = "A task"
		if page.Task, beginning, err = c.findTask(r.Context(), page.Session, taskID); err != nil {
			return view, missing(err, "task")
		}
	}
	from, err := place(r, "from", 0)
	if err != nil {
		return view, err
	}
	found, err := c.store.Passages(r.Context(), page.Session, taskID, max(from, beginning), limits.ConsoleTimeline+1)
	if err != nil {
		return view, err
	}
	passages, more := cut(found, limits.ConsoleTimeline)
	if more {
		page.Next = found[len(passages)].Seq
	}
	records, err := readRecords(passages)
	for _, record := range records {
		if taskID == "" || record.Task == taskID {
			page.Records = append(page.Records, record)
		}
	}
	return approval.View{Template: timelineTemplate, Title: title, Data: page}, err
}

// standing is the one word for what a record says came about.
func (r record) standing() string {
	return cmp.Or(r.text("outcome"), r.text("status"), r.text("verdict"), r.text("change"))
}

// Headline holds only Halfspan's words and the site file's names. An agent's own go in Facts.
func (r record) Headline() string {
	standing := strings.ReplaceAll(r.standing(), "_", " ")
	switch r.Kind {
	case evidence.Observation:
		return "Saw " + cmp.Or(r.text("route"), "an unknown page")
	case evidence.Proposal:
		return "Proposed a step"
	case evidence.Result:
		if r.text("done") == "true" {
			return "Reported the step as done"
		}
		return "Reported the step as not done"
	case evidence.Permit:
		return "Permit for " + r.Operation
	case evidence.Dispatch:
		return "Dispatched " + r.Operation
	case evidence.Outcome:
		return "Outcome of " + r.Operation + ": " + standing
	case evidence.Refusal:
		return "Refused"
	case evidence.Review:
		return "The model's review: " + standing
	default:
		return strings.TrimSuffix(string(r.Kind)+": "+standing, ": ")
	}
}

// Tone marks the records that a reader looks for first.
func (r record) Tone() string {
	switch r.standing() {
	case "approved", "succeeded", "cleared":
		return "went"
	case "denied", "failed", "not_sent", "uncertain", "void", "held", "pause", "terminate", "terminated":
		return "stopped"
	}
	if r.text("code") != "" {
		return "stopped"
	}
	return ""
}

var facts = []struct{ label, path string }{
	{"Workflow", "workflow"}, {"Step", "step"}, {"Agent says", "explanation"}, {"Model says", "reason"},
	{"Decided by", "decided_by"}, {"Code", "code"}, {"Why", "detail"}, {"Why", "cause"},
	{"Person", "person.name"}, {"Settled by", "settled_by"}, {"User", "user"}, {"Address", "address"}, {"HTTP status", "http_status"},
}

// Facts are the parts of a record that tell the story. Its line holds the rest.
func (r record) Facts() (terms []decide.Term) {
	for _, fact := range facts {
		if text := r.text(fact.path); text != "" {
			terms = append(terms, decide.Term{Label: fact.label, Value: text})
		}
	}
	if request := r.text("request"); r.Kind == evidence.Refusal && request != "" {
		terms = append(terms, decide.Term{Label: "Request", Value: request})
	}
	for _, operation := range listAt(r.Data, "terms.operations") {
		for _, term := range listAt(operation, "terms") {
			terms = append(terms, decide.Term{Label: asText(at(term, "label")), Value: asText(at(term, "value"))})
		}
	}
	return append(terms, r.members("receipt")...)
}
