package proxy

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"halfspan/guardian/protocol"
	"halfspan/proxy/coding"
	"halfspan/workflows/limits"
)

const linkElements = `<link rel="service-desc" type="application/json" href="` + protocol.ManifestPath + `">` +
	`<link rel="service-doc" type="text/markdown" href="` + protocol.GuidePath + `">`

var linkHeaders = []string{
	`<` + protocol.ManifestPath + `>; rel="service-desc"; type="application/json"`,
	`<` + protocol.GuidePath + `>; rel="service-doc"; type="text/markdown"`,
}

// insertLinks copies a page, with the link elements directly after its <head> tag. A page with no
// place for them is copied byte for byte, still in its coding. flush follows each piece.
func insertLinks(to io.Writer, from io.Reader, c coding.Coding, flush func() error) error {
	coded := &rewinder{from: from}
	page, err := c.NewReader(coded)
	if err != nil {
		return copyFlushing(to, coded.rewind(), flush)
	}
	defer page.Close()

	var start bytes.Buffer
	at, found := afterHead(io.TeeReader(io.LimitReader(page, limits.HeadSearch), &start))
	if !found {
		return copyFlushing(to, coded.rewind(), flush)
	}
	coded.forget()
	out, err := c.NewWriter(to)
	if err != nil {
		return err
	}
	linked := bytes.Join([][]byte{start.Bytes()[:at], start.Bytes()[at:]}, []byte(linkElements))
	err = copyFlushing(out, io.MultiReader(bytes.NewReader(linked), page), func() error { return errors.Join(out.Flush(), flush()) })
	if err != nil {
		return err // Closing would make a cut-off page look whole.
	}
	return out.Close()
}

// afterHead finds the end of an explicit <head> tag that comes before any script.
func afterHead(page io.Reader) (offset int, found bool) {
	tokens := html.NewTokenizer(page)
	for {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			return 0, false
		}
		offset += len(tokens.Raw())
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		name, _ := tokens.TagName()
		if tag := atom.Lookup(name); tag == atom.Head || tag == atom.Script || tag == atom.Body {
			return offset, tag == atom.Head
		}
	}
}

func copyFlushing(to io.Writer, from io.Reader, flush func() error) error {
	buffer := buffers.Get()
	defer buffers.Put(buffer)
	_, err := io.CopyBuffer(flushing{to, flush}, struct{ io.Reader }{from}, buffer)
	return err
}

type flushing struct {
	to    io.Writer
	flush func() error
}

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.to.Write(p)
	if err != nil {
		return n, err
	}
	return n, f.flush()
}

// A rewinder keeps what has been read, until it is told that nobody will want it again.
type rewinder struct {
	from      io.Reader
	kept      []byte
	forgotten bool
}

func (r *rewinder) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if !r.forgotten {
		r.kept = append(r.kept, p[:n]...)
	}
	return n, err
}

func (r *rewinder) rewind() io.Reader { return io.MultiReader(bytes.NewReader(r.kept), r.from) }
func (r *rewinder) forget()           { r.kept, r.forgotten = nil, true }
