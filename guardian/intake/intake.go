// Package intake reads request bodies into memory, within limits that hold for the whole process.
package intake

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// inMemory counts bytes as they arrive, so that announcing a large body reserves nothing.
var inMemory atomic.Int64

// A Body is a request's body in memory, until it is released.
type Body struct {
	counted int64
}

// Read returns the whole body, or refuses it; a prefix is never returned. Either way r.Body can
// still be read from its start.
func (b *Body) Read(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	tooLarge := func() error {
		return protocol.Refuse(protocol.TooLarge, "This request's body may have %d bytes.", limit)
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(limits.ReadJudgedBody)) // A host server may not support deadlines.

	var data bytes.Buffer
	data.Grow(int(min(max(r.ContentLength, 0), limits.SmallBody)) + bytes.MinRead)
	original := r.Body
	_, err := data.ReadFrom(io.LimitReader(metered{original, b, &data}, limit+1))
	r.Body = rewound{io.MultiReader(bytes.NewReader(data.Bytes()), original), original}
	switch {
	case int64(data.Len()) > limit:
		return nil, tooLarge()
	case protocol.AsProblem(err) != nil:
		return nil, err
	case err != nil:
		return nil, protocol.Refuse(protocol.BadRequest, "The request's body was cut off or came too slowly.")
	}
	_ = control.SetReadDeadline(time.Time{})
	// What goes on is exactly what was judged: no trailer, and no second reading of the framing.
	r.Body, r.ContentLength, r.TransferEncoding, r.Trailer = io.NopCloser(bytes.NewReader(data.Bytes())), int64(data.Len()), nil, nil
	r.Header.Del("Expect")
	return data.Bytes(), nil
}

// Release gives the body's memory back to the process's allowance.
func (b *Body) Release() {
	if b.counted > 0 {
		inMemory.Add(-b.counted)
		b.counted = 0
	}
}

type metered struct {
	from io.Reader
	body *Body
	read *bytes.Buffer
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.from.Read(p)
	if m.read.Len()+n > limits.SmallBody {
		if m.body.counted += int64(n); inMemory.Add(int64(n)) > limits.BodiesInMemory {
			return n, protocol.Refuse(protocol.Unavailable, "Too many large requests are being judged at once.")
		}
	}
	return n, err
}

type rewound struct {
	io.Reader
	io.Closer
}
