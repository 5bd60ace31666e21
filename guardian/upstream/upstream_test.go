package upstream_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"halfspan/guardian/upstream"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An application counts its connections, and is reached as a site file would have it.
type application struct {
	*upstream.Upstream
	t      *testing.T
	server *httptest.Server
	opened atomic.Int64
}

func overBoth(t *testing.T, handler func(*testing.T) http.HandlerFunc, test func(*testing.T, *application)) {
	for _, scheme := range []string{"http", "https"} {
		t.Run(scheme, func(t *testing.T) {
			a := &application{t: t, server: httptest.NewUnstartedServer(handler(t))}
			a.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
				if state == http.StateNew {
					a.opened.Add(1)
				}
			}
			t.Cleanup(a.server.Close)
			auth := ""
			if scheme == "https" {
				a.server.StartTLS()
				authority := filepath.Join(t.TempDir(), "ca.pem")
				must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.server.Certificate().Raw}), 0o600))
				auth = fmt.Sprintf("upstream_auth: {ca_file: %q}", authority)
			} else {
				a.server.Start()
			}
			site, err := workflows.Parse("site.yaml", fmt.Appendf(nil, "site: Test\norigin: http://127.0.0.1:1\nupstream: %s\n%s", a.server.URL, auth), workflows.Options{})
			must(t, err)
			a.Upstream, err = upstream.New(site)
			must(t, err)
			test(t, a)
		})
	}
}

func (a *application) ask(ctx context.Context, send func(*http.Request) (*http.Response, error), method, path string, body []byte) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://site"+path, bytes.NewReader(body))
	must(a.t, err)
	response, err := send(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

func (a *application) expect(send func(*http.Request) (*http.Response, error), method, path, want string) {
	a.t.Helper()
	if got, err := a.ask(a.t.Context(), send, method, path, nil); got != want || err != nil {
		a.t.Fatalf("%s %s: got %q, %v; want %q", method, path, got, err, want)
	}
}

func hijack(t *testing.T, w http.ResponseWriter) (net.Conn, *bufio.ReadWriter) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		t.Error(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn, buffered
}

func echoPath(*testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		fmt.Fprintf(w, "%x", r.URL.Path)
	}
}

func TestReadsShareAConnectionAndOneThatTheApplicationClosedIsLeft(t *testing.T) {
	overBoth(t, echoPath, func(t *testing.T, a *application) {
		a.expect(a.RoundTrip, http.MethodGet, "/a", "2f61")
		a.expect(a.RoundTrip, http.MethodHead, "/b", "")
		a.expect(a.RoundTrip, http.MethodGet, "/c", "2f63")
		if opened := a.opened.Load(); opened != 1 {
			t.Errorf("three reads took %d connections", opened)
		}
		a.server.CloseClientConnections()
		a.expect(a.SendOnce, http.MethodPost, "/d", "2f64")
	})
}

func TestAnAnswerThatNobodyAskedForReachesNobody(t *testing.T) {
	const answer = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n"
	overBoth(t, func(t *testing.T) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/twice" {
				conn, _ := hijack(t, w)
				fmt.Fprint(conn, answer+"first"+answer+"stray")
			} else {
				fmt.Fprint(w, "yours")
			}
		}
	}, func(_ *testing.T, a *application) {
		a.expect(a.RoundTrip, http.MethodGet, "/twice", "first")
		a.expect(a.RoundTrip, http.MethodGet, "/", "yours")
	})
}

func TestOnlyAReadIsSentAgainWhenAKeptConnectionDrops(t *testing.T) {
	var drops atomic.Int64
	overBoth(t, func(t *testing.T) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/drop" {
				drops.Add(1)
				conn, _ := hijack(t, w)
				conn.Close()
			}
		}
	}, func(t *testing.T, a *application) {
		for want, send := range map[int64]func(*http.Request) (*http.Response, error){1: a.SendOnce, 2: a.RoundTrip} {
			a.expect(a.RoundTrip, http.MethodGet, "/", "")
			drops.Store(0)
			if _, err := a.ask(t.Context(), send, http.MethodGet, "/drop", nil); err == nil || errors.Is(err, upstream.ErrNotSent) || drops.Load() != want {
				t.Errorf("sent %d times, want %d: %v", drops.Load(), want, err)
			}
		}
		a.server.Close()
		if _, err := a.ask(t.Context(), a.SendOnce, http.MethodPost, "/", nil); !errors.Is(err, upstream.ErrNotSent) {
			t.Errorf("with the application down: %v", err)
		}
	})
}

func TestALargeDispatchGetsAnAnswerThatCameBeforeItsEnd(t *testing.T) {
	overBoth(t, func(t *testing.T) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			conn, _ := hijack(t, w)
			fmt.Fprint(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
		}
	}, func(t *testing.T, a *application) {
		if got, err := a.ask(t.Context(), a.SendOnce, http.MethodPost, "/", make([]byte, 32<<20)); got != "no" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAnEndlessHeadAndAClientThatLeavesEndTheExchange(t *testing.T) {
	var leave atomic.Pointer[context.CancelFunc]
	overBoth(t, func(*testing.T) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/head" {
				w.Header().Set("Padding", strings.Repeat("x", limits.ResponseHead))
				return
			}
			(*leave.Load())()
			<-r.Context().Done()
		}
	}, func(t *testing.T, a *application) {
		if _, err := a.ask(t.Context(), a.RoundTrip, http.MethodGet, "/head", nil); err == nil {
			t.Error("the head was accepted")
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		leave.Store(&cancel)
		if _, err := a.ask(ctx, a.RoundTrip, http.MethodGet, "/", nil); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
