package enforce

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"net"
	"net/http"

	"halfspan/guardian/decide"
	"halfspan/proxy/coding"
	"halfspan/workflows/limits"
)

// A recorder stands between the application and a supervised client. It gives the gate a last look
// at the headers, and can hold the whole response back until the gate has learned from it.
type recorder struct {
	http.ResponseWriter
	beforeRelease func()
	holding       bool
	released      bool
	overflowed    bool

	status int
	held   bytes.Buffer
	hash   hash.Hash
}

func newRecorder(w http.ResponseWriter, hold bool, beforeRelease func()) *recorder {
	rec := &recorder{ResponseWriter: w, beforeRelease: beforeRelease, holding: hold}
	if hold {
		rec.hash = sha256.New()
	}
	return rec
}

func (rec *recorder) WriteHeader(status int) {
	switch {
	case status < http.StatusOK:
		// An interim response could carry a cookie past beforeRelease, and no client needs one.
	case rec.status == 0:
		if rec.status = status; !rec.holding {
			rec.release()
		}
	}
}

func (rec *recorder) Write(p []byte) (int, error) {
	rec.WriteHeader(http.StatusOK)
	if !rec.holding {
		return rec.ResponseWriter.Write(p)
	}
	rec.hash.Write(p)
	if !rec.released && rec.held.Len()+len(p) <= limits.JudgedAnswer {
		return rec.held.Write(p)
	}
	rec.overflowed = true
	rec.release()
	_, _ = rec.ResponseWriter.Write(p) // The application is read to its end even if the client has left.
	return len(p), nil
}

// FlushError does nothing while the response is held.
func (rec *recorder) FlushError() error {
	if rec.WriteHeader(http.StatusOK); !rec.released {
		return nil
	}
	return http.NewResponseController(rec.ResponseWriter).Flush()
}

// Hijack is for a listed WebSocket, whose connection is no longer ours to write to.
func (rec *recorder) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	rec.released = true
	rec.beforeRelease()
	return http.NewResponseController(rec.ResponseWriter).Hijack()
}

func (rec *recorder) Unwrap() http.ResponseWriter { return rec.ResponseWriter }

// release sends the client what is held.
func (rec *recorder) release() {
	if rec.released {
		return
	}
	rec.released = true
	rec.beforeRelease()
	rec.ResponseWriter.WriteHeader(max(rec.status, http.StatusOK))
	if rec.held.Len() > 0 {
		_, _ = rec.ResponseWriter.Write(rec.held.Bytes()) //nolint:gosec // The application wrote it. Only a client that has left can fail it.
	}
}

// response is what was held. Its body is unreadable if it was too large to hold or cannot be decoded.
func (rec *recorder) response() decide.Response {
	response := decide.Response{Status: max(rec.status, http.StatusOK), Header: rec.Header(), Unreadable: true}
	c, known := coding.Of(rec.Header())
	if !known || rec.overflowed {
		return response
	}
	if rec.held.Len() == 0 || rec.Header()["Content-Encoding"] == nil {
		response.Body, response.Unreadable = rec.held.Bytes(), false
	} else if body, err := c.NewReader(bytes.NewReader(rec.held.Bytes())); err == nil {
		defer body.Close()
		response.Body, err = io.ReadAll(io.LimitReader(body, limits.JudgedAnswer+1))
		response.Unreadable = err != nil || len(response.Body) > limits.JudgedAnswer
	}
	return response
}

func (rec *recorder) bodyHash() string { return hex.EncodeToString(rec.hash.Sum(nil)) }
