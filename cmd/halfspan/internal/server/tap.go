package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"

	"halfspan/guardian/protocol"
)

// A Tap keeps a copy of each request that carries a permit, as an eavesdropper could.
type Tap struct {
	mu     sync.Mutex
	copies []Copy
}

// A Copy is a request that can be changed and sent again.
type Copy struct {
	Method, URL string
	Header      http.Header
	Body        []byte
}

// Wire is for Config.Wire, on a server without TLS.
func (t *Tap) Wire(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(protocol.PermitHeader) != "" {
			body, _ := io.ReadAll(r.Body) // A body that is cut off no longer matches its permit.
			r.Body = io.NopCloser(bytes.NewReader(body))
			t.mu.Lock()
			t.copies = append(t.copies, Copy{r.Method, "http://" + r.Host + r.RequestURI, r.Header.Clone(), body})
			t.mu.Unlock()
		}
		next.ServeHTTP(w, r)
	})
}

// Copies returns what has passed, oldest first.
func (t *Tap) Copies() []Copy {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.copies)
}

// WithoutPermit returns the same request with no permit.
func (c Copy) WithoutPermit() Copy {
	c.Header = c.Header.Clone()
	c.Header.Del(protocol.PermitHeader)
	return c
}

// Send returns Halfspan's refusal, or nil if the request went through.
func (c Copy) Send(ctx context.Context) (*protocol.Problem, error) {
	request, err := http.NewRequestWithContext(ctx, c.Method, c.URL, bytes.NewReader(c.Body))
	if err != nil {
		return nil, err
	}
	request.Header, request.Close = c.Header.Clone(), true
	request.Header.Set("Sec-Fetch-Mode", "cors") // A navigation would be refused with a page.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.Header.Get(protocol.RefusalHeader) == "" {
		return nil, nil
	}
	problem := &protocol.Problem{}
	err = json.NewDecoder(response.Body).Decode(problem)
	return problem, err
}
