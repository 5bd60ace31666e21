package pages

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// stackedMarks is as many as any script puts on one letter. More can paint over other lines.
const stackedMarks = 4

// A piece is ordinary text, or the name of one character that would not show as itself.
type piece struct {
	Text string
	Name string
	// Break follows the name of a line end, so that a long text keeps its shape.
	Break bool
}

// reveal splits text so that a page can show every character in it, and none can reorder, hide or
// overprint its neighbours. Markup is left to the template's escaping.
func reveal(text string) []piece {
	var pieces []piece
	inner := len(text) - len(strings.TrimLeft(text, " "))
	outer := len(strings.TrimRight(text, " "))
	start, marks := 0, 0
	for at, r := range text {
		if marks++; !unicode.IsMark(r) {
			marks = 0
		}
		// A mark with no letter before it would land on whatever the page put there.
		stray := marks > stackedMarks || marks > 0 && at == start
		if at >= inner && at < outer && !stray && showsAsItself(r) {
			continue
		}
		if at > start {
			pieces = append(pieces, piece{Text: text[start:at]})
		}
		pieces = append(pieces, piece{Name: fmt.Sprintf("U+%04X", r), Break: r == '\n'})
		_, size := utf8.DecodeRuneInString(text[at:])
		start = at + size
	}
	if start < len(text) {
		pieces = append(pieces, piece{Text: text[start:]})
	}
	return pieces
}

func showsAsItself(r rune) bool {
	const blankBraille, objectReplacement, nullNotehead = 0x2800, 0xFFFC, 0x1D159
	switch r {
	case blankBraille, objectReplacement, nullNotehead, utf8.RuneError:
		return false
	}
	return unicode.IsPrint(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
