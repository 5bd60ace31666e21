package evidence

import (
	"fmt"
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Printable escapes each character that could drive a terminal, or add or reorder lines on one. It
// uses JSON's escapes, so compact JSON keeps its meaning. It may return text itself.
func Printable(text []byte) []byte {
	first := slices.IndexFunc(text, func(b byte) bool { return b < ' ' || b > '~' })
	if first < 0 {
		return text
	}
	shown := append(make([]byte, 0, cap(text)), text[:first]...)
	for _, r := range string(text[first:]) {
		if unicode.IsPrint(r) {
			shown = utf8.AppendRune(shown, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			shown = fmt.Appendf(shown, `\u%04x`, unit)
		}
	}
	return shown
}
