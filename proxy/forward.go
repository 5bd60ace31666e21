package proxy

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"halfspan/guardian"
	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
	"halfspan/guardian/upstream"
	"halfspan/proxy/enforce"
)

// A forwarder passes requests and responses on as they are, without buffering.
type forwarder struct {
	proxy    httputil.ReverseProxy
	upstream *upstream.Upstream
	log      *slog.Logger
}

func newForwarder(site *guardian.Site, log *slog.Logger) *forwarder {
	f := &forwarder{upstream: site.Upstream, log: log.With("site", site.File.Origin.String())}
	f.proxy = httputil.ReverseProxy{
		Rewrite: rewrite, Transport: f, ErrorHandler: f.fail,
		BufferPool: buffers, ErrorLog: slog.NewLogLogger(f.log.Handler(), slog.LevelDebug),
	}
	return f
}

func (f *forwarder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is, and says so with an error.
	}
	proxy := f.proxy
	proxy.ModifyResponse = func(response *http.Response) error {
		RemoveForgeries(response.Header)
		// Without this, Go guesses a type for a response that has none. An interim response would undo it if it came sooner.
		w.Header()["Content-Type"] = nil
		if response.StatusCode == http.StatusSwitchingProtocols {
			// ReverseProxy copies a handshake's headers only after it has taken the connection from the gate.
			w.Header()["Set-Cookie"] = append(w.Header()["Set-Cookie"], response.Header["Set-Cookie"]...)
			delete(response.Header, "Set-Cookie")
		}
		return nil
	}
	proxy.ServeHTTP(w, r)
}

var (
	// One such character makes Go encode a whole path afresh, which turns %2F into a slash.
	unsafeInPath = regexp.MustCompile(`[^\w.~!$&'()*+,;=:@\[\]%/-]+`)
	// After such an upgrade, requests would reach the application unseen. A server is free to decline one.
	carriesHTTP = regexp.MustCompile(`(?i)\b(h2c?|http|tls)\b`)
)

// rewrite undoes ReverseProxy's tidying of the path and query. Headers that the gate set are set
// again here, after any that a Connection header named have been removed.
func rewrite(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	r.Out.Trailer = r.In.Trailer                                     // The values arrive after a copy would be made.
	if raw := enforce.RawPath(r.In); !strings.HasPrefix(raw, "//") { // Opaque would read that as a host.
		r.Out.URL.Opaque = raw
	} else {
		r.Out.URL.RawPath = unsafeInPath.ReplaceAllStringFunc(raw, url.PathEscape)
	}
	DeclineHTTPUpgrade(r.Out.Header)
	for _, name := range [...]string{"X-Forwarded-For", protocol.DispatchHeader, protocol.SubjectHeader, protocol.AgentHeader} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
}

// DeclineHTTPUpgrade removes a request's offer to carry more requests past the gate.
func DeclineHTTPUpgrade(header http.Header) {
	if carriesHTTP.MatchString(header.Get("Upgrade")) {
		header.Del("Upgrade")
		header.Del("Connection")
	}
}

// RoundTrip sends a dispatch at most once, and reports how far one that failed had got.
func (f *forwarder) RoundTrip(r *http.Request) (*http.Response, error) {
	sending := enforce.SendingOf(r.Context())
	if sending == nil {
		return f.upstream.RoundTrip(r)
	}
	response, err := f.upstream.SendOnce(r)
	if err != nil {
		sending.Fail(!errors.Is(err, upstream.ErrNotSent))
	}
	return response, err
}

// RemoveForgeries keeps the application from speaking as Halfspan.
func RemoveForgeries(header http.Header) {
	for name, values := range header {
		if strings.HasPrefix(name, "Halfspan-") {
			delete(header, name)
		} else if name == "Set-Cookie" {
			header[name] = slices.DeleteFunc(values, func(line string) bool {
				cookie, _, _ := strings.Cut(line, "=")
				return strings.TrimSpace(cookie) == protocol.MarkerCookie
			})
		}
	}
}

func (f *forwarder) fail(w http.ResponseWriter, r *http.Request, err error) {
	if !errors.Is(err, context.Canceled) {
		f.log.WarnContext(r.Context(), "the application did not answer", "error", err)
	}
	if enforce.SendingOf(r.Context()) != nil {
		trace.Refuse(r.Context(), w.Header(), protocol.UpstreamFailed)
		protocol.Refuse(protocol.UpstreamFailed, "The application did not answer.").Write(w)
		return
	}
	http.Error(w, "502 Bad Gateway: the application did not answer. Try again shortly.", http.StatusBadGateway)
}

const bufferSize = 32 << 10

type bufferPool struct{ pool sync.Pool }

var buffers = &bufferPool{}

func (b *bufferPool) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *bufferPool) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
