package traffic

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzReturnStaysOnTheSite(f *testing.F) {
	for _, seed := range []string{"/a?b=c", "", "//other.example", `/\other.example`, "/\t/other.example", "@other.example", ".other.example", "/a#\r\nB: c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, target string) {
		kept := withinSite(target)
		u, err := url.Parse("https://shop.example" + kept)
		if err != nil || u.Host != "shop.example" || strings.ContainsAny(kept, "\t\r\n") {
			t.Errorf("%q leads to %q", target, kept)
		}
	})
}
