package supervisor

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

const redacted = "[redacted]"

func (s *core) rememberSensitive(w protocol.Workflow, inputs protocol.Inputs) {
	for _, in := range w.Inputs {
		if value, given := inputs[in.Name]; given && in.Sensitive && !TakesFiles(w, in.Name) {
			s.sensitive = append(s.sensitive, textsOf(value)...)
		}
	}
	slices.Sort(s.sensitive)
	s.sensitive = slices.Compact(s.sensitive)
}

func (s *session) conclude(ctx context.Context, r Result) Result {
	if err := s.keepLogin(ctx); err != nil {
		r.add("The kept sign-in could not be brought up to date: %v.", err)
	}
	return redact(r, s.redactor(ctx))
}

// redact clears secrets from every part of r that a page or the application could have written.
// The page's text was cleared before it was cut.
func redact(r Result, hide func(string) string) Result {
	if r.Code != "" {
		r.Detail = hide(r.Detail)
	}
	for i, alert := range r.Untrusted.Alerts {
		r.Untrusted.Alerts[i] = browser.Clip(hide(alert), limits.AlertText)
	}
	for i, notice := range r.Untrusted.Notices {
		r.Untrusted.Notices[i].Text = browser.Clip(hide(notice.Text), limits.AlertText)
	}
	for name, value := range r.Receipt {
		r.Receipt[name] = hide(value)
	}
	return r
}

func (s *session) redactor(ctx context.Context) func(string) string {
	return hider(func() []string {
		values := slices.Concat(slices.Collect(maps.Values(s.secrets)), s.sensitive, s.traffic.credentials())
		values = append(values, s.guardian.Token, s.guardian.Marker.Value)
		cookies, _ := s.tab.Cookies(ctx, s.origin) // If the tab is gone, traffic has seen them.
		for _, cookie := range cookies {
			if len(cookie.Value) >= limits.CookieSecret {
				values = append(values, cookie.Value)
			}
		}
		return values
	})
}

// hider costs nothing until it is used, which most results never need.
func hider(secrets func() []string) func(string) string {
	pattern := sync.OnceValue(func() *regexp.Regexp { return secretPattern(secrets()) })
	return func(text string) string {
		if pattern() == nil {
			return redacted
		}
		return pattern().ReplaceAllLiteralString(text, redacted)
	}
}

var cardNumber = regexp.MustCompile(`^\d[\d -]{6,}\d$`)

// secretPattern matches the values as a page may show them: in another letter case, with other
// spacing, or percent-encoded. It is nil if they are too large to match.
func secretPattern(values []string) *regexp.Regexp {
	var forms []string
	for _, value := range values {
		decoded, _ := url.PathUnescape(value) // Empty where it is not encoded.
		forms = append(forms, value, decoded, url.QueryEscape(value), url.PathEscape(value))
	}
	// The longest goes first, so that a secret within another does not leave the rest showing.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var choices []string
	for _, form := range slices.Compact(forms) {
		parts, gap := strings.Fields(strings.ToValidUTF8(form, "\uFFFD")), `[\s\p{Z}]+`
		if cardNumber.MatchString(form) {
			parts, gap = strings.Split(strings.NewReplacer(" ", "", "-", "").Replace(form), ""), `[\p{Z}-]?`
		}
		for i := range parts {
			parts[i] = regexp.QuoteMeta(parts[i])
		}
		switch choice := strings.Join(parts, gap); {
		case choice == "":
		case len(form) < limits.WordSecret && wholeWord.MatchString(form):
			choices = append(choices, `\b`+choice+`\b`)
		default:
			choices = append(choices, choice)
		}
	}
	pattern, _ := regexp.Compile("(?i)" + strings.Join(choices, "|"))
	return pattern
}

var wholeWord = regexp.MustCompile(`^\w+$`)
