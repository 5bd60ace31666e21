package store

import "time"

// A CommitObserver is told of each commit, confirmed or not. It must not block.
type CommitObserver func(changes int, took time.Duration, err error)

// ObserveCommits sets the store's one observer.
func (s *Store) ObserveCommits(observe CommitObserver) { s.writer.observer.Store(&observe) }

// AfterCommit calls do once, if this run of the change is the one that commits. It must not block.
func (tx *Tx) AfterCommit(do func()) { tx.batch.afterCommit = append(tx.batch.afterCommit, do) }

func (w *writer) observe(changes int, began time.Time, err error) {
	if observe := w.observer.Load(); observe != nil {
		(*observe)(changes, time.Since(began), err)
	}
}
