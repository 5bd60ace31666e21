package browser

import (
	"context"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"halfspan/workflows/limits"
)

// Rules say where a Tab may go, and who judges its requests.
type Rules struct {
	// Origins are those that the Tab, its frames and its popups may navigate to.
	Origins []string
	// AnyOrigin allows every http and https origin but Console, for a person signing in.
	AnyOrigin bool
	// Console is an origin that no request of any kind may reach.
	Console string
	// Hold judges each request that the rules above let through: reads too, to any origin, and
	// each hop of a redirect. Every call has a goroutine of its own, and may block. Its context
	// ends with the Tab. Without a Hold, reads go and writes fail.
	Hold func(context.Context, *Request) Verdict
}

// SetRules replaces the Tab's rules.
func (t *Tab) SetRules(rules Rules) {
	rules.Origins = slices.Clone(rules.Origins)
	t.locked(func() { t.rules = rules })
}

// objection says why a request may not go, or is empty if Hold is to judge it.
func (r Rules) objection(address *url.URL, navigation bool) string {
	origin := originOf(address)
	switch {
	case address.Scheme != "http" && address.Scheme != "https":
		return schemeObjection(address.Scheme)
	case sameOrigin(r.Console, address):
		return "the console is closed to the supervised browser"
	case reserved(address.EscapedPath()):
		return "pages may not call Halfspan's own paths on " + origin
	case navigation && !r.AnyOrigin && !slices.ContainsFunc(r.Origins, func(each string) bool { return sameOrigin(each, address) }):
		return origin + " is not an origin that the site lists"
	}
	return ""
}

func schemeObjection(scheme string) string { return scheme + ": addresses are not opened" }

func sameOrigin(origin string, address *url.URL) bool {
	parsed, err := url.Parse(origin)
	return err == nil && parsed.Host != "" && originOf(parsed) == originOf(address)
}

// originOf spells an origin one way.
func originOf(address *url.URL) string {
	port := address.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[address.Scheme]
	}
	return address.Scheme + "://" + net.JoinHostPort(strings.TrimSuffix(strings.ToLower(address.Hostname()), "."), port)
}

var (
	percentEscape = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
	pathParameter = regexp.MustCompile(`;[^/]*`)
)

// reserved reports whether any server could read the path as one under /.halfspan/. The two
// discovery files pass only as they are spelled here.
func reserved(escaped string) bool {
	if escaped == "/.halfspan/agent.json" || escaped == "/.halfspan/agent.md" {
		return false
	}
	for range limits.PathEscapes {
		plain := pathParameter.ReplaceAllString(strings.ReplaceAll(escaped, `\`, "/"), "")
		for _, reading := range []string{plain, path.Clean("/" + plain)} {
			first, _, _ := strings.Cut(strings.TrimLeft(reading, "/"), "/")
			if strings.EqualFold(strings.TrimRight(first, ". \x00"), ".halfspan") {
				return true
			}
		}
		// url.PathUnescape would give up at the first stray percent sign.
		decoded := percentEscape.ReplaceAllStringFunc(escaped, func(escape string) string {
			code, _ := strconv.ParseUint(escape[1:], 16, 8)
			return string([]byte{byte(code)})
		})
		if decoded == escaped {
			return false
		}
		escaped = decoded
	}
	return true
}
