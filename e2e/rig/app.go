package rig

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// An App is an application that remembers what it received.
type App struct {
	*httptest.Server
	mu       sync.Mutex
	received []Received
}

// Received is one request as it reached the application.
type Received struct {
	Method, Target, Host string
	Header               http.Header
	Body                 string
}

// NewApp serves handler. It reads each body first, unless the body's length is unknown or over 32 MiB.
func NewApp(t testing.TB, handler http.Handler) *App {
	a := &App{}
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		if r.ContentLength > 0 && r.ContentLength <= 32<<20 {
			body, _ = io.ReadAll(r.Body) // What arrived is what counts.
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		a.mu.Lock()
		a.received = append(a.received, Received{r.Method, r.RequestURI, r.Host, r.Header.Clone(), string(body)})
		a.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(a.Close)
	return a
}

// Received returns every request so far.
func (a *App) Received() []Received {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.received)
}

// Count is how many requests had this method and target.
func (a *App) Count(method, target string) int {
	return len(slices.DeleteFunc(a.Received(), func(r Received) bool { return r.Method != method || r.Target != target }))
}
