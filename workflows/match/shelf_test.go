package match_test

import (
	"net/http"
	"slices"
	"testing"

	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// Sifting is only a short cut: it leaves every entry that a request resembles, in the same order.
func FuzzSiftingDropsNothingThatResembles(f *testing.F) {
	script, _ := page.ParseTemplate("/page.php")
	fixed := func(name, value string, firm *bool) match.Field {
		return match.Field{Name: name, Rule: &match.Rule{Kind: match.Const, Value: value, Identifies: firm}}
	}
	text := match.Field{Name: "text", Rule: &match.Rule{Kind: match.Carries}}
	var index match.Index[*match.Pattern]
	patterns := []*match.Pattern{
		{Method: http.MethodPost, Query: match.Fields{fixed("do", "save", nil), text}},
		{Method: http.MethodPost, Query: match.Fields{fixed("do", "move", nil), fixed("to", "1", nil)}},
		{Method: http.MethodPost, Query: match.Fields{fixed("do", "move", nil), fixed("to", "2", nil)}},
		{Method: http.MethodGet, Query: match.Fields{fixed("do", "purge", nil)}},
		{Method: http.MethodPost, Query: match.Fields{fixed("confirm", "", new(true))}},
		{Method: http.MethodPost, Headers: match.Fields{fixed("X-Target", "drop", nil)}},
		{Method: http.MethodPost, Query: match.Fields{fixed("button", "Go", nil)}},
	}
	neighbours := match.Neighbours{}
	for _, p := range patterns {
		p.Path = script
		p.Seal()
		neighbours.Add(p)
		index.Add(script, p)
	}
	index.Sift((*match.Pattern).Needs)
	for _, fields := range []string{"", "do=SA0VE", "do[move]=1&to=2.0", "text=a", "do=move", "do=purge&do=save", "confirm", "button=go", "\x00", `{"do":"save"}`} {
		f.Add(fields, "", "keep, Drop")
		f.Add("", fields, "")
	}
	f.Fuzz(func(t *testing.T, query, body, target string) {
		request := match.Request{Method: http.MethodPost, RawPath: "/page.php", RawQuery: query, Body: []byte(body), Header: http.Header{"X_target": {target}}}
		for _, r := range []*match.Reading{match.Read(request), match.Head(request)} {
			unlike := func(p *match.Pattern) bool { return !p.Resembles(r) }
			if got, want := slices.DeleteFunc(slices.Collect(index.Near(r)), unlike), slices.DeleteFunc(index.Find(request), unlike); !slices.Equal(got, want) {
				t.Fatalf("sifting left %d of %d", len(got), len(want))
			}
		}
	})
}
