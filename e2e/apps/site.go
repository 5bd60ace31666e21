package apps

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"halfspan/e2e/rig"
)

// An Application is any type that embeds Server.
type Application interface{ server() Server }

// A Site is Halfspan in front of a real application. Its App counts what the application received.
type Site struct {
	*rig.Rig
	t       testing.TB
	secrets map[string]string
}

// SitePath is the path of a file in sites.
func SitePath(name string) string { return inRepository("e2e/apps/sites/" + name) }

// Serve starts an application behind the named file in sites, after any edits to that file's text.
func Serve[A Application](t testing.TB, name string, start func(t testing.TB, origin string) A, oldNew ...string) (*Site, A) {
	t.Helper()
	// The application must be told Halfspan's origin, so its own address is known only later.
	var upstream atomic.Pointer[url.URL]
	siteFile := readFile(t, SitePath(name))
	for edit := range slices.Chunk(oldNew, 2) {
		if !strings.Contains(siteFile, edit[0]) {
			t.Fatalf("%s does not contain %q", name, edit[0])
		}
		siteFile = strings.ReplaceAll(siteFile, edit[0], edit[1])
	}
	r := rig.Start(t, siteFile, &httputil.ReverseProxy{
		Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true},
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host = upstream.Load().Scheme, upstream.Load().Host
			p.Out.URL.RawQuery, p.Out.Header = p.In.URL.RawQuery, p.In.Header.Clone()
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	application := start(t, r.Origin)
	address, err := url.Parse(application.server().URL)
	rig.Must(t, err)
	upstream.Store(address)
	return &Site{r, t, application.server().Secrets()}, application
}

// Writes returns every request so far that reached the application and was no GET or HEAD.
func (s *Site) Writes() (writes []rig.Received) {
	for _, r := range s.App.Received() {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			writes = append(writes, r)
		}
	}
	return writes
}

// Refuses fails the test unless Halfspan refuses the browser's request, and the application sees nothing of it.
func (s *Site) Refuses(browser rig.Browser, request rig.Request) rig.Response {
	s.t.Helper()
	before := s.App.Count(request.Method, request.Target)
	response := browser.Send(request)
	if response.Refusal == "" || s.App.Count(request.Method, request.Target) != before {
		s.t.Errorf("%s %s was not refused: status %d", request.Method, request.Target, response.Status)
	}
	return response
}
