package guardian

import "sync"

// lines put each subject's consultations in the order in which they began.
type lines struct {
	// last holds, by subject, a channel that closes once all its consultations have ended.
	last sync.Map
}

// join returns a channel that closes once all who joined before have left.
func (l *lines) join(subject string) (earlier <-chan struct{}, leave func()) {
	mine, before := make(chan struct{}), make(chan struct{})
	if last, taken := l.last.Swap(subject, mine); taken {
		before = last.(chan struct{}) // Only join stores.
	} else {
		close(before)
	}
	return before, func() {
		go func() {
			<-before
			l.last.CompareAndDelete(subject, mine)
			close(mine)
		}()
	}
}
