package upstream

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptrace"
	"net/textproto"

	"halfspan/workflows/limits"
)

var errSwitched = errors.New("the application switched protocols")

// exchange sends the request exactly once, on the caller's goroutine, and reads the response's head.
// The connection goes back to the pool when the body has been read to its end.
func (c *conn) exchange(r *http.Request) (*http.Response, error) {
	b := &body{conn: c, ctx: r.Context()}
	b.unwatch = context.AfterFunc(b.ctx, c.discard)
	// The application may answer a large request before it has read it all.
	small := r.ContentLength >= 0 && r.ContentLength <= limits.SmallBody
	if !small {
		go c.write(r) //nolint:errcheck // The read fails too, unless there is an answer.
	} else if err := c.write(r); err != nil {
		return nil, b.fail(err)
	}
	response, err := c.readHead(r)
	if err != nil {
		return nil, b.fail(err)
	}
	b.reusable = small && !r.Close && !response.Close
	if response.Body == http.NoBody {
		b.finish(b.reusable)
	} else {
		b.from, response.Body = response.Body, b
	}
	return response, nil
}

func (c *conn) write(r *http.Request) error {
	// Given a plain bufio.Writer, net/http sends the head in a packet of its own.
	if err := r.Write(struct{ *bufio.Writer }{c.out}); err != nil {
		return err
	}
	return c.out.Flush()
}

func (c *conn) readHead(r *http.Request) (*http.Response, error) {
	c.allowance.N = limits.ResponseHead
	defer func() { c.heard, c.allowance.N = c.allowance.N < limits.ResponseHead, math.MaxInt64 }()
	for {
		response, err := http.ReadResponse(c.in, r)
		switch {
		case err != nil || response.StatusCode >= http.StatusOK:
			return response, err
		case response.StatusCode == http.StatusSwitchingProtocols:
			return nil, errSwitched
		}
		if trace := httptrace.ContextClientTrace(r.Context()); trace != nil && trace.Got1xxResponse != nil {
			if err := trace.Got1xxResponse(response.StatusCode, textproto.MIMEHeader(response.Header)); err != nil {
				return nil, err
			}
		}
	}
}

// A body holds its connection until it ends or is closed.
type body struct {
	from     io.Reader
	conn     *conn
	ctx      context.Context //nolint:containedctx // It is the request's, which the body is part of.
	unwatch  func() bool
	reusable bool
	ended    error
}

func (b *body) Read(p []byte) (int, error) {
	if b.ended != nil {
		return 0, b.ended
	}
	n, err := b.from.Read(p)
	if err == io.EOF { //nolint:errorlint // Only io.EOF itself is a clean end.
		b.finish(b.reusable)
	} else if err != nil {
		err = b.fail(err)
	}
	b.ended = err
	return n, err
}

func (b *body) Close() error {
	b.finish(false)
	return nil
}

// finish does nothing the second time, or once the request's end has closed the connection.
func (b *body) finish(reuse bool) {
	if held := b.unwatch(); held && reuse {
		b.conn.pool.put(b.conn)
	} else if held {
		b.conn.discard()
	}
}

func (b *body) fail(err error) error {
	b.finish(false)
	if b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	return err
}
