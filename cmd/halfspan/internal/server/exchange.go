package server

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"halfspan/guardian/protocol"
)

// traffic ends requests whose client has stalled, and counts those that a shutdown waits for.
type traffic struct {
	stall time.Duration
	// owed counts dispatches, and other writes that have arrived whole and have no answer yet.
	owed atomic.Int64
}

func (t *traffic) watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.Header[protocol.PermitHeader]) > 0 {
			t.owed.Add(1)
			defer t.owed.Add(-1)
		}
		write := r.Method != http.MethodGet && r.Method != http.MethodHead
		if r.ProtoMajor == 1 && r.ContentLength == 0 && !write {
			next.ServeHTTP(w, r) // Only its connection can stall.
			return
		}
		e := &exchange{ResponseWriter: w, traffic: t, multiplexed: r.ProtoMajor > 1, unanswered: write}
		defer e.end()
		if r.ContentLength == 0 {
			e.update(func() { e.received = true })
		} else {
			r = r.WithContext(r.Context()) // net/http inspects the original's body afterwards.
			r.Body = watchedBody{r.Body, e}
		}
		next.ServeHTTP(e, r)
	})
}

// An exchange times each wait for the client. While the handler runs it sets a deadline only once
// the client has stalled, so the handler's own deadlines hold too.
type exchange struct {
	http.ResponseWriter
	traffic     *traffic
	multiplexed bool

	mu                                sync.Mutex
	reading, writing                  *time.Timer
	received, unanswered, owed, ended bool
}

func (e *exchange) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	if owed := e.received && e.unanswered; owed && !e.owed {
		e.owed = true
		e.traffic.owed.Add(1)
	} else if !owed && e.owed {
		e.owed = false
		e.traffic.owed.Add(-1)
	}
}

func (e *exchange) arm(timer **time.Timer) *time.Timer {
	e.mu.Lock()
	defer e.mu.Unlock()
	if *timer == nil {
		*timer = time.AfterFunc(e.traffic.stall, func() {
			e.update(func() { e.expire(time.Now().Add(-time.Second), timer == &e.writing) })
		})
	} else {
		(*timer).Reset(e.traffic.stall)
	}
	return *timer
}

// expire bounds the rest of the body, which HTTP/1 also waits for before it answers, and the answer
// on an HTTP/2 stream, which can stall while its connection does not.
func (e *exchange) expire(at time.Time, answer bool) {
	if e.ended {
		return
	}
	control := http.NewResponseController(e.ResponseWriter)
	if !e.received {
		_ = control.SetReadDeadline(at) // It fails only on a closed connection.
	}
	if answer && e.multiplexed {
		_ = control.SetWriteDeadline(at) // Likewise.
	}
}

// end bounds what net/http still reads and writes after the handler.
func (e *exchange) end() {
	e.update(func() {
		e.expire(time.Now().Add(e.traffic.stall), true)
		e.ended, e.unanswered = true, false
	})
}

func (e *exchange) answering() *time.Timer {
	e.update(func() { e.unanswered = false })
	return e.arm(&e.writing)
}

func (e *exchange) Write(p []byte) (int, error) {
	defer e.answering().Stop()
	return e.ResponseWriter.Write(p)
}

func (e *exchange) FlushError() error {
	defer e.answering().Stop()
	return http.NewResponseController(e.ResponseWriter).Flush()
}

func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

type watchedBody struct {
	io.ReadCloser
	*exchange
}

func (b watchedBody) Read(p []byte) (int, error) {
	defer b.arm(&b.reading).Stop()
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.update(func() { b.received = true }) // No more of it will come.
	}
	return n, err
}

// Close reads what is left of a short body, so it can stall too.
func (b watchedBody) Close() error {
	defer b.arm(&b.reading).Stop()
	return b.ReadCloser.Close()
}
