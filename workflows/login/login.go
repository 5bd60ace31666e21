// Package login finds a site's login credentials in requests and responses. It reads as loosely
// as any application might, because a credential that it misses is a way out of supervision.
package login

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"halfspan/workflows/limits"
)

// Carriers are what the site file names as the login.
type Carriers struct {
	Cookies []string // names, in which * stands for any text
	Header  string
}

// A Credential is one secret in its plain form, however it was quoted or encoded.
type Credential struct {
	Name, Value string
}

// placeholders are what signed-out browsers send. Binding one would supervise them all.
var placeholders = []string{"", "null", "undefined", "deleted", "none", "false", "0", "guest", "anonymous", "bearer"}

// Presented returns the distinct credentials of a request.
func (c Carriers) Presented(header http.Header) []Credential {
	var found []Credential
	add := func(name, value string) {
		if credential, ok := newCredential(name, value); ok && !slices.Contains(found, credential) {
			found = append(found, credential)
		}
	}
	c.eachCookie(header, func(name, value string) { add(plainName(name), value) })
	if c.Header == "" {
		return found
	}
	for name, values := range header {
		if !strings.EqualFold(strings.ReplaceAll(name, "_", "-"), c.Header) {
			continue
		}
		for _, value := range values {
			for member := range strings.SplitSeq(value, ",") {
				// The scheme is left out: applications take "Bearer", "bearer" and "token" alike.
				member = strings.TrimSpace(member)
				add("header:"+strings.ToLower(c.Header), member[strings.LastIndexAny(member, " \t")+1:])
			}
		}
	}
	return found
}

// Only returns the request's login cookies and header as they were sent, and nothing else.
func (c Carriers) Only(header http.Header) http.Header {
	only := http.Header{}
	var pairs []string
	c.eachCookie(header, func(name, value string) { pairs = append(pairs, name+"="+value) })
	if len(pairs) > 0 {
		only.Set("Cookie", strings.Join(pairs, "; "))
	}
	if c.Header != "" && header.Get(c.Header) != "" {
		only.Set(c.Header, header.Get(c.Header))
	}
	return only
}

// CookieNames returns the names of the request's login cookies as they were sent.
func (c Carriers) CookieNames(header http.Header) []string {
	var names []string
	c.eachCookie(header, func(name, _ string) { names = append(names, name) })
	return names
}

// Issued returns the login credentials that a response hands out, the last for each name. One
// that it deletes has an empty Value.
func (c Carriers) Issued(header http.Header) []Credential {
	var issued []Credential
	for _, line := range header["Set-Cookie"] {
		pair, attributes, _ := strings.Cut(line, ";")
		name, value, _ := strings.Cut(pair, "=")
		if !c.names(name) {
			continue
		}
		credential, ok := newCredential(plainName(name), value)
		if !ok || deletes(attributes) {
			credential.Value = ""
		}
		issued = slices.DeleteFunc(issued, func(earlier Credential) bool { return earlier.Name == credential.Name })
		issued = append(issued, credential)
	}
	return issued
}

// Withhold removes the login cookies that a response would set.
func (c Carriers) Withhold(header http.Header) {
	header["Set-Cookie"] = slices.DeleteFunc(header["Set-Cookie"], func(line string) bool {
		name, _, _ := strings.Cut(line, "=")
		return c.names(name)
	})
}

func (c Carriers) eachCookie(header http.Header, visit func(name, value string)) {
	if len(c.Cookies) == 0 {
		return
	}
	offer := func(pair string) {
		name, value, _ := strings.Cut(pair, "=")
		if c.names(name) {
			visit(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	olderSeparator := func(r rune) bool { return r == ',' || r == ' ' || r == '\t' }
	for _, line := range header["Cookie"] {
		for pair := range strings.SplitSeq(line, ";") {
			offer(pair)
			// Some servers also end a cookie at a comma or a space.
			if strings.Count(pair, "=") > 1 && strings.ContainsFunc(strings.TrimSpace(pair), olderSeparator) {
				for part := range strings.FieldsFuncSeq(pair, olderSeparator) {
					offer(part)
				}
			}
		}
	}
}

func (c Carriers) names(cookie string) bool {
	name := plainName(cookie)
	// However wide a pattern is, Halfspan's own cookies are no login.
	return !strings.HasPrefix(name, "halfspan_") && slices.ContainsFunc(c.Cookies, func(pattern string) bool {
		matched, _ := path.Match(plainName(pattern), name)
		return matched
	})
}

// PHP reads these characters in a name as underscores, and path.Match must see no syntax but *.
var nameFolder = strings.NewReplacer(".", "_", " ", "_", "+", "_", "[", "_", "?", "_", `\`, "_", "/", "_")

func plainName(name string) string {
	return nameFolder.Replace(strings.ToLower(unescape(strings.TrimSpace(name))))
}

func newCredential(name, value string) (Credential, bool) {
	value = strings.Trim(unescape(strings.TrimSpace(value)), `"`)
	// A plus may be read as a space, and base64 is read with or without its padding.
	value = strings.TrimRight(strings.ReplaceAll(value, " ", "+"), "=")
	absent := slices.ContainsFunc(placeholders, func(p string) bool { return strings.EqualFold(p, value) })
	return Credential{name, value}, !absent
}

// unescape undoes a few layers of percent-encoding.
func unescape(text string) string {
	for range limits.Decodings {
		decoded, err := url.PathUnescape(text)
		if err != nil || decoded == text {
			break
		}
		text = decoded
	}
	return text
}

func deletes(attributes string) bool {
	cookie, err := http.ParseSetCookie("name=value;" + attributes)
	return err == nil && (cookie.MaxAge < 0 || (cookie.MaxAge == 0 && !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now())))
}
