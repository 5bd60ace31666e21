package page

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Template is a path whose segments are literals or parameters, as in /transfers/{id}.
// A parameter may have literal text around it ({name}.json), and a last {rest...} takes any
// number of segments.
type Template struct {
	text     string
	segments []Segment
}

// A Segment is Prefix, then Param's value, then Suffix. A literal has only a Prefix.
type Segment struct {
	Prefix, Param, Suffix string
	Rest                  bool
}

var paramSegment = regexp.MustCompile(`^([^{}]*)\{([A-Za-z_]\w*)(\.\.\.)?\}([^{}]*)$`)

// ParseTemplate reads a path template.
func ParseTemplate(text string) (Template, error) {
	if !strings.HasPrefix(text, "/") || strings.ContainsAny(text, "?#") {
		return Template{}, fmt.Errorf("%q must start with / and hold no query or fragment", text)
	}
	t := Template{text: text}
	parts := strings.Split(text[1:], "/")
	for i, part := range parts {
		segment, err := parseSegment(part, i == len(parts)-1)
		if err != nil {
			return Template{}, fmt.Errorf("%q: %w", text, err)
		}
		if segment.Param != "" && slices.Contains(t.Params(), segment.Param) {
			return Template{}, fmt.Errorf("%q names {%s} twice", text, segment.Param)
		}
		t.segments = append(t.segments, segment)
	}
	return t, nil
}

func parseSegment(part string, last bool) (Segment, error) {
	if !strings.ContainsAny(part, "{}") {
		literal, err := url.PathUnescape(part)
		return Segment{Prefix: literal}, err
	}
	m := paramSegment.FindStringSubmatch(part)
	if m == nil {
		return Segment{}, fmt.Errorf("write a parameter as {name}, one to a segment, not %q", part)
	}
	segment := Segment{Prefix: m[1], Param: m[2], Rest: m[3] != "", Suffix: m[4]}
	if segment.Rest && (!last || segment.Prefix != "" || segment.Suffix != "") {
		return Segment{}, fmt.Errorf("{%s...} must be the whole last segment", segment.Param)
	}
	return segment, nil
}

func (t Template) String() string { return t.text }

// IsZero reports whether no template was given.
func (t Template) IsZero() bool { return t.text == "" }

// Segments returns the parsed template, which the caller must not change.
func (t Template) Segments() []Segment { return t.segments }

// MarshalText writes the template as it was typed.
func (t Template) MarshalText() ([]byte, error) { return []byte(t.text), nil }

// UnmarshalText reads what MarshalText wrote.
func (t *Template) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTemplate(string(text))
	return err
}

// Params lists the parameters' names in order.
func (t Template) Params() []string {
	var names []string
	for _, s := range t.segments {
		if s.Param != "" {
			names = append(names, s.Param)
		}
	}
	return names
}

// Match reads the parameters from a percent-encoded path. Letter case and slashes must be exact.
func (t Template) Match(escapedPath string) (params map[string]string, ok bool) {
	rest, more := strings.CutPrefix(escapedPath, "/")
	for _, s := range t.segments {
		if !more {
			return nil, false
		}
		part := rest
		if s.Rest {
			more = false
		} else {
			part, rest, more = strings.Cut(rest, "/")
		}
		value, ok := s.match(part)
		if !ok {
			return nil, false
		}
		if s.Param != "" {
			if params == nil {
				params = map[string]string{}
			}
			params[s.Param] = value
		}
	}
	return params, !more && !t.IsZero()
}

func (s Segment) match(escaped string) (string, bool) {
	text, err := url.PathUnescape(escaped)
	if err != nil || s.Param == "" {
		return "", err == nil && text == s.Prefix
	}
	text, hasPrefix := strings.CutPrefix(text, s.Prefix)
	text, hasSuffix := strings.CutSuffix(text, s.Suffix)
	return text, hasPrefix && hasSuffix && (text != "" || s.Rest)
}

// Fill returns the percent-encoded path for params. No value can lead outside the template.
func (t Template) Fill(params map[string]string) (string, error) {
	var path strings.Builder
	for _, s := range t.segments {
		value := params[s.Param]
		if s.Param == "" {
			path.WriteString("/" + (&url.URL{Path: s.Prefix}).EscapedPath())
			continue
		}
		for part := range strings.SplitSeq(value, "/") {
			if part == "" || part == "." || part == ".." || (part != value && !s.Rest) {
				return "", fmt.Errorf("%s needs a value for %s that is a plain path segment", t, s.Param)
			}
			path.WriteString("/" + url.PathEscape(s.Prefix+part+s.Suffix))
		}
	}
	return path.String(), nil
}

// Compare is positive when t is more specific than other: at the first segment where they differ
// in kind, a literal beats a parameter, and a parameter beats a rest.
func (t Template) Compare(other Template) int {
	return slices.CompareFunc(t.segments, other.segments, func(a, b Segment) int { return a.rank() - b.rank() })
}

func (s Segment) rank() int {
	switch {
	case s.Rest:
		return 0
	case s.Param == "":
		return 3
	case s.Prefix != "" || s.Suffix != "":
		return 2
	}
	return 1
}
