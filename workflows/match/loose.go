package match

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// A Mark is a field whose value says what a request is, as do=revert does on a wiki.
type Mark struct {
	name   string
	values []string // any one of them; none stands for any value
	firm   bool     // a write without the field is something else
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
	const enough = 256
	if len(text) <= enough && !strings.ContainsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		return text
	}
	var kept strings.Builder
	kept.Grow(min(len(text), enough))
	for _, r := range text {
		if r == 0 || kept.Len() >= enough {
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

// Commands returns the consts in the body of a write to a script that choose what the script does.
// Scripts often read them from the query of a GET as well.
func (p *Pattern) Commands() []Mark {
	if !slices.ContainsFunc(p.Path.Segments(), func(s page.Segment) bool { return isScript(looseSegment(s.Prefix)) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.marks[:p.bodyMarks]), func(m Mark) bool {
		inQuery := slices.ContainsFunc(p.Query, func(f Field) bool { return f.Kind == Const && NewMark(f.Name).name == m.name })
		return !m.telling && !m.firm && !inQuery
	})
}

// Asks returns the pattern's marks if it is a read.
func (p *Pattern) Asks() []Mark {
	if !isRead(p.Method) {
		return nil
	}
	return p.marks
}

// MarkedRead reports whether the pattern is a read that its const fields tell from other reads.
func (p *Pattern) MarkedRead() bool { return isRead(p.Method) && len(p.marks) > 0 }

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

// Resembles reports whether an application could take a request for this pattern, given that an
// Index found the pattern by the request's path.
func (p *Pattern) Resembles(r *Reading) bool {
	if !p.resemblesMethod(r) {
		return false
	}
	if len(p.marks) == 0 || r.headOnly || r.looseFields().unreadable {
		return true
	}
	// Any other const may be one that the application ignores, such as a button's label, or has a
	// default for. Changing it must not be enough to pass for something else.
	carriesOne := false
	for _, mark := range p.marks {
		present, carried := r.marked(mark)
		if need, needed := p.need(mark); needed && !carried && (present || !need.orAbsent) {
			return false
		}
		carriesOne = carriesOne || carried
	}
	hasInput := func(name string) bool { return len(r.looseFields().values[name]) > 0 }
	return carriesOne || (!isRead(p.Method) && slices.ContainsFunc(p.inputNames, hasInput))
}

func (p *Pattern) resemblesMethod(r *Reading) bool {
	// What acts on a GET seldom looks at the method, and many handlers take POST, PUT and PATCH alike.
	submits := func(method string) bool { return !isRead(method) && method != http.MethodDelete }
	return isRead(p.meant) || (submits(p.meant) && submits(r.Method)) || r.MayUse(p.meant)
}

// Shadows reports whether a request that has other's form could still be read as p: it has all of
// p's marks, and p says more about it than other does.
func (p *Pattern) Shadows(other *Pattern, r *Reading) bool {
	if p == other || (!isRead(p.meant) && !r.MayUse(p.meant)) || !r.MayCarry(p.marks) {
		return false
	}
	return p.Path.Compare(other.Path) > 0 || slices.ContainsFunc(p.marks, func(m Mark) bool {
		return !slices.ContainsFunc(other.marks, m.Equal)
	})
}

// Closeness ranks the patterns that refused a request, to find the one that it was meant to be.
// It is at least 1.
func (p *Pattern) Closeness(r *Reading) int {
	closeness := 1
	for _, part := range r.parts() {
		for _, name := range part.fields.names {
			if p.HasField(name) {
				closeness++
			}
		}
	}
	if r.MayCarry(p.marks) {
		closeness += 2 * limits.Fields * (1 + len(p.marks))
	}
	if _, ok := p.Path.Match(r.RawPath); ok && p.Method == r.Method {
		closeness += limits.Fields * limits.Fields
	}
	return closeness
}
