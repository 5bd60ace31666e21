package guardian

import (
	"context"
	"errors"
	"fmt"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

const restoredCause = "The database was restored, and what happened after its backup is not known."

// A Restoration is what Restored did.
type Restoration struct {
	// Tasks counts the open tasks that were stopped.
	Tasks     int       `json:"tasks"`
	Uncertain []Doubted `json:"uncertain"`
}

// Doubted is a write that may have reached the application.
type Doubted struct {
	Dispatch  string `json:"dispatch"`
	Site      string `json:"site"`
	Session   string `json:"session"`
	Task      string `json:"task"`
	Operation string `json:"operation"`
}

// Restored is for a database that has lost its latest commits. It stops every open task, and makes
// uncertain each write that was in flight or that such a task had yet to send. Sessions that had
// expired by lostSince, which may be zero, are left alone. It may be run again.
func (g *Guardian) Restored(ctx context.Context, lostSince time.Time) (Restoration, error) {
	done := Restoration{Uncertain: []Doubted{}}
	if now, err := g.store.Now(ctx); err != nil {
		return done, err
	} else if lostSince.After(now) {
		return done, errors.New("the lost time cannot start in the future: give the time of the backup, or an earlier one")
	}
	sites := map[string]*Site{}
	for after := ""; ; {
		page, err := g.store.UnfinishedSessions(ctx, lostSince, after, limits.ChangesPerCommit)
		if err == nil && len(page) == 0 {
			break
		} else if err == nil {
			err = g.doubtAll(ctx, page, sites, &done)
		}
		if err != nil {
			return done, err
		}
		after = page[len(page)-1].ID
	}
	return done, g.Audit("restored", struct {
		LostSince time.Time `json:"lost_since,omitzero"`
		Tasks     int       `json:"tasks"`
		Uncertain int       `json:"uncertain"`
	}{lostSince, done.Tasks, len(done.Uncertain)})
}

func (g *Guardian) doubtAll(ctx context.Context, page []store.UnfinishedSession, sites map[string]*Site, done *Restoration) (err error) {
	for _, row := range page {
		if sites[row.Site] == nil {
			if sites[row.Site], err = g.storedSite(ctx, row.Site, 0); err != nil {
				return fmt.Errorf("cannot read the site file of %s: %w", row.Site, err)
			}
		}
	}
	results, turns := make([]Restoration, len(page)), make([]<-chan error, len(page))
	for i, row := range page {
		turns[i] = g.queue(row.ID, func(t *turn) (err error) {
			results[i], err = sites[row.Site].doubt(t)
			return err
		})
	}
	for i, committed := range turns {
		err = errors.Join(err, <-committed)
		done.Tasks, done.Uncertain = done.Tasks+results[i].Tasks, append(done.Uncertain, results[i].Uncertain...)
	}
	return err
}

func (s *Site) doubt(t *turn) (done Restoration, err error) {
	if t.mayHaveGoneOn() {
		job, err := s.job(t)
		if err != nil {
			return done, err
		}
		done.Tasks = 1
		t.voidTask(restoredCause)
		if t.Task.Void == "" { // It was waiting for a dispatch to be settled.
			t.Task.Void, t.Task.Local = restoredCause, nil
			t.forgetSealed()
			t.closeApproval(protocol.ApprovalVoid)
		}
		if t.Task.Approval == nil || t.Task.Approval.Status != protocol.ApprovalDenied {
			s.presumeSent(t, job)
		}
	}
	for _, d := range t.Dispatches {
		if !d.Settled() {
			t.settle(d, Ending{Dispatch: d.ID, Outcome: protocol.Uncertain, Cause: restoredCause})
			done.Uncertain = append(done.Uncertain, Doubted{d.ID, s.origin, t.ID, d.Task, d.Operation})
		}
	}
	return done, nil
}

func (t *turn) mayHaveGoneOn() bool {
	return t.HasOpenTask() || t.Task != nil && t.Task.Void == "" && t.Task.Next < t.Task.Steps && t.TaskStatus() == protocol.TaskUncertain
}

// presumeSent records and charges each write that the task had left, under the ID with which the
// application would have received it. The task moves past them, so that it ends as they are settled.
func (s *Site) presumeSent(t *turn, job decide.Job) {
	for i := t.Task.Next; i < len(job.Steps); i++ {
		step := job.Steps[i]
		for _, send := range step.Sends {
			for ordinal := 0; send.Operation.Guarded && ordinal < send.Times; ordinal++ {
				s.presumeDispatch(t, job, send.Operation, decide.Slot{Step: step.ID, Operation: send.Operation.Name, Ordinal: ordinal})
				t.Task.Next = i + 1
			}
		}
	}
}

func (s *Site) presumeDispatch(t *turn, job decide.Job, op *workflows.Operation, slot decide.Slot) {
	id := permit.Claims{Task: t.Task.ID, Step: slot.Step, Operation: op.Name, Ordinal: slot.Ordinal}.DispatchID()
	if _, sent := t.Dispatch(id); sent {
		return
	}
	var costs []cost
	for _, budget := range t.budgets(op) {
		if key, err := s.budgetKey(t, budget, t.Task.Quotes[op.Name].Subject); err == nil { // A task with no key was never assigned.
			costs = append(costs, cost{key, budget.Per, budget.Charge(job.Values)})
		}
	}
	d := s.addDispatch(t, job, op, decide.Dispatch{ID: id, Slot: slot}, costs)
	t.Dispatches = append(t.Dispatches, d)
	t.record(presumedDispatch, op.Name, dispatchRecord{ID: id, Step: d.Step, Ordinal: d.Ordinal, Charges: d.Charges})
}

// presumedDispatch is not evidence.Dispatch, which says that a permit was spent.
const presumedDispatch evidence.Kind = "presumed"
