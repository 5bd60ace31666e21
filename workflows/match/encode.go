package match

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"mime/multipart"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

func writePairs(n *node) string {
	var pairs []string
	for _, name := range n.fields.names {
		for _, value := range n.fields.get(name) {
			pairs = append(pairs, url.QueryEscape(name)+"="+url.QueryEscape(value.text))
		}
	}
	return strings.Join(pairs, "&")
}

func writeParts(n *node) (body []byte, contentType string, err error) {
	var out bytes.Buffer
	parts := multipart.NewWriter(&out)
	// No value can hold a boundary that is the hash of them all.
	err = parts.SetBoundary(fmt.Sprintf("%.20x", sha256.Sum256([]byte(writePairs(n)))))
	for _, name := range n.fields.names {
		for _, value := range n.fields.get(name) {
			err = cmp.Or(err, parts.WriteField(name, value.text))
		}
	}
	err = cmp.Or(err, parts.Close())
	return out.Bytes(), parts.FormDataContentType(), err
}

func writeJSON(n *node) ([]byte, error) {
	buffer := &bytes.Buffer{}
	if n.encode(jsontext.NewEncoder(buffer)) != nil {
		return nil, errors.New("a fixed value in the site file is not written as JSON writes it")
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), nil
}

func (n *node) encode(to *jsontext.Encoder) error {
	switch n.kind {
	case Number, Bool:
		return to.WriteValue(jsontext.Value(n.text))
	case Null:
		return to.WriteToken(jsontext.Null)
	case array:
		err := to.WriteToken(jsontext.BeginArray)
		for _, item := range n.items {
			err = cmp.Or(err, item.encode(to))
		}
		return cmp.Or(err, to.WriteToken(jsontext.EndArray))
	case object:
		err := to.WriteToken(jsontext.BeginObject)
		for _, name := range n.fields.names {
			err = cmp.Or(err, to.WriteToken(jsontext.String(name)), n.fields.get(name)[0].encode(to))
		}
		return cmp.Or(err, to.WriteToken(jsontext.EndObject))
	default:
		return to.WriteToken(jsontext.String(n.text))
	}
}
