package match

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A HeaderSet holds header names, and prefixes that end in *.
type HeaderSet struct {
	names    map[string]bool
	prefixes []string
}

// OrdinaryHeaders pass without being listed or bound: browsers, edges and tracers add them, and
// they do not change what a request means.
//
//nolint:misspell // ECT is a client hint.
func OrdinaryHeaders() []string {
	return strings.Fields(`
		Accept Accept-Charset Accept-Encoding Accept-Language Cache-Control Connection Content-Length Content-Type
		Cookie Device-Memory Dnt Downlink Dpr ECT Expect Host If-Modified-Since If-None-Match Keep-Alive Origin Pragma
		Priority Proxy-Connection Purpose Referer Rtt Save-Data Sec-* Te Transfer-Encoding Upgrade-Insecure-Requests
		User-Agent Viewport-Width X-Csrf-Token X-Csrftoken X-Requested-With X-Xsrf-Token

		Akamai-* Cdn-Loop Cf-* Cloudfront-* Fastly-* Forwarded Signature Signature-Agent Signature-Input True-Client-Ip
		Via X-Amz-Cf-Id X-Amzn-Waf-* X-Azure-* X-Forwarded-* X-Real-Ip X-Timer X-Varnish Halfspan-*

		B3 Baggage Newrelic Request-Id Sentry-Trace Traceparent Tracestate Uber-Trace-Id X-Amzn-Trace-Id X-B3-*
		X-Cloud-Trace-Context X-Correlation-Id X-Datadog-* X-Request-Id X-Request-Start`)
}

// PassingHeaders returns the ordinary headers together with a site's own.
func PassingHeaders(extra ...string) HeaderSet {
	set := HeaderSet{names: map[string]bool{}}
	for _, name := range append(OrdinaryHeaders(), extra...) {
		if prefix, wild := strings.CutSuffix(name, "*"); wild {
			set.prefixes = append(set.prefixes, http.CanonicalHeaderKey(prefix))
		} else {
			set.names[http.CanonicalHeaderKey(name)] = true
		}
	}
	return set
}

func (s HeaderSet) has(name string) bool {
	if s.names[name] || slices.ContainsFunc(s.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return true
	}
	plain := plainHeaderName(name)
	return strings.HasPrefix(plain, "X-Forwarded-") || strings.HasPrefix(plain, "Halfspan-") // The proxy removes these in any spelling.
}

var (
	overridesMethod = map[string]bool{"X-Http-Method-Override": true, "X-Http-Method": true, "X-Method-Override": true, "X-Original-Method": true}
	overridesPath   = map[string]bool{"X-Original-Url": true, "X-Original-Uri": true, "X-Rewrite-Url": true}
)

// Overrides reports whether a header of this name overrides the method or the path.
func Overrides(name string) bool {
	if name == "" || name[0]|' ' != 'x' {
		return false
	}
	plain := plainHeaderName(http.CanonicalHeaderKey(name))
	return overridesMethod[plain] || overridesPath[plain]
}

var (
	readAsDashes = byteSetOf("_.")
	toDashes     = strings.NewReplacer("_", "-", ".", "-")
)

// plainHeaderName reads a canonical name as CGI does, to which X_Name is X-Name.
func plainHeaderName(name string) string {
	if !readAsDashes.in(name) {
		return name
	}
	return http.CanonicalHeaderKey(toDashes.Replace(name))
}

// BoundHeaders lists the headers that a permit must bind, present or not: canonical and sorted.
// The caller must not change them.
func (p *Pattern) BoundHeaders() []string { return p.boundHeaders }

// checkHeaders refuses headers that would hide or change a listed one. With passing, it also
// refuses those that are neither listed nor in it.
func (p *Pattern) checkHeaders(header http.Header, passing *HeaderSet) *Refusal {
	for _, line := range header["Connection"] {
		for token := range strings.SplitSeq(line, ",") {
			token = plainHeaderName(http.CanonicalHeaderKey(strings.TrimSpace(token)))
			hopByHop := token == "" || token == "Close" || token == "Keep-Alive" || token == "Te"
			if !hopByHop && (passing != nil || token == "Content-Type" || p.Headers.get(token) != nil) {
				return Refuse(Ambiguous, "The Connection header names the header %s.", quoteName(token))
			}
		}
	}
	refused := map[string]RefusalKind{}
	for name := range header {
		switch plain := plainHeaderName(name); {
		case p.Headers.get(name) != nil:
		case plain != name && (plain == "Content-Type" || plain == "Content-Encoding" || p.Headers.get(plain) != nil):
			refused[name] = Ambiguous
		case passing != nil && !passing.has(name):
			refused[name] = Mismatch
		}
	}
	if len(refused) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(refused)))
		return Refuse(refused[first], "The header %s is not listed for %s.", quoteName(first), p.Name)
	}
	return nil
}
