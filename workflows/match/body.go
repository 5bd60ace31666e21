package match

import (
	"mime"
	"net/http"
	"net/url"
	"slices"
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

	alone [1]*node // backs the list of a field that appears once
}

func (n *node) scalar() bool { return n.kind <= Null }

func (n *node) inJSON() bool { return n.kind != Plain && n.kind != upload }

// fields are named values in order of first appearance. A name may repeat, except in JSON.
type fields struct {
	names  []string
	values [][]*node      // for each name
	places map[string]int // in names, from 1, once they are too many to search
}

const searchedFields = 16

func (f *fields) place(name string) int {
	if f.places == nil {
		return slices.Index(f.names, name)
	}
	return f.places[name] - 1
}

func (f *fields) add(name string, n *node) {
	if i := f.place(name); i >= 0 {
		f.values[i] = append(f.values[i], n)
		return
	}
	if f.names == nil {
		f.names, f.values = make([]string, 0, 4), make([][]*node, 0, 4)
	}
	n.alone[0] = n
	f.names, f.values = append(f.names, name), append(f.values, n.alone[:])
	if len(f.names) > searchedFields {
		if f.places == nil {
			f.places = map[string]int{}
		}
		for i := len(f.places); i < len(f.names); i++ {
			f.places[f.names[i]] = i + 1
		}
	}
}

func (f *fields) get(name string) []*node {
	if i := f.place(name); i >= 0 {
		return f.values[i]
	}
	return nil
}

func tooManyFields() *Refusal {
	return Refuse(TooLarge, "The request has more than %d fields.", limits.Fields)
}

func (r *Reading) parsedQuery() (*node, *Refusal) {
	if !r.query.done() {
		r.query.node, r.query.refusal = parsePairs(r.RawQuery, "query")
	}
	return r.query.node, r.query.refusal
}

// parsedBody reads a form, multipart or JSON body as its Content-Type says.
func (r *Reading) parsedBody() (*node, *Refusal) {
	if !r.body.done() {
		switch encoding, refusal := r.encoding(); {
		case refusal != nil:
			r.body.refusal = refusal
		case encoding == Multipart:
			r.body.node, r.body.refusal = parseMultipart(r.Body, r.content.boundary)
		case encoding == JSON:
			r.body.node, r.body.refusal = parseJSON(r.Body)
		default:
			r.body.node, r.body.refusal = parsePairs(string(r.Body), "form")
		}
	}
	return r.body.node, r.body.refusal
}

// A contentType is what a request's headers say about how to read its body.
type contentType struct {
	encoding        Encoding
	media, boundary string
	refusal         *Refusal
}

func (r *Reading) encoding() (Encoding, *Refusal) {
	if r.content.encoding == Empty {
		r.content = readContentType(r.Header)
	}
	return r.content.encoding, r.content.refusal
}

// readContentType refuses all headers that leave doubt.
func readContentType(header http.Header) contentType {
	c, types := contentType{encoding: Raw}, header["Content-Type"]
	ok := true
	if len(types) > 0 {
		c.media, c.boundary, ok = parseMediaType(types[0])
	}
	switch {
	case len(header["Content-Encoding"]) > 0:
		c.refusal = Refuse(Ambiguous, "The body has a Content-Encoding; send it uncompressed.")
	case len(types) > 1:
		c.refusal = Refuse(Ambiguous, "The request has more than one Content-Type header.")
	case !ok:
		c.refusal = Refuse(Ambiguous, "The Content-Type header is malformed, or names a charset other than UTF-8 or an unknown parameter.")
	case c.media == "application/x-www-form-urlencoded":
		c.encoding = Form
	case c.media == "multipart/form-data":
		c.encoding = Multipart
	case strings.HasPrefix(c.media, "application/") && (c.media == "application/json" || strings.HasSuffix(c.media, "+json")):
		c.encoding = JSON
	case strings.HasPrefix(c.media, "multipart/"):
		c.refusal = Refuse(Ambiguous, "The only multipart Content-Type that is read is multipart/form-data.")
	}
	return c
}

// parseMediaType allows only UTF-8, and a boundary that every parser finds in the same place.
func parseMediaType(text string) (media, boundary string, ok bool) {
	if text == "application/json" || text == "application/x-www-form-urlencoded" || text == "text/plain" {
		return text, "", true
	}
	media, params, err := mime.ParseMediaType(text)
	if err != nil || strings.ContainsAny(text, `*\,`) || strings.Count(text, "=") != len(params) {
		return "", "", false
	}
	for name, value := range params {
		utf8Charset := name == "charset" && strings.EqualFold(value, "utf-8")
		if !utf8Charset && (name != "boundary" || media != "multipart/form-data") {
			return "", "", false
		}
	}
	return media, params["boundary"], true
}

// noPairs is shared, since nothing changes a node once it is parsed.
var noPairs = &node{kind: object}

func parsePairs(text, place string) (*node, *Refusal) {
	if text == "" {
		return noPairs, nil
	}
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
