package pages

import (
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var revealed = map[string]string{
	"Rent, 25 €": "Rent, 25 €",
	"שלום हिंदी 家賃 e\u0301": "שלום हिंदी 家賃 e\u0301",
	"a\u202eb\u2066":                  "a[U+202E]b[U+2066]",
	"a\r\n\tb\x00":                    "a[U+000D][U+000A][U+0009]b[U+0000]",
	" a b ":                           "[U+0020]a b[U+0020]",
	"1\u00a02\u3164\u2800":            "1[U+00A0]2[U+3164][U+2800]",
	"a\ufe0f\U000e0041":               "a[U+FE0F][U+E0041]",
	"\u0336a":                         "[U+0336]a",
	"a\xffb":                          "a[U+FFFD]b",
	"a\u0301\u0301\u0301\u0301\u0301": "a\u0301\u0301\u0301\u0301[U+0301]",
}

func TestReveal(t *testing.T) {
	t.Parallel()
	for text, want := range revealed {
		var got strings.Builder
		for _, p := range reveal(text) {
			got.WriteString(p.Text)
			if p.Name != "" {
				got.WriteString("[" + p.Name + "]")
			}
		}
		if got.String() != want {
			t.Errorf("reveal(%q) = %q, want %q", text, got.String(), want)
		}
	}
}

func FuzzRevealLosesAndHidesNothing(f *testing.F) {
	for text := range revealed {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var rebuilt strings.Builder
		for _, p := range reveal(text) {
			if strings.ContainsFunc(p.Text, func(r rune) bool { return unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) }) {
				t.Errorf("%q passes as ordinary text", p.Text)
			}
			rebuilt.WriteString(p.Text)
			if code, err := strconv.ParseInt(strings.TrimPrefix(p.Name, "U+"), 16, 32); err == nil {
				rebuilt.WriteRune(rune(code))
			}
		}
		if utf8.ValidString(text) && rebuilt.String() != text {
			t.Errorf("%q became %q", text, rebuilt.String())
		}
	})
}
