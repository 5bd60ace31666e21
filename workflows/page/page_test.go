package page_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"halfspan/workflows/page"
)

func template(tb testing.TB, text string) page.Template {
	tb.Helper()
	parsed, err := page.ParseTemplate(text)
	if err != nil {
		tb.Fatal(err)
	}
	return parsed
}

func TestTemplateMatch(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ template, path, want string }{
		{"/", "/", "map[] true"},
		{"/a/{id}", "/a/x%20y", "map[id:x y] true"},
		{"/a/{id}.json", "/a/7.json", "map[id:7] true"},
		{"/a/{rest...}", "/a/b/c", "map[rest:b/c] true"},
		{"/a/{id}", "/a/", "map[] false"},
		{"/a", "/a/", "map[] false"},
		{"/a", "/A", "map[] false"},
	} {
		if got := fmt.Sprint(template(t, c.template).Match(c.path)); got != c.want {
			t.Errorf("%s on %s = %s, want %s", c.template, c.path, got, c.want)
		}
	}
	for _, bad := range []string{"a", "/a?b", "/{a}{b}", "/{a}/{a}", "/{a...}/b", "/{}", "/%zz"} {
		if _, err := page.ParseTemplate(bad); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

// A value either is refused, or gives an address that fits its route and reads back the same.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"7", "..", "a/b", "a?b#c", "%2F", "é &", ""} {
		f.Add(seed)
	}
	route := page.Route{Path: template(f, "/a/{id}/b"), Query: map[string]string{"q": "{q}", "do": "edit"}}
	f.Fuzz(func(t *testing.T, value string) {
		text, err := route.Address(map[string]string{"id": value, "q": value})
		if err != nil {
			return
		}
		address, err := new(url.URL).Parse(text)
		if err != nil || !route.Fits(address) || route.Read(address)["id"] != value || route.Read(address)["q"] != value {
			t.Fatalf("%q gave %s (%v)", value, text, err)
		}
	})
}

func TestCandidatesPutTheMostSpecificFirst(t *testing.T) {
	t.Parallel()
	routes := []page.Route{
		{Name: "any", Path: template(t, "/t/{id}")},
		{Name: "new", Path: template(t, "/t/new")},
		{Name: "edit", Path: template(t, "/t/new"), Query: map[string]string{"do": "edit"}},
		{Name: "tab", Path: template(t, "/t/new"), Fragment: template(t, "/tab")},
	}
	for text, want := range map[string]string{"/t/7": "any ", "/t/new?do=edit": "edit new any ", "/t/new#tab": "tab new any ", "/t": ""} {
		address, _ := url.Parse(text)
		var got strings.Builder
		for _, route := range page.Candidates(routes, address) {
			got.WriteString(route.Name + " ")
		}
		if got.String() != want {
			t.Errorf("%s fits %q, want %q", text, got.String(), want)
		}
	}
}
