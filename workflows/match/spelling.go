package match

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"halfspan/workflows/limits"
)

// A byteSet does what strings.ContainsAny does, without building its table on each call.
type byteSet [256]bool

func byteSetOf(members string) *byteSet {
	var set byteSet
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

func (s *byteSet) in(text string) bool {
	for i := range len(text) {
		if s[text[i]] {
			return true
		}
	}
	return false
}

func looseSegment(segment string) string {
	return fold(strings.TrimRight(strings.TrimSpace(segment), ". "))
}

// fold maps every letter case of a text to one, with the likes of ſ and K.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.Map(foldRune, text)
}

func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

func unescapeFully(text string) string {
	for range limits.Decodings {
		next := unescapeLeniently(text)
		if len(next) == len(text) {
			break
		}
		text = next
	}
	return text
}

// unescapeLeniently leaves a malformed escape as it is, as most servers do and net/url does not.
func unescapeLeniently(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	digit := func(c byte) int { return strings.IndexByte("0123456789abcdefABCDEF", c) }
	const values = "\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\x0a\x0b\x0c\x0d\x0e\x0f"
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if high, low := digit(text[i+1]), digit(text[i+2]); high >= 0 && low >= 0 {
				c, i = values[high]<<4|values[low], i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}
