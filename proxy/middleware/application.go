package middleware

import (
	"bufio"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/proxy"
	"halfspan/proxy/enforce"
)

// An application stands where the proxy's forwarder does.
type application struct {
	next http.Handler
	log  *slog.Logger
}

func (a application) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	proxy.DeclineHTTPUpgrade(r.Header)
	r = withCaller(r, caller{
		subject: r.Header.Get(protocol.SubjectHeader), agent: r.Header.Get(protocol.AgentHeader), dispatch: r.Header.Get(protocol.DispatchHeader),
	})
	sending := enforce.SendingOf(r.Context())
	out := &answer{to: w, header: http.Header{}, dispatch: sending != nil}
	if sending == nil {
		a.next.ServeHTTP(out, r)
	} else if !a.answers(out, r) {
		sending.Fail(true)
		protocol.Refuse(protocol.UpstreamFailed, "The application did not answer.").Write(w)
		return
	}
	out.finish()
}

// answers is false if the handler panicked, or ran out of time, before it said anything. A panic
// after that goes on, and cuts the response off.
func (a application) answers(out *answer, r *http.Request) (answered bool) {
	defer func() {
		if out.started {
			return
		}
		if cause := recover(); cause != nil {
			a.log.ErrorContext(r.Context(), "the handler panicked", "dispatch", Dispatch(r), "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	a.next.ServeHTTP(out, r)
	return out.started || r.Context().Err() == nil
}

// An answer gives the handler headers of its own, so that it cannot speak as Halfspan, nor change
// them while the gate holds the response.
type answer struct {
	to                           http.ResponseWriter
	header                       http.Header
	dispatch, started, switching bool
}

func (a *answer) Header() http.Header { return a.header }

func (a *answer) WriteHeader(status int) {
	switching := status == http.StatusSwitchingProtocols && !a.dispatch
	// An interim response is only a hint, and would share its headers with the final one.
	if a.started || (status < http.StatusOK && !switching) {
		return
	}
	a.started, a.switching = true, switching
	for name, values := range a.ownHeaders() {
		if name == "Set-Cookie" || name == "Vary" {
			values = append(a.to.Header()[name], values...)
		}
		a.to.Header()[name] = values
	}
	if !switching { // The gate passes no status below 200, so Hijack writes this one.
		a.to.WriteHeader(status)
	}
}

// ownHeaders are the handler's, less the trailers that it set by prefix and all that is Halfspan's to say.
func (a *answer) ownHeaders() http.Header {
	own := make(http.Header, len(a.header))
	for name, values := range a.header {
		if name = http.CanonicalHeaderKey(name); !strings.HasPrefix(name, http.TrailerPrefix) {
			own[name] = append(own[name], values...)
		}
	}
	proxy.RemoveForgeries(own)
	return own
}

func (a *answer) Write(p []byte) (int, error) {
	if _, typed := a.header["Content-Type"]; !a.started && !typed && len(p) > 0 && a.header.Get("Content-Encoding") == "" {
		a.header.Set("Content-Type", http.DetectContentType(p)) // As net/http would, but in time for the gate.
	}
	a.WriteHeader(http.StatusOK)
	return a.to.Write(p)
}

// finish passes the trailers on.
func (a *answer) finish() {
	a.WriteHeader(http.StatusOK)
	trailers := http.Header{}
	for name, values := range a.header {
		if name, ok := strings.CutPrefix(name, http.TrailerPrefix); ok {
			trailers[http.CanonicalHeaderKey(name)] = values
		}
	}
	for name := range strings.SplitSeq(strings.Join(a.header["Trailer"], ","), ",") {
		if name = http.CanonicalHeaderKey(strings.TrimSpace(name)); len(a.header[name]) > 0 {
			trailers[name] = a.header[name]
		}
	}
	proxy.RemoveForgeries(trailers)
	for name, values := range trailers {
		a.to.Header()[http.TrailerPrefix+name] = values
	}
}

func (a *answer) Flush() { _ = a.FlushError() } // http.Flusher has no way to tell.

func (a *answer) FlushError() error {
	a.WriteHeader(http.StatusOK)
	return http.NewResponseController(a.to).Flush()
}

// Hijack is refused for a dispatch, whose answer the gate must judge.
func (a *answer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	if a.dispatch {
		return nil, nil, http.ErrNotSupported
	}
	conn, buffered, err := http.NewResponseController(a.to).Hijack()
	if err != nil {
		return nil, nil, err
	}
	if a.started = true; a.switching {
		fmt.Fprint(buffered, "HTTP/1.1 101 Switching Protocols\r\n")
		_ = a.to.Header().Write(buffered) // Flush reports it.
		fmt.Fprint(buffered, "\r\n")
		if err := buffered.Flush(); err != nil {
			return nil, nil, errors.Join(err, conn.Close())
		}
	}
	return conn, buffered, nil
}

func (a *answer) Unwrap() http.ResponseWriter { return a.to }
