package record

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

var (
	tokenName = regexp.MustCompile(`(?i)[cx]srf|token|sectok|nonce|secret|passw|passcode|signature|authenticity|credential|viewstate|(api|form|sess|access)[-_]?key|sess(ion)?[-_]?id|(^|[-_.])(sig|sid|otp|pwd|pass|jwt|auth|session)$`)
	randomRun = regexp.MustCompile(`[A-Za-z0-9+_=]{16,}|[0-9a-fA-F-]{32,}|[A-Za-z0-9_-]{20,}`)
	hexRun    = regexp.MustCompile(`[0-9a-f]{16,}`)
	mixture   = regexp.MustCompile(`[0-9][A-Za-z]|[A-Za-z][0-9]|[a-z][A-Z]`)
	timestamp = regexp.MustCompile(`^(1\d{9}(\d{3})?(\.\d+)?|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d.*)$`)
	// fileWords are those on a button that opens a file chooser.
	fileWords = regexp.MustCompile(`(?i)file|upload|attach|browse|choose|drop|image|photo`)
)

// looksRandom tells tokens and generated ids from long words.
func looksRandom(value string) bool {
	return slices.ContainsFunc(randomRun.FindAllString(value, -1), func(run string) bool {
		return len(mixture.FindAllString(run, -1)) >= 4 || hexRun.MatchString(run)
	})
}

// secrets are the values that must not reach the file, the longest first.
type secrets []string

// shortSecret is the length below which a secret is too likely to be part of an ordinary word.
const shortSecret = 6

func secretsOf(recording browser.Recording) (all secrets) {
	for _, g := range recording.Gestures {
		if g.Type == "password" && g.Value != "" {
			all = append(all, g.Value, url.QueryEscape(g.Value), url.PathEscape(g.Value), base64.RawStdEncoding.EncodeToString([]byte(g.Value)))
		}
	}
	add := func(value string, least int) {
		if len(value) >= least {
			plain, _ := url.PathUnescape(value) // It is empty if the value was not escaped.
			all = append(all, value, cmp.Or(plain, value))
		}
	}
	for _, x := range recording.Exchanges {
		for name, value := range cookiesOf(x) {
			if tokenName.MatchString(name) {
				add(value, shortSecret)
			} else if !passingCookie.MatchString(name) {
				add(value, limits.RecordToken)
			}
		}
		for name, values := range x.Header {
			if name == "Authorization" || tokenName.MatchString(name) {
				add(values[0][strings.LastIndexByte(values[0], ' ')+1:], shortSecret)
			}
		}
		for _, f := range slices.Concat(leaves(bodyOf(x).fields), pairs(x.URL.RawQuery), answerOf(x)) {
			if tokenName.MatchString(f.name) {
				add(f.value, shortSecret)
			}
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(all)
}

// in reports whether a value is a secret or holds one.
func (s secrets) in(value string) bool {
	return slices.ContainsFunc(s, func(secret string) bool {
		return value == secret || (len(secret) >= shortSecret && strings.Contains(value, secret))
	})
}

// from takes the secrets out of a page's or a person's text.
func (s secrets) from(value string) string {
	for _, secret := range s {
		if value == secret || len(secret) >= shortSecret {
			value = strings.ReplaceAll(value, secret, "REDACTED")
		}
	}
	return value
}

func cookiesOf(x *browser.Exchange) map[string]string {
	cookies := map[string]string{}
	for pair := range strings.SplitSeq(x.Header.Get("Cookie"), "; ") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			cookies[name] = value
		}
	}
	return cookies
}
