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
	aboutTasks     = `AND lines LIKE '%"kind":"task"%' `    // as in the index evidence_of_tasks
	aboutOutcomes  = `AND lines LIKE '%"kind":"outcome"%' ` // as in the index evidence_of_outcomes
	namingTask     = `AND lines LIKE '%"task":"' || $2 || '"%' `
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
// The place must not be before the task's beginning.
func (s *Store) Passages(ctx context.Context, sessionID, task string, from int64, limit int) ([]Passage, error) {
	if task == "" {
		return all[Passage](ctx, s, selectPassages+`AND seq >= $2 ORDER BY seq LIMIT $3`, sessionID, from, limit)
	}
	// Once another task has begun, only an outcome can still be this one's.
	return all[Passage](ctx, s, `WITH next_task AS (SELECT coalesce(min(seq), 9223372036854775807) AS seq FROM evidence
			WHERE session_id = $1 AND seq > $3 `+aboutTasks+`AND lines NOT LIKE '%"task":"' || $2 || '"%')
		(`+selectPassages+namingTask+`AND seq >= $3 AND seq < (SELECT seq FROM next_task) ORDER BY seq LIMIT $4)
		UNION ALL (`+selectPassages+namingTask+aboutOutcomes+`AND seq >= (SELECT seq FROM next_task) ORDER BY seq LIMIT $4)
		ORDER BY seq LIMIT $4`, sessionID, task, from, limit)
}

// An OutcomeCount is how many of a task's dispatches stand at one outcome.
type OutcomeCount struct {
	Task, Outcome string
	Count         int64
}

// TaskOutcomes sums up, by task, the dispatches whose IDs have one of the prefixes.
func (s *Store) TaskOutcomes(ctx context.Context, prefixes []string) ([]OutcomeCount, error) {
	return all[OutcomeCount](ctx, s, `SELECT task, outcome, count FROM unnest($1::text[]) AS prefix, LATERAL (
		SELECT task, outcome, count(*) FROM dispatches WHERE id > prefix AND id < prefix || '~' GROUP BY 1, 2) counts ORDER BY 1, 2`, prefixes)
}
