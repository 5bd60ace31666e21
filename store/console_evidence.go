package store

import "context"

// A Passage is the records that one commit added to a session: a JSON line each, from Seq on.
type Passage struct {
	Seq   int64
	Lines string
}

// These narrow by text, so the caller must still look at each record's own kind and task.
const (
	selectPassages = `SELECT seq, lines FROM evidence WHERE session_id = $1 `
	aboutTasks     = `AND lines LIKE '%"kind":"task"%' ` // as in the index evidence_of_tasks
	namingTask     = `AND ($2 = '' OR lines LIKE '%"task":"' || $2 || '"%') `
)

// TaskPassages lists up to limit passages before a place in which a task begins or ends, newest first.
func (s *Store) TaskPassages(ctx context.Context, sessionID string, before int64, limit int) ([]Passage, error) {
	return all[Passage](ctx, s, selectPassages+aboutTasks+`AND seq < $2 ORDER BY seq DESC LIMIT $3`, sessionID, before, limit)
}

// TaskBeginning finds the passage in which a task begins.
func (s *Store) TaskBeginning(ctx context.Context, sessionID, task string) (Passage, error) {
	return one[Passage](ctx, s, selectPassages+aboutTasks+namingTask+`ORDER BY seq LIMIT 1`, sessionID, task)
}

// Passages lists up to limit passages from a place on: those of one task, or all if task is empty.
func (s *Store) Passages(ctx context.Context, sessionID, task string, from int64, limit int) ([]Passage, error) {
	return all[Passage](ctx, s, selectPassages+namingTask+`AND seq >= $3 ORDER BY seq LIMIT $4`, sessionID, task, from, limit)
}

// An OutcomeCount is how many of a task's dispatches stand at one outcome.
type OutcomeCount struct {
	Task, Outcome string
	Count         int64
}

// TaskOutcomes sums up the dispatches of some tasks.
func (s *Store) TaskOutcomes(ctx context.Context, tasks []string) ([]OutcomeCount, error) {
	return all[OutcomeCount](ctx, s, `SELECT task, outcome, count(*) FROM dispatches WHERE task = ANY($1) GROUP BY 1, 2 ORDER BY 1, 2`, tasks)
}
