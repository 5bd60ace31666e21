package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"

	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

type shape int

const (
	plain   shape = iota // text
	literal              // a JSON number, boolean or null
	file                 // whose value is its name
	object
	array
)

// A field is a part of a request or an answer. An array's items have the array's name.
type field struct {
	name, value string
	shape       shape
	inner       []field
}

// A body is a request's fields, and the site file's key for their encoding.
type body struct {
	key, mediaType string
	fields         []field
}

func bodyOf(x *browser.Exchange) body {
	mediaType, params, _ := mime.ParseMediaType(x.Header.Get("Content-Type")) // Without one, it is raw.
	if len(x.Body) == 0 {
		return body{}
	}
	if root, ok := parseJSON(x.Body); ok && root.shape >= object {
		return body{"json", mediaType, []field{root}}
	}
	switch mediaType {
	case "application/x-www-form-urlencoded":
		return body{"form", mediaType, pairs(string(x.Body))}
	case "multipart/form-data":
		return body{"multipart", mediaType, parts(multipart.NewReader(bytes.NewReader(x.Body), params["boundary"]))}
	}
	return body{"raw", cmp.Or(mediaType, "application/octet-stream"), []field{{name: "body", value: string(x.Body)}}}
}

// pairs keeps the fields' order, which url.ParseQuery loses.
func pairs(encoded string) (fields []field) {
	for pair := range strings.SplitSeq(encoded, "&") {
		one, _ := url.ParseQuery(pair) // What does not parse stays unlisted, and is refused.
		for name, values := range one {
			fields = append(fields, field{name: name, value: values[0]})
		}
	}
	return fields
}

func parts(reader *multipart.Reader) (fields []field) {
	for {
		part, err := reader.NextPart()
		if err != nil {
			return fields
		}
		f := field{name: part.FormName(), value: part.FileName(), shape: file}
		if f.value == "" {
			content, _ := io.ReadAll(part) // It is in memory.
			f.value, f.shape = string(content), plain
		}
		fields = append(fields, f)
	}
}

func parseJSON(data []byte) (field, bool) {
	if !json.Valid(data) {
		return field{}, false
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return nextJSON(decoder, "", 0)
}

// nextJSON reads one value of valid JSON, in its own order.
func nextJSON(decoder *json.Decoder, name string, depth int) (f field, ok bool) {
	token, err := decoder.Token()
	if err != nil || depth > limits.JSONDepth {
		return f, false
	}
	switch value := token.(type) {
	case string:
		return field{name: name, value: value}, true
	case nil:
		return field{name: name, value: "null", shape: literal}, true
	case json.Delim:
		f = field{name: name, shape: map[json.Delim]shape{'{': object, '[': array}[value]}
	default:
		return field{name: name, value: fmt.Sprint(value), shape: literal}, true
	}
	for decoder.More() {
		if f.shape == object {
			key, _ := decoder.Token() // An error comes again with the value.
			name = fmt.Sprint(key)
		}
		inner, ok := nextJSON(decoder, name, depth+1)
		if !ok {
			return f, false
		}
		f.inner = append(f.inner, inner)
	}
	_, err = decoder.Token()
	return f, err == nil
}

func leaves(fields []field) (all []field) {
	for _, f := range fields {
		if f.shape >= object {
			all = append(all, leaves(f.inner)...)
		} else {
			all = append(all, f)
		}
	}
	return all
}

// answerOf returns the values in a write's JSON answer.
func answerOf(x *browser.Exchange) []field {
	if root, ok := parseJSON(x.JSON); ok {
		return leaves([]field{root})
	}
	return nil
}
