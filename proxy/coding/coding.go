// Package coding reads and writes the content codings that browsers accept.
package coding

import (
	"io"
	"net/http"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"halfspan/workflows/limits"
)

// A Writer compresses, and can pass on what it has so far.
type Writer interface {
	io.WriteCloser
	Flush() error
}

// A Coding is one value of Content-Encoding. Its writers favour speed over size.
type Coding struct {
	NewReader func(io.Reader) (io.ReadCloser, error)
	NewWriter func(io.Writer) (Writer, error)
}

var identity = Coding{
	func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil },
	func(w io.Writer) (Writer, error) { return plain{w}, nil },
}

var codings = map[string]Coding{
	"":         identity,
	"identity": identity,
	"gzip": {
		func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		func(w io.Writer) (Writer, error) { return gzip.NewWriterLevel(w, gzip.BestSpeed) },
	},
	"deflate": {
		zlib.NewReader,
		func(w io.Writer) (Writer, error) { return zlib.NewWriterLevel(w, zlib.BestSpeed) },
	},
	"br": {
		func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(brotli.NewReader(r)), nil },
		func(w io.Writer) (Writer, error) { return brotli.NewWriterLevel(w, 1), nil },
	},
	"zstd": {
		func(r io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(limits.ZstdWindow))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		},
		func(w io.Writer) (Writer, error) {
			return zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17))
		},
	},
}

// Of returns the coding of a response with this header, if it is a single known one.
func Of(header http.Header) (Coding, bool) {
	c, ok := codings[strings.ToLower(strings.Join(header["Content-Encoding"], ","))]
	return c, ok
}

type plain struct{ io.Writer }

func (plain) Close() error { return nil }
func (plain) Flush() error { return nil }
