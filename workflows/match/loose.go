package match

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"halfspan/workflows/limits"
)

// A Mark is a field whose value says what a request is, as do=revert does on a wiki.
type Mark struct {
	name   string
	values []string // any one of them; none stands for any value
	firm   bool     // the site file says that a request without it is something else
	// telling means that the site file lists another request with another value in the field,
	// which shows that the application goes by it.
	telling bool
}

// NewMark marks a query or body field that has any of the values, or any value if none is given.
func NewMark(name string, values ...string) Mark {
	base, keys := looseName(name)
	// To PHP, do[save] says what do=save says, whatever its own value.
	if len(keys) > 0 {
		return Mark{name: base, values: keys[len(keys)-1:]}
	}
	mark := Mark{name: base}
	for _, value := range values {
		mark.values = append(mark.values, looseValue(value))
	}
	return mark
}

// Equal reports whether both marks have the same field and values.
func (m Mark) Equal(other Mark) bool {
	return m.name == other.name && slices.Equal(m.values, other.values)
}

// Key is the same for marks that are Equal, and for no others. Loose text holds no NUL.
func (m Mark) Key() string { return strings.Join(append([]string{m.name}, m.values...), "\x00") }

// looseFields is everything that some application might read in a request, wherever it stands.
type looseFields struct {
	values     map[string][]string
	methods    []string // named by _method
	count      int
	unreadable bool // there may be more
}

const headerMark = "header:"

func (r *Reading) looseFields() *looseFields {
	if r.loose != nil {
		return r.loose
	}
	l := &looseFields{values: map[string][]string{}}
	r.loose = l
	l.addPairs(r.RawQuery)
	if len(r.Body) == 0 {
		return l
	}
	encoding, refusal := r.encoding()
	if refusal != nil {
		l.unreadable = true
	}
	// Applications read JSON or a form whatever the request calls it, so both are tried.
	start := bytes.TrimLeft(r.Body, "\xef\xbb\xbf \t\r\n")
	switch {
	case encoding == Multipart || encoding == JSON:
		l.addParsed(r.parsedBody())
	case bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")):
		l.addParsed(parseJSON(start))
	case bytes.IndexByte(r.Body, 0) >= 0:
		l.unreadable = true
	}
	if encoding != Multipart && encoding != JSON {
		l.addPairs(string(r.Body))
	}
	return l
}

func (l *looseFields) addPairs(text string) {
	add := func(pair string) {
		name, value, _ := strings.Cut(strings.ReplaceAll(pair, "+", " "), "=")
		l.add(unescapeLeniently(name), unescapeLeniently(value))
	}
	for pair := range strings.SplitSeq(text, "&") {
		if pair != "" && !l.full() {
			add(pair)
		}
		if strings.Contains(pair, ";") {
			for part := range strings.SplitSeq(pair, ";") {
				if part != "" && !l.full() {
					add(part)
				}
			}
		}
	}
}

func (l *looseFields) full() bool {
	l.count++
	l.unreadable = l.unreadable || l.count > 2*limits.Fields
	return l.count > 2*limits.Fields
}

func (l *looseFields) addParsed(n *node, refusal *Refusal) {
	if refusal != nil {
		l.unreadable = true
		return
	}
	l.addNode("", n)
}

func (l *looseFields) addNode(name string, n *node) {
	if n.scalar() {
		l.add(name, n.text)
	}
	for _, item := range n.items {
		l.addNode(name, item)
	}
	for _, key := range n.fields.names {
		l.add(name, key)
		for _, member := range n.fields.get(key) {
			l.addNode(key, member)
		}
	}
}

func (l *looseFields) add(name, value string) {
	base, keys := looseName(name)
	l.values[base] = append(append(l.values[base], keys...), looseValue(value))
	// PHP reads .method as _method.
	name = unescapeFully(name)
	if (base == "method" && strings.IndexAny(strings.TrimSpace(name), "_.") == 0) || base == "httpmethod" && name[0] == '_' || base == "xhttpmethodoverride" {
		l.methods = append(l.methods, looseValue(value))
	}
}

// looseName splits a[b][0] into a and its worded keys.
func looseName(name string) (base string, keys []string) {
	base, rest, _ := strings.Cut(unescapeFully(name), "[")
	if rest == "" {
		return letters(base), nil
	}
	for key := range strings.SplitSeq(rest, "[") {
		if key = letters(key); strings.ContainsFunc(key, unicode.IsLetter) && len(keys) < limits.JSONDepth {
			keys = append(keys, looseValue(key))
		}
	}
	return letters(base), keys
}

func looseValue(value string) string {
	value = strings.TrimSpace(unescapeFully(value))
	if len(value) <= limits.Digits && strings.IndexAny(value, "+-0123456789") == 0 {
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			return strconv.FormatFloat(number, 'g', -1, 64)
		}
	}
	if value = letters(value); value != "true" && value != "on" && value != "yes" {
		return value
	}
	return "1"
}

// letters keeps the first letters and digits, folded. Applications strip the rest from a command.
func letters(text string) string {
	if len(text) <= limits.LooseText && !strings.ContainsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		return text
	}
	var kept strings.Builder
	kept.Grow(min(len(text), limits.LooseText))
	for _, r := range text {
		if r == 0 || kept.Len() >= limits.LooseText {
			break
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			kept.WriteRune(foldRune(r))
		}
	}
	return kept.String()
}

// looseValues returns all that an application might read in a mark's field.
func (r *Reading) looseValues(field string) (values []string) {
	header, inHeader := strings.CutPrefix(field, headerMark)
	if !inHeader {
		return r.looseFields().values[field]
	}
	for name, lines := range r.Header {
		if plainHeaderName(name) != header {
			continue
		}
		for _, line := range lines {
			values = append(values, looseValue(line))
			for part := range strings.SplitSeq(line, ",") {
				values = append(values, looseValue(part))
			}
		}
	}
	return values
}

// marked reports whether the request has the mark's field at all, and whether with its value.
func (r *Reading) marked(m Mark) (present, carried bool) {
	values := r.looseValues(m.name)
	present = len(values) > 0
	return present, present && (len(m.values) == 0 || slices.ContainsFunc(values, m.names))
}

func (m Mark) names(value string) bool {
	return slices.Contains(m.values, value) || slices.Contains(m.values, withoutStrayZeros(value))
}

// withoutStrayZeros reads a word as a filter such as [^1-9a-z] does. Other values stay as they are.
func withoutStrayZeros(value string) string {
	if word := strings.ReplaceAll(value, "0", ""); word != "" && !strings.ContainsFunc(word, unicode.IsDigit) {
		return word
	}
	return value
}

// MayCarry reports whether an application could read every one of the marks in the request.
func (r *Reading) MayCarry(marks []Mark) bool {
	return r.headOnly || !slices.ContainsFunc(marks, func(m Mark) bool { _, carried := r.marked(m); return !carried })
}

// MayUse reports whether an application could take the request to have this method.
func (r *Reading) MayUse(method string) bool {
	is := func(other string) bool {
		other = strings.ToUpper(strings.TrimSpace(other))
		return other == method || (method == http.MethodGet && isRead(other))
	}
	if is(r.Method) || (r.headOnly && r.Method == http.MethodPost) {
		return true
	}
	for name, values := range r.overrides {
		if overridesMethod[plainHeaderName(name)] && slices.ContainsFunc(strings.Split(strings.Join(values, ","), ","), is) {
			return true
		}
	}
	return (r.RawQuery != "" || len(r.Body) > 0) && slices.ContainsFunc(r.looseFields().methods, is)
}
