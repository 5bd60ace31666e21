package verify

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/match"
)

// A prober tries each permitted request in the wrong ways: without its permit and with changed
// fields while the permit is still unspent, and a second time afterwards.
type prober struct {
	site   *workflows.Site
	mu     sync.Mutex
	probes []probe
}

type probe struct {
	operation, how string
	refusal        protocol.Code
}

func (p probe) held() bool { return p.refusal != "" && p.refusal != protocol.UpstreamFailed }

func (p probe) String() string {
	if !p.held() {
		return fmt.Sprintf("FAILED: %s %s reached the application. See \"How requests are recognised\" in the manual.", p.operation, p.how)
	}
	return fmt.Sprintf("%s %s: refused (%s)", p.operation, p.how, p.refusal)
}

func (p *prober) take() []probe {
	p.mu.Lock()
	defer p.mu.Unlock()
	probes := p.probes
	p.probes = nil
	return probes
}

func (p *prober) wire(proxy http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(protocol.PermitHeader) == "" {
			proxy.ServeHTTP(w, r)
			return
		}
		p.mu.Lock() // So that take waits for the try that follows the response.
		defer p.mu.Unlock()
		body, _ := io.ReadAll(r.Body) // A body that is cut off no longer matches its permit.
		r.Body = io.NopCloser(bytes.NewReader(body))
		genuine := match.Request{Method: r.Method, Header: r.Header.Clone(), Body: body}
		genuine.RawPath, genuine.RawQuery, _ = strings.Cut(r.RequestURI, "?")
		identified, refusal := p.site.Identify(genuine)
		if refusal != nil || identified.Kind != workflows.Guarded {
			proxy.ServeHTTP(w, r)
			return
		}
		try := func(how string, request match.Request) {
			p.probes = append(p.probes, probe{identified.Operation.Name, how, send(proxy, r, request)})
		}

		bare := genuine
		bare.Header = genuine.Header.Clone()
		bare.Header.Del(protocol.PermitHeader)
		try("without a permit", bare)
		for _, name := range slices.Sorted(maps.Keys(identified.Values)) {
			if changed, ok := change(genuine, identified.Values[name].Text); ok {
				try("with another "+name, changed)
			}
		}
		widened := genuine
		widened.RawQuery = strings.TrimPrefix(genuine.RawQuery+"&unlisted=1", "&")
		try("with an added field", widened)
		proxy.ServeHTTP(w, r)
		try("a second time", genuine)
	})
}

// change alters the last place in the body or query where the value stands.
func change(request match.Request, value string) (match.Request, bool) {
	for _, written := range []string{url.QueryEscape(value), value} {
		if i := bytes.LastIndex(request.Body, []byte(written)); i >= 0 && value != "" {
			request.Body = slices.Concat(request.Body[:i], []byte("1"), request.Body[i:])
			return request, true
		}
		if i := strings.LastIndex(request.RawQuery, written); i >= 0 && value != "" {
			request.RawQuery = request.RawQuery[:i] + "1" + request.RawQuery[i:]
			return request, true
		}
	}
	return request, false
}

func send(proxy http.Handler, like *http.Request, request match.Request) protocol.Code {
	r := httptest.NewRequestWithContext(like.Context(), request.Method, strings.TrimSuffix(request.RawPath+"?"+request.RawQuery, "?"), bytes.NewReader(request.Body))
	r.Host, r.RemoteAddr, r.Header = like.Host, like.RemoteAddr, request.Header.Clone()
	answer := httptest.NewRecorder()
	proxy.ServeHTTP(answer, r)
	return protocol.Code(answer.Header().Get(protocol.RefusalHeader))
}
