package match

import (
	"iter"
	"net/http"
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
	shelves []*shelf[T]
}

type branch[T comparable] struct {
	literals map[string]*branch[T]
	params   []*branch[T]
	// A parameter's branch takes segments that have this text around the value.
	prefix, suffix string
	ends           *shelf[T] // entries whose path ends here
	rests          *shelf[T] // entries that take any further segments
}

var scriptSuffixes = []string{".php", ".cgi", ".fcgi", ".pl", ".py", ".asp", ".aspx", ".ashx", ".jsp", ".cfm"}

// indexScript answers for its folder: /index.php/PATH and /PATH are the same to PHP applications.
const indexScript = "index.php"

// Add files value under a path.
func (x *Index[T]) Add(path page.Template, value T) {
	x.add(path.Segments(), value)
	if i := slices.IndexFunc(path.Segments(), func(s page.Segment) bool { return looseSegment(s.Prefix) == indexScript }); i >= 0 {
		x.add(slices.Delete(slices.Clone(path.Segments()), i, i+1), value)
	}
}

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
	var literals []string
	for _, segment := range segments {
		literal := looseSegment(segment.Prefix)
		switch {
		case segment.Rest:
			takesMore = true
		case segment.Param != "":
			at, takesMore = at.param(fold(segment.Prefix), looseSegment(segment.Suffix)), false
		case literal != "":
			at, literals = at.literal(literal), append(literals, literal)
			takesMore = isScript(literal)
		}
	}
	place := &at.ends
	if takesMore {
		place = &at.rests
	}
	if *place == nil {
		*place = &shelf[T]{literals: literals}
		x.shelves = append(x.shelves, *place)
	}
	(*place).entries = appendNew((*place).entries, value)
}

// Sift lets Near leave out the entries whose needs a request does not meet. Call it once, after
// the last Add.
func (x *Index[T]) Sift(needs func(T) []Need) {
	for _, s := range x.shelves {
		s.sift(needs)
	}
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
	var room [4]*shelf[T]
	var found []T
	for i, s := range x.reached(room[:0], request.RawPath, request.Header) {
		if i == 0 {
			found = slices.Clone(s.entries)
		} else {
			found = appendNew(found, s.entries...)
		}
	}
	return found
}

// Reaches reports whether Find would find anything.
func (x *Index[T]) Reaches(request Request) bool {
	var room [4]*shelf[T]
	return len(x.reached(room[:0], request.RawPath, request.Header)) > 0
}

// Near yields what Find would, less entries that the request's fields rule out. One may come twice.
func (x *Index[T]) Near(r *Reading) iter.Seq[T] {
	return func(yield func(T) bool) {
		var room [4]*shelf[T]
		for _, s := range x.reached(room[:0], r.RawPath, r.overrides) {
			if !s.each(r, yield) {
				return
			}
		}
	}
}

func (x *Index[T]) reached(found []*shelf[T], rawPath string, header http.Header) []*shelf[T] {
	if len(x.shelves) == 0 {
		return nil
	}
	found = x.find(found, rawPath)
	for name, values := range header {
		if !Overrides(name) {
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

var disguises = byteSetOf("%\\;?#\x00")

// find tries the orders in which servers split, decode and trim a path.
func (x *Index[T]) find(found []*shelf[T], rawPath string) []*shelf[T] {
	var room [16]string
	segments := room[:0]
	disguised := disguises.in(rawPath) || strings.ContainsFunc(rawPath, unicode.IsSpace)
	if disguised {
		found = x.findUntrimmed(found, rawPath, ";")
		found = x.findUntrimmed(found, unescapeLeniently(rawPath), "")
	}

	segments, dotted := segments[:0], false
	for segment := range strings.SplitSeq(strings.ReplaceAll(unescapeFully(rawPath), `\`, "/"), "/") {
		if disguised {
			if end := strings.IndexAny(segment, ";?#\x00"); end >= 0 {
				segment = segment[:end]
			}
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
	if i := slices.Index(segments, indexScript); i >= 0 {
		found = x.root.collect(found, slices.Delete(segments, i, i+1))
	}
	return found
}

// findUntrimmed keeps the segments that trimming would empty, since a parameter can hold them.
func (x *Index[T]) findUntrimmed(found []*shelf[T], path, cutAt string) []*shelf[T] {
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

func (b *branch[T]) collect(found []*shelf[T], segments []string) []*shelf[T] {
	if b.rests != nil {
		found = appendNew(found, b.rests)
	}
	if len(segments) == 0 {
		if b.ends != nil {
			found = appendNew(found, b.ends)
		}
		return found
	}
	segment := segments[0]
	// Frameworks ignore a suffix such as .json or .git.
	for stem, tries := segment, 0; tries <= limits.PathSuffixes; tries++ {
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
func (x *Index[T]) findScattered(found []*shelf[T], segments []string) []*shelf[T] {
	for _, s := range x.shelves {
		wanted := s.literals
		for _, segment := range segments {
			if len(wanted) > 0 && strings.HasPrefix(segment, wanted[0]) {
				wanted = wanted[1:]
			}
		}
		if len(wanted) == 0 {
			found = appendNew(found, s)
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
