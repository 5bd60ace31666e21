package workflows

import (
	"bytes"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// A Verdict is what an operation's own rules make of a response.
type Verdict string

// The verdicts.
const (
	Succeeded Verdict = "succeeded"
	Failed    Verdict = "failed"
	// NoRule means that the operation has no succeeds rule, and that no fails rule matched.
	NoRule Verdict = "no_rule"
	// Unmatched means that it has a succeeds rule, and that neither kind or both kinds matched.
	Unmatched Verdict = "unmatched"
)

// An outcomeRule matches a response when all of its tests do.
type outcomeRule struct {
	statuses []int
	location *page.Route
	contains []string
	json     map[string]expectation
	headers  map[string]expectation
}

// An expectation is literal text in which each {name} captures some text for the receipt.
type expectation struct{ *regexp.Regexp }

// JudgeReadsBody reports whether Judge needs the response's body.
func (o *Operation) JudgeReadsBody() bool {
	reads := func(r outcomeRule) bool { return len(r.contains) > 0 || len(r.json) > 0 }
	return slices.ContainsFunc(o.succeeds, reads) || slices.ContainsFunc(o.fails, reads)
}

// Judge applies the succeeds and fails rules to a response whose Content-Encoding is undone. The
// receipt holds what the success rule captured.
func (o *Operation) Judge(status int, header http.Header, body []byte) (verdict Verdict, receipt map[string]string) {
	document := &match.Document{Body: body}
	first := func(rules []outcomeRule) (map[string]string, bool) {
		for _, rule := range rules {
			if captured := map[string]string{}; rule.matches(status, header, document, captured) {
				return captured, true
			}
		}
		return nil, false
	}
	receipt, succeeded := first(o.succeeds)
	_, failed := first(o.fails)
	switch {
	case succeeded && !failed:
		for name, value := range receipt {
			receipt[name] = strings.ToValidUTF8(strings.ReplaceAll(value[:min(len(value), limits.ReceiptValue)], "\x00", ""), "")
		}
		return Succeeded, receipt
	case failed && !succeeded:
		return Failed, nil
	case len(o.succeeds) == 0:
		return NoRule, nil
	}
	return Unmatched, nil
}

func (r outcomeRule) matches(status int, header http.Header, body *match.Document, captured map[string]string) bool {
	if len(r.statuses) > 0 && !slices.Contains(r.statuses, status) {
		return false
	}
	// A server error proves nothing unless the rule names it.
	if len(r.statuses) == 0 && status >= http.StatusInternalServerError {
		return false
	}
	if r.location != nil && !r.matchesLocation(header.Values("Location"), captured) {
		return false
	}
	for _, text := range r.contains {
		if !bytes.Contains(body.Body, []byte(text)) {
			return false
		}
	}
	for name, want := range r.headers {
		if values := header.Values(name); len(values) != 1 || !want.matches(values[0], captured) {
			return false
		}
	}
	for path, want := range r.json {
		if value, ok := body.Field(path); !ok || !want.matches(value, captured) {
			return false
		}
	}
	return true
}

// matchesLocation ignores the origin, which differs between staging and production.
func (r outcomeRule) matchesLocation(locations []string, captured map[string]string) bool {
	if len(locations) != 1 {
		return false
	}
	address, err := url.Parse(locations[0])
	if err != nil || !r.location.Fits(address) {
		return false
	}
	maps.Copy(captured, r.location.Read(address))
	return true
}

func (e expectation) matches(text string, captured map[string]string) bool {
	found := e.FindStringSubmatch(text)
	for i := 1; i < len(found); i++ {
		captured[e.SubexpNames()[i]] = found[i]
	}
	return found != nil
}
