package approval

import (
	"net/http"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"X-Robots-Tag":                 "noindex",
}

var crossOrigin = http.NewCrossOriginProtection()

// guard comes before every route.
func (c *Console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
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
	case crossOrigin.Check(r) != nil:
		return protocol.Refuse(protocol.CrossSite, "Another site may not act on the console.")
	}
	return nil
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

// checkTopLevel keeps pages out of frames and out of scripts' reach.
func checkTopLevel(r *http.Request) error {
	// Node's fetch sends only Sec-Fetch-Mode, and other programs neither. They get no more than a browser.
	if destination := r.Header.Get("Sec-Fetch-Dest"); destination != "" && destination != "document" {
		return protocol.Refuse(protocol.CrossSite, "The console opens only in a tab of its own.")
	}
	return nil
}
