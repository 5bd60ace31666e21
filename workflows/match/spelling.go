package match

import (
	"encoding/hex"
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
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := [1]byte{text[i]}
		if c[0] == '%' && i+2 < len(text) {
			if _, err := hex.Decode(c[:], []byte(text[i+1:i+3])); err == nil {
				i += 2
			}
		}
		out = append(out, c[0])
	}
	return string(out)
}
