package match

import (
	"mime"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"halfspan/workflows/limits"
)

// Encoding is how a body holds its fields.
type Encoding string

// The encodings.
const (
	Empty     Encoding = ""
	Form      Encoding = "form"
	Multipart Encoding = "multipart"
	JSON      Encoding = "json"
	Raw       Encoding = "raw"
)

// Kind is how a value is written.
type Kind int

// Plain is the text of a form, a path or a header. The others are JSON's.
const (
	Plain Kind = iota
	Quoted
	Number
	Bool
	Null
	object
	array
	upload
)

// A node is a value in a request.
type node struct {
	kind   Kind
	text   string // of a scalar; an upload's file name
	fields fields
	items  []*node
	size   int // of the JSON text of an object or an array

	mediaType string // of an upload
	content   []byte
}

func (n *node) scalar() bool { return n.kind <= Null }

func (n *node) inJSON() bool { return n.kind != Plain && n.kind != upload }

// fields are named values in order of first appearance. A name may repeat, except in JSON.
type fields struct {
	names  []string
	byName map[string][]*node
}

func (f *fields) add(name string, n *node) {
	if f.byName == nil {
		f.byName = map[string][]*node{}
	}
	if f.byName[name] == nil {
		f.names = append(f.names, name)
	}
	f.byName[name] = append(f.byName[name], n)
}

func (f *fields) get(name string) []*node { return f.byName[name] }

func tooManyFields() *Refusal {
	return Refuse(TooLarge, "The request has more than %d fields.", limits.Fields)
}

func (r *Reading) parsedQuery() (*node, *Refusal) {
	if r.query == nil {
		r.query = &parsed{}
		r.query.node, r.query.refusal = parsePairs(r.RawQuery, "query")
	}
	return r.query.node, r.query.refusal
}

// parsedBody reads a form, multipart or JSON body as its Content-Type says.
func (r *Reading) parsedBody() (*node, *Refusal) {
	if r.body == nil {
		r.body = &parsed{}
		switch encoding, params, refusal := r.encoding(); {
		case refusal != nil:
			r.body.refusal = refusal
		case encoding == Multipart:
			r.body.node, r.body.refusal = parseMultipart(r.Body, params["boundary"])
		case encoding == JSON:
			r.body.node, r.body.refusal = parseJSON(r.Body)
		default:
			r.body.node, r.body.refusal = parsePairs(string(r.Body), "form")
		}
	}
	return r.body.node, r.body.refusal
}

// encoding reads the headers that say how to read the body, and refuses all that leave doubt.
func (r *Reading) encoding() (Encoding, map[string]string, *Refusal) {
	types := r.Header["Content-Type"]
	switch {
	case len(r.Header["Content-Encoding"]) > 0:
		return Raw, nil, Refuse(Ambiguous, "The body has a Content-Encoding; send it uncompressed.")
	case len(types) > 1:
		return Raw, nil, Refuse(Ambiguous, "The request has more than one Content-Type header.")
	case len(types) == 0:
		return Raw, nil, nil
	}
	media, params, ok := parseMediaType(types[0])
	switch {
	case !ok:
		return Raw, nil, Refuse(Ambiguous, "The Content-Type header is malformed, or names a charset other than UTF-8 or an unknown parameter.")
	case media == "application/x-www-form-urlencoded":
		return Form, params, nil
	case media == "multipart/form-data":
		return Multipart, params, nil
	case media == "application/json" || (strings.HasPrefix(media, "application/") && strings.HasSuffix(media, "+json")):
		return JSON, params, nil
	case strings.HasPrefix(media, "multipart/"):
		return Raw, nil, Refuse(Ambiguous, "The only multipart Content-Type that is read is multipart/form-data.")
	}
	return Raw, params, nil
}

// parseMediaType allows only UTF-8, and a boundary that every parser finds in the same place.
func parseMediaType(text string) (media string, params map[string]string, ok bool) {
	media, params, err := mime.ParseMediaType(text)
	if err != nil || strings.ContainsAny(text, `*\,`) || strings.Count(text, "=") != len(params) {
		return "", nil, false
	}
	for name, value := range params {
		utf8Charset := name == "charset" && strings.EqualFold(value, "utf-8")
		if !utf8Charset && (name != "boundary" || media != "multipart/form-data") {
			return "", nil, false
		}
	}
	return media, params, true
}

func (r *Reading) mediaType() string {
	media, _, _ := parseMediaType(r.Header.Get("Content-Type"))
	return media
}

func parsePairs(text, place string) (*node, *Refusal) {
	if strings.Count(text, "&") >= limits.Fields {
		return nil, tooManyFields()
	}
	n := &node{kind: object}
	for pair := range strings.SplitSeq(text, "&") {
		if pair == "" {
			continue
		}
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		// Some servers split at a semicolon, and some stop at a line end or a #.
		if nameErr != nil || valueErr != nil || name == "" || strings.ContainsAny(pair, ";#") || strings.ContainsFunc(pair, unicode.IsControl) {
			return nil, Refuse(Ambiguous, "The %s has a pair that is not plainly name=value.", place)
		}
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return nil, Refuse(Ambiguous, "The %s is not UTF-8.", place)
		}
		n.fields.add(name, &node{text: value})
	}
	return n, nil
}
