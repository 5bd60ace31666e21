package approval

import (
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"halfspan/guardian/pages"
	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

const ownFiles = "script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'"

// guard comes before every route.
func (c *Console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages.Protect(w.Header(), ownFiles)
		if c.origin.Scheme == "https" {
			w.Header().Set("Strict-Transport-Security", "max-age=31536000")
		}
		if err := c.admit(r); err != nil {
			c.fail(w, r, err)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, limits.ConsoleBody)
		next.ServeHTTP(w, r)
	})
}

func (c *Console) admit(r *http.Request) error {
	switch {
	case withoutDefaultPort(c.origin.Scheme, strings.ToLower(r.Host)) != c.origin.Host:
		return protocol.Refuse(protocol.UnknownHost, "The console answers only at %s.", c.origin)
	case supervised(r):
		return protocol.Refuse(protocol.Forbidden, "The console is closed to an agent's browser. Open the link in your own.")
	case !isText(r.URL):
		return protocol.Refuse(protocol.BadRequest, "This address holds something that is not text. Go back and type it again.")
	}
	return pages.CheckSameOrigin(r)
}

// isText reports whether PostgreSQL would take every part of the address as text.
func isText(address *url.URL) bool {
	parts := []string{address.Path}
	for _, values := range address.Query() {
		parts = append(parts, values...)
	}
	text := strings.Join(parts, " ")
	return utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}

// supervised reads the raw header, since net/http drops a cookie whose value is malformed.
func supervised(r *http.Request) bool {
	for _, line := range r.Header.Values("Cookie") {
		for pair := range strings.SplitSeq(line, ";") {
			if name, _, _ := strings.Cut(pair, "="); strings.TrimSpace(name) == protocol.MarkerCookie {
				return true
			}
		}
	}
	return len(r.Header.Values(protocol.PermitHeader)) > 0
}
