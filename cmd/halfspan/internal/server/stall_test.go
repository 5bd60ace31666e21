package server

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestStalledClientsAreCutOff(t *testing.T) {
	const post = " HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nx"
	for name, request := range map[string]string{
		"body": "POST /read" + post, "unread body": "POST /" + post, "answer": "GET /write HTTP/1.1\r\nHost: a\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			traffic, closed := &traffic{stall: 100 * time.Millisecond}, make(chan struct{})
			server := httptest.NewUnstartedServer(traffic.watch(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/read" {
					_, _ = io.Copy(io.Discard, r.Body)
				}
				for err := error(nil); err == nil && r.URL.Path == "/write"; {
					_, err = w.Write(make([]byte, 1<<16))
				}
			})))
			server.Listener = stallListener{server.Listener, traffic.stall}
			server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
				if state == http.StateClosed {
					close(closed)
				}
			}
			server.Start()
			defer server.Close()
			conn, err := net.Dial("tcp", server.Listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			_, _ = io.WriteString(conn, request)
			select {
			case <-closed:
			case <-time.After(15 * time.Second):
				t.Fatal("the connection is still open")
			}
		})
	}
}

func TestAnUnreadHTTP2StreamIsCutOffAndAQuietOneIsNot(t *testing.T) {
	t.Parallel()
	traffic, cut := &traffic{stall: 300 * time.Millisecond}, make(chan struct{})
	server := httptest.NewUnstartedServer(traffic.watch(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := http.NewResponseController(w).Flush()
		if r.URL.Path == "/quiet" {
			<-cut
			_, _ = io.WriteString(w, "alive")
			return
		}
		for err == nil {
			_, err = w.Write(make([]byte, 1<<16))
		}
		close(cut)
	})))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	get := func(path string) io.ReadCloser {
		response, err := server.Client().Get(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		return response.Body
	}
	quiet, unread := get("/quiet"), get("/unread")
	defer quiet.Close()
	defer unread.Close()
	if body, err := io.ReadAll(quiet); string(body) != "alive" {
		t.Fatalf("got %q, %v", body, err)
	}
}
