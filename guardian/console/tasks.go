package console

import (
	"context"
	"slices"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
)

// A task is what an agent was given, and how its dispatches stand.
type task struct {
	ID, Workflow, Goal string
	At                 time.Time
	Inputs             []decide.Term
	Outcomes           []store.OutcomeCount
}

func (c console) tasksBegunIn(ctx context.Context, passages ...store.Passage) ([]task, error) {
	records, err := readRecords(passages)
	if err != nil {
		return nil, err
	}
	var tasks []task
	var prefixes []string
	for _, r := range records {
		if r.Kind == evidence.Task && r.text("status") == string(protocol.TaskOpen) {
			tasks = append(tasks, task{ID: r.Task, Workflow: r.text("workflow"), Goal: r.text("goal"), At: r.At, Inputs: r.members("inputs")})
			prefixes = append(prefixes, permit.DispatchPrefix(r.Task))
		}
	}
	outcomes, err := c.store.TaskOutcomes(ctx, prefixes)
	for _, outcome := range outcomes {
		t := &tasks[slices.Index(prefixes, permit.DispatchPrefix(outcome.Task))]
		t.Outcomes = append(t.Outcomes, outcome)
	}
	return tasks, err
}

// findTask also returns where in the session's evidence the task begins.
func (c console) findTask(ctx context.Context, sessionID, id string) (*task, int64, error) {
	passage, err := c.store.TaskBeginning(ctx, sessionID, id)
	if err != nil {
		return nil, 0, err
	}
	tasks, err := c.tasksBegunIn(ctx, passage)
	if err != nil {
		return nil, 0, err
	}
	i := slices.IndexFunc(tasks, func(t task) bool { return t.ID == id })
	if i < 0 {
		return nil, 0, store.ErrNotFound
	}
	return &tasks[i], passage.Seq, nil
}
