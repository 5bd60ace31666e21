package match

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Request is what came on the wire. RawPath is still percent-encoded.
type Request struct {
	Method   string
	RawPath  string
	RawQuery string
	Header   http.Header
	Body     []byte
}

// A Reading is a request with what has been parsed of it, so that each part is parsed once however
// many patterns look at it. It is for one goroutine.
type Reading struct {
	Request
	headOnly  bool
	overrides http.Header // those that override the method or the path
	plain     bool        // CheckPlain has passed it
	content   contentType
	query     parsed
	body      parsed
	loose     *looseFields
}

type parsed struct {
	*node
	refusal *Refusal
}

func (p parsed) done() bool { return p.node != nil || p.refusal != nil }

// parts returns the body and the query, as far as they have been parsed.
func (r *Reading) parts() []*node {
	var nodes []*node
	for _, part := range []parsed{r.body, r.query} {
		if part.node != nil {
			nodes = append(nodes, part.node)
		}
	}
	return nodes
}

// Read starts reading a whole request.
func Read(request Request) *Reading {
	r := &Reading{Request: request}
	for name, values := range request.Header {
		if name != http.CanonicalHeaderKey(name) {
			request.Header = canonicalHeader(request.Header)
			return Read(request)
		}
		if Overrides(name) {
			if r.overrides == nil {
				r.overrides = http.Header{}
			}
			r.overrides[name] = values
		}
	}
	return r
}

// Head starts reading a request whose body is not known yet, and so might hold anything.
func Head(request Request) *Reading {
	r := Read(request)
	r.headOnly = !r.Reads() || len(r.Header["Content-Type"]) > 0 || len(r.Header["Content-Length"]) > 0
	return r
}

func canonicalHeader(header http.Header) http.Header {
	canonical := make(http.Header, len(header))
	for name, values := range header {
		name = http.CanonicalHeaderKey(name)
		canonical[name] = append(canonical[name], values...)
	}
	return canonical
}

// Reads reports whether the method is one that should change nothing.
func (r *Reading) Reads() bool { return isRead(r.Method) }

func isRead(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// Upgrades reports whether the request asks to change protocol.
func (r *Reading) Upgrades() bool { return len(r.Header["Upgrade"]) > 0 }

// OpensWebSocket reports whether the request is a plain WebSocket handshake.
func (r *Reading) OpensWebSocket() bool {
	upgrade := r.Header["Upgrade"]
	return r.Method == http.MethodGet && len(upgrade) == 1 && strings.EqualFold(upgrade[0], "websocket") && r.CheckRead() == nil
}

// CheckPlain refuses a path that applications could resolve in different ways, and headers that
// override the method or the path.
func (r *Reading) CheckPlain() *Refusal {
	if r.plain {
		return nil
	}
	if problem := pathFlaw(r.RawPath); problem != "" {
		return Refuse(Ambiguous, "The path %s.", problem)
	}
	for name := range r.overrides {
		return Refuse(Ambiguous, "The header %s overrides the request's method or path.", quoteName(name))
	}
	r.plain = true
	return nil
}

// CheckRead refuses a read that an application could take for a write.
func (r *Reading) CheckRead() *Refusal {
	switch {
	case len(r.Body) > 0:
		return Refuse(Ambiguous, "A read has no body.")
	case r.RawQuery == "":
		return nil
	case r.looseFields().unreadable:
		return tooManyFields()
	case len(r.looseFields().methods) > 0:
		return Refuse(Ambiguous, "The field _method overrides the request's method.")
	}
	return nil
}

var (
	escape         = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	needlessEscape = regexp.MustCompile(`(?i)%(3[0-9]|[46][1-9a-f]|[57][0-9a]|2e)`)
)

func pathFlaw(rawPath string) flaw {
	path, err := url.PathUnescape(rawPath)
	switch {
	case err != nil || !utf8.ValidString(path) || !strings.HasPrefix(rawPath, "/") || strings.ContainsAny(rawPath, "?# "):
		return "is not a well-formed path"
	case strings.ContainsFunc(path, unicode.IsControl):
		return "holds a control character"
	case strings.Contains(path, `\`):
		return "holds a backslash"
	case strings.Contains(rawPath, ";"):
		return "holds a ;parameter"
	case strings.Count(path, "/") != strings.Count(rawPath, "/"):
		return "holds an encoded slash"
	case strings.Contains(path, "//"):
		return "holds a doubled slash"
	case path != rawPath && escape.MatchString(path):
		return "is encoded twice"
	case path != rawPath && needlessEscape.MatchString(rawPath):
		return "encodes a letter, a digit or a dot"
	}
	for segment := range strings.SplitSeq(path, "/") {
		if isDots(segment) {
			return "holds a dot segment"
		}
	}
	return ""
}

// isDots also finds "..;x" and ".. ", which some servers read as "..".
func isDots(segment string) bool {
	if !strings.HasPrefix(segment, ".") {
		return false
	}
	segment, _, _ = strings.Cut(segment, ";")
	return strings.Trim(segment, ". ") == ""
}
