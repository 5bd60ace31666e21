package match

import (
	"slices"
	"strings"
	"unicode"

	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// An Index finds entries by the paths that an application might take for theirs. Its zero value
// is empty, and it is safe for concurrent use once nothing more is added.
type Index[T comparable] struct {
	root    branch[T]
	entries []indexEntry[T]
}

type indexEntry[T comparable] struct {
	literals []string
	value    T
}

type branch[T comparable] struct {
	literals map[string]*branch[T]
	params   []*branch[T]
	// A parameter's branch takes segments that have this text around the value.
	prefix, suffix string
	ends           []T // entries whose path ends here
	rests          []T // entries that take any further segments
}

var scriptSuffixes = []string{".php", ".cgi", ".fcgi", ".pl", ".py", ".asp", ".aspx", ".ashx", ".jsp", ".cfm"}

// Add files value under a path.
func (x *Index[T]) Add(path page.Template, value T) { x.add(path.Segments(), value) }

// AddFallback files value under the whole folder of a path that names a script, since servers hand
// such a script the addresses at which they find no file. It is for entries known by their fields.
func (x *Index[T]) AddFallback(path page.Template, value T) {
	segments := path.Segments()
	if i := slices.IndexFunc(segments, func(s page.Segment) bool { return isScript(looseSegment(s.Prefix)) }); i >= 0 {
		x.add(append(segments[:i:i], page.Segment{Rest: true}), value)
	}
}

func isScript(segment string) bool {
	return slices.ContainsFunc(scriptSuffixes, func(s string) bool { return strings.HasSuffix(segment, s) })
}

func (x *Index[T]) add(segments []page.Segment, value T) {
	at, takesMore := &x.root, false
	entry := indexEntry[T]{value: value}
	for _, segment := range segments {
		literal := looseSegment(segment.Prefix)
		switch {
		case segment.Rest:
			takesMore = true
		case segment.Param != "":
			at, takesMore = at.param(fold(segment.Prefix), looseSegment(segment.Suffix)), false
		case literal != "":
			at, entry.literals = at.literal(literal), append(entry.literals, literal)
			takesMore = isScript(literal)
		}
	}
	if takesMore {
		at.rests = append(at.rests, value)
	} else {
		at.ends = append(at.ends, value)
	}
	x.entries = append(x.entries, entry)
}

func (b *branch[T]) literal(text string) *branch[T] {
	if b.literals == nil {
		b.literals = map[string]*branch[T]{}
	}
	if b.literals[text] == nil {
		b.literals[text] = &branch[T]{}
	}
	return b.literals[text]
}

func (b *branch[T]) param(prefix, suffix string) *branch[T] {
	for _, child := range b.params {
		if child.prefix == prefix && child.suffix == suffix {
			return child
		}
	}
	b.params = append(b.params, &branch[T]{prefix: prefix, suffix: suffix})
	return b.params[len(b.params)-1]
}

// Find returns a new slice of the entries that the request's path could mean.
func (x *Index[T]) Find(request Request) []T {
	if len(x.entries) == 0 {
		return nil
	}
	found := x.find(nil, request.RawPath)
	for name, values := range request.Header {
		if (name != "" && name[0]|' ' != 'x') || !Overrides(name) {
			continue
		}
		for _, value := range values {
			if _, afterScheme, absolute := strings.Cut(value, "://"); absolute && value[0] != '/' {
				_, value, _ = strings.Cut(afterScheme, "/")
			}
			found = x.find(found, value)
		}
	}
	return found
}

// find tries the orders in which servers split, decode and trim a path.
func (x *Index[T]) find(found []T, rawPath string) []T {
	var room [16]string
	segments := room[:0]
	if strings.ContainsAny(rawPath, "%\\;?#\x00") || strings.ContainsFunc(rawPath, unicode.IsSpace) {
		found = x.findUntrimmed(found, rawPath, ";")
		found = x.findUntrimmed(found, unescapeLeniently(rawPath), "")
	}

	segments, dotted := segments[:0], false
	for segment := range strings.SplitSeq(strings.ReplaceAll(unescapeFully(rawPath), `\`, "/"), "/") {
		end := strings.IndexAny(segment, ";?#\x00")
		if end >= 0 {
			segment = segment[:end]
		}
		dotted = dotted || isDots(segment)
		if segment = looseSegment(segment); segment != "" {
			segments = append(segments, segment)
		}
	}
	if dotted {
		return x.findScattered(found, segments)
	}
	found = x.root.collect(found, segments)
	// PHP applications answer /index.php/PATH as they do /PATH.
	if i := slices.Index(segments, "index.php"); i >= 0 {
		found = x.root.collect(found, slices.Delete(segments, i, i+1))
	}
	return found
}

// findUntrimmed keeps the segments that trimming would empty, since a parameter can hold them.
func (x *Index[T]) findUntrimmed(found []T, path, cutAt string) []T {
	var segments []string
	for segment := range strings.SplitSeq(path, "/") {
		if segment == "" {
			continue
		}
		if end := strings.IndexAny(segment, cutAt); end >= 0 {
			segment = segment[:end]
		}
		segments = append(segments, looseSegment(unescapeFully(segment)))
	}
	return x.root.collect(found, segments)
}

func (b *branch[T]) collect(found []T, segments []string) []T {
	found = appendNew(found, b.rests...)
	if len(segments) == 0 {
		return appendNew(found, b.ends...)
	}
	segment := segments[0]
	// Frameworks ignore a suffix such as .json or .git.
	for stem, tries := segment, 0; tries < 3; tries++ {
		if child := b.literals[stem]; child != nil {
			found = child.collect(found, segments[1:])
		}
		dot := strings.LastIndexByte(stem, '.')
		if dot <= 0 {
			break
		}
		stem = stem[:dot]
	}
	for _, child := range b.params {
		if strings.HasPrefix(segment, child.prefix) && strings.Contains(segment, child.suffix) {
			found = child.collect(found, segments[1:])
		}
	}
	return found
}

// findScattered serves paths with dot segments, which no browser sends and which servers resolve
// in many ways. Every way only drops segments, so it finds the entries whose literals come in order.
func (x *Index[T]) findScattered(found []T, segments []string) []T {
	for _, entry := range x.entries {
		wanted := entry.literals
		for _, segment := range segments {
			if len(wanted) > 0 && strings.HasPrefix(segment, wanted[0]) {
				wanted = wanted[1:]
			}
		}
		if len(wanted) == 0 {
			found = appendNew(found, entry.value)
		}
	}
	return found
}

func appendNew[T comparable](found []T, values ...T) []T {
	for _, value := range values {
		if !slices.Contains(found, value) {
			found = append(found, value)
		}
	}
	return found
}

func looseSegment(segment string) string {
	return fold(strings.TrimRight(strings.TrimSpace(segment), ". "))
}

// fold maps every letter case of a text to one, with the likes of ſ and K.
func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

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
