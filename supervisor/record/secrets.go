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
)

// looksRandom tells tokens and generated ids from long words.
func looksRandom(value string) bool {
	return slices.ContainsFunc(randomRun.FindAllString(value, -1), func(run string) bool {
		return len(mixture.FindAllString(run, -1)) >= 4 || hexRun.MatchString(run)
	})
}

// secrets are the values that must not reach the file, by their endings.
type secrets map[string][]string

func ending(value string) string { return value[max(0, len(value)-shortSecret):] }

// shortSecret is the length below which a secret is too likely to be part of an ordinary word.
const shortSecret = 6

func secretsOf(recording browser.Recording) secrets {
	var all []string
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
	slices.Sort(all)
	s := secrets{}
	for _, secret := range slices.Compact(all) {
		s[ending(secret)] = append(s[ending(secret)], secret)
	}
	return s
}

// within returns the secrets that a value is or holds.
func (s secrets) within(value string) (found []string) {
	for end := min(len(value), shortSecret); end <= len(value); end++ {
		for _, secret := range s[ending(value[:end])] {
			if strings.HasSuffix(value[:end], secret) && !slices.Contains(found, secret) {
				found = append(found, secret)
			}
		}
	}
	return found
}

func (s secrets) in(value string) bool { return len(s.within(value)) > 0 }

// from takes the secrets out of a page's or a person's text, the longest first.
func (s secrets) from(value string) string {
	found := s.within(value)
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, secret := range found {
		value = strings.ReplaceAll(value, secret, "REDACTED")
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
