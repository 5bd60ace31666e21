package match

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"halfspan/workflows/limits"
)

var (
	plainBoundary = regexp.MustCompile(`^[0-9A-Za-z'()+_./:?-]{1,70}$`)
	// A semicolon in a name is refused, and one in a file name may not look like a parameter,
	// because some parsers split at it without minding the quotes.
	disposition = regexp.MustCompile(`^form-data; ?name="([^"\\;\x00-\x1f]+)"(; ?filename="((?:[^"\\;\x00-\x1f]*)(?:;[^"\\=\x00-\x1f]*)?)")?$`)
)

// parseMultipart accepts only what browsers send. mime/multipart would repair line ends, skip a
// preamble and decode parts, each of which another parser does differently.
func parseMultipart(body []byte, boundary string) (*node, *Refusal) {
	if !plainBoundary.MatchString(boundary) {
		return nil, Refuse(Ambiguous, "The Content-Type header has no plain multipart boundary.")
	}
	delimiter := []byte("--" + boundary)
	rest, ok := bytes.CutPrefix(body, delimiter)
	n := &node{kind: object}
	for count := 0; ok; count++ {
		if string(rest) == "--\r\n" || string(rest) == "--" {
			return n, nil
		}
		if count == limits.Fields {
			return nil, tooManyFields()
		}
		var part []byte
		part, rest, ok = bytes.Cut(rest, delimiter)
		part, opens := bytes.CutPrefix(part, []byte("\r\n"))
		part, closes := bytes.CutSuffix(part, []byte("\r\n"))
		head, content, split := bytes.Cut(part, []byte("\r\n\r\n"))
		if !ok || !opens || !closes || !split || len(head) > limits.HeaderBytes {
			break
		}
		name, value, refusal := parsePart(string(head), content)
		if refusal != nil {
			return nil, refusal
		}
		n.fields.add(name, value)
	}
	return nil, Refuse(Ambiguous, "The multipart body is malformed, or has text outside its parts.")
}

func parsePart(head string, content []byte) (string, *node, *Refusal) {
	headers := map[string]string{}
	for line := range strings.SplitSeq(head, "\r\n") {
		name, value, _ := strings.Cut(line, ":")
		name = strings.ToLower(name)
		if _, repeated := headers[name]; repeated || (name != "content-disposition" && name != "content-type") || strings.ContainsAny(value, "\r\n") {
			return "", nil, Refuse(Ambiguous, "A multipart part may have one Content-Disposition, one Content-Type and no other header, such as a transfer encoding.")
		}
		headers[name] = strings.Trim(value, " ")
	}
	m := disposition.FindStringSubmatch(headers["content-disposition"])
	if m == nil || !utf8.ValidString(head) {
		return "", nil, Refuse(Ambiguous, "A multipart part has no plain Content-Disposition.")
	}
	name, isFile, fileName := m[1], m[2] != "", m[3]
	media, _, ok := parseMediaType(cmp.Or(headers["content-type"], "text/plain"))
	switch {
	case !ok || (!isFile && media != "text/plain"):
		return "", nil, Refuse(Ambiguous, "The part %s has a Content-Type other than UTF-8 text.", quoteName(name))
	case isFile && fileName == "" && len(content) > 0:
		return "", nil, Refuse(Ambiguous, "The part %s has content and an empty file name.", quoteName(name))
	case isFile && fileName != "":
		return name, &node{kind: upload, text: fileName, mediaType: media, content: content}, nil
	case !utf8.Valid(content):
		return "", nil, Refuse(Ambiguous, "The part %s is not UTF-8.", quoteName(name))
	}
	// A file input with no file chosen reads as an empty field.
	return name, &node{text: string(content)}, nil
}
