package requests_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
)

func TestOddTargetsPassByteForByte(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	for _, target := range []string{"/a?", "/a?b=%zz;c&&d", "/a%2fb|{c}", "/é?é", "//a%2Fb//", "/a/../../b", "/a?b?c", "/%41"} {
		s.passes(rig.Get(target))
	}
	// Go cannot send this one as it came, but it must keep its meaning.
	s.send(rig.Get("//a%2Fb|é"))
	equal(t, "requests with the slash still encoded", s.App.Count(http.MethodGet, "//a%2Fb%7C%C3%A9"), 1)
}

func expect(t *testing.T, from io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(from, got)
	rig.Must(t, err)
	equal(t, "the next bytes", string(got), want)
}

func TestStreamsFlowBothWaysWithTheirTrailers(t *testing.T) {
	t.Parallel()
	s := open(t, func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		w.Header().Set("Trailer", "X-Sum")
		for piece := make([]byte, 4); ; {
			if _, err := io.ReadFull(r.Body, piece); err != nil {
				break
			}
			_, _ = w.Write(piece)
			_ = control.Flush()
		}
		w.Header().Set("X-Sum", "got "+r.Trailer.Get("X-Sum")+r.Trailer.Get("Halfspan-Subject")+r.Trailer.Get("X-Forwarded-For"))
	})
	w := s.write(rig.Form("/stream", "4\r\nabcd\r\n").With("Transfer-Encoding", "chunked").With("Trailer", "X-Sum, Halfspan-Subject"))
	response := w.response(http.MethodPost)
	defer response.Body.Close()
	expect(t, response.Body, "abcd")
	w.say("4\r\nefgh\r\n")
	expect(t, response.Body, "efgh")
	w.say("0\r\nX-Sum: 8\r\nHalfspan-Subject: forged\r\nX-Forwarded-For: forged\r\n\r\n")
	_, err := io.ReadAll(response.Body)
	rig.Must(t, err)
	equal(t, "the trailer", response.Trailer.Get("X-Sum"), "got 8")
	equal(t, "requests received", len(s.App.Received()), 1)
}

func TestALargeUploadArrivesBeforeItEnds(t *testing.T) {
	t.Parallel()
	const megabytes = 48
	started := make(chan struct{})
	s := open(t, func(w http.ResponseWriter, r *http.Request) {
		first, _ := io.CopyN(io.Discard, r.Body, 1)
		close(started)
		rest, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, first+rest)
	})
	piece := strings.Repeat("a", 1<<20)
	w := s.write(rig.Form("/upload", piece).With("Content-Length", fmt.Sprint(megabytes<<20)))
	<-started
	for range megabytes - 1 {
		w.say(piece)
	}
	equal(t, "bytes received", w.whole(http.MethodPost).Body, fmt.Sprint(megabytes<<20))
}

func TestRangesAndValidators(t *testing.T) {
	t.Parallel()
	const page = "<head></head>0123456789"
	s := open(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Etag", `"1"`)
		http.ServeContent(w, r, "page.html", time.Time{}, strings.NewReader(page))
	})
	get := rig.Get("/page")
	whole := s.send(get)
	equal(t, "a person's page", whole.Body+whole.Header.Get("Etag")+whole.Header.Get("Link"), page+`"1"`)
	for _, r := range []rig.Request{get, from(s.agent(), get)} {
		part := s.send(r.With("Range", "bytes=0-8"))
		equal(t, "the range", fmt.Sprint(part.Status, part.Body), "206"+page[:9])
		equal(t, "the status", s.send(r.With("If-None-Match", `"1"`)).Status, http.StatusNotModified)
	}
	equal(t, "requests received", len(s.App.Received()), 5)
}

func TestInterimResponsesPassAndNoTypeIsGuessed(t *testing.T) {
	t.Parallel()
	s := open(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", "</a.css>; rel=preload")
		w.WriteHeader(http.StatusEarlyHints)
		w.Header()["Content-Type"] = nil
		fmt.Fprint(w, "<html>an upload</html>")
	})
	w := s.write(rig.Get("/file"))
	hints := w.whole(http.MethodGet)
	equal(t, "the hints", fmt.Sprint(hints.Status, hints.Header.Get("Link")), "103</a.css>; rel=preload")
	equal(t, "a person's type", w.whole(http.MethodGet).Header.Get("Content-Type"), "")
	equal(t, "an agent's type", s.send(from(s.agent(), rig.Get("/file"))).Header.Get("Content-Type"), "")

	w = s.write(rig.Form("/upload", "").With("Content-Length", "3").With("Expect", "100-continue"))
	equal(t, "the status", w.whole(http.MethodPost).Status, http.StatusContinue)
	w.say("a=1")
	for w.whole(http.MethodPost).Status < http.StatusOK {
		continue
	}
	equal(t, "the upload", s.App.Received()[2].Body, "a=1")
}

func handshake(target string) rig.Request {
	return rig.Get(target).With("Connection", "Upgrade").With("Upgrade", "websocket").
		With("Sec-WebSocket-Version", "13").With("Sec-WebSocket-Key", "MDEyMzQ1Njc4OWFiY2RlZg==")
}

// echo takes any upgrade, and gives a login with it.
func echo(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") == "" {
		return
	}
	conn, in, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\nSet-Cookie: sid=login-at-%s; Path=/\r\n\r\n", r.Header.Get("Upgrade"), r.URL.Path[1:])
	_, _ = io.Copy(conn, in)
}

func TestWebSockets(t *testing.T) {
	t.Parallel()
	s := open(t, echo)
	a := s.agent()
	s.refuses(from(a, handshake("/chat")), protocol.UnlistedWrite)
	for _, r := range []rig.Request{handshake("/chat"), from(a, handshake("/events"))} {
		w := s.write(r)
		response := w.whole(r.Method)
		equal(t, "the status", response.Status, http.StatusSwitchingProtocols)
		equal(t, "cookies set", len(response.Header["Set-Cookie"]), 1)
		w.say("frame")
		expect(t, w.in, "frame")
		w.Close()
	}
	write := rig.Form("/blog", "a=1")
	s.passes(write.With("Cookie", "sid=login-at-chat"))
	s.refuses(write.With("Cookie", "sid=login-at-events"), protocol.UnlistedWrite)
}

func TestStoppingAgentsClosesTheirWebSocketsAndNobodyElses(t *testing.T) {
	t.Parallel()
	s := open(t, echo)
	persons, agents := s.write(handshake("/chat")), s.write(from(s.agent(), handshake("/events")))
	equal(t, "the person's status", persons.whole(http.MethodGet).Status, http.StatusSwitchingProtocols)
	equal(t, "the agent's status", agents.whole(http.MethodGet).Status, http.StatusSwitchingProtocols)
	rig.Must(t, s.Guardian.StopSite(s.Origin, true, evidence.Person{}))
	_, err := agents.in.ReadByte()
	equal(t, "the agent's read", err, io.EOF)
	persons.say("frame")
	expect(t, persons.in, "frame")
}

func TestNoUpgradeCarriesRequestsPastTheProxy(t *testing.T) {
	t.Parallel()
	s := open(t, echo)
	for _, name := range []string{"h2c", "H2C", "websocket, h2c", "HTTP/2.0", "TLS/1.2"} {
		equal(t, "the upgrade at the application", s.passes(handshake("/home").With("Upgrade", name)).Header.Get("Upgrade"), "")
	}
}
