package upstream

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"halfspan/workflows/limits"
)

// A pool keeps connections to the application. Nothing reads one while it is idle, so it is
// looked at when it is taken.
type pool struct {
	address string
	secure  *tls.Config // nil for plain HTTP

	mu       sync.Mutex
	idle     []*conn // the longest idle first
	sweeping bool
}

type conn struct {
	net.Conn
	pool      *pool
	socket    syscall.RawConn
	allowance io.LimitedReader
	in        *bufio.Reader
	out       *bufio.Writer
	idleSince time.Time // zero until it has been used
	// heard means that some of the last response arrived.
	heard bool
}

// take returns a connection that has been idle for less than the given time, or a new one.
func (p *pool) take(ctx context.Context, idleFor time.Duration) (*conn, error) {
	for {
		c := p.pop(idleFor)
		if c == nil {
			return p.dial(ctx)
		} else if c.quiet() {
			c.heard = false
			return c, nil
		}
		c.discard()
	}
}

func (p *pool) pop(idleFor time.Duration) (c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 && time.Since(p.idle[last].idleSince) < idleFor {
		c = p.idle[last]
		p.idle = slices.Delete(p.idle, last, last+1)
	}
	return c
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == limits.IdleUpstreams {
		c.discard()
		return
	}
	c.idleSince, p.idle = time.Now(), append(p.idle, c)
	if !p.sweeping {
		p.sweeping = true
		time.AfterFunc(limits.IdleUpstream, p.sweep)
	}
}

func (p *pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(c *conn) bool {
		old := time.Since(c.idleSince) >= limits.IdleUpstream
		if old {
			c.discard()
		}
		return old
	})
	if p.sweeping = len(p.idle) > 0; p.sweeping {
		time.AfterFunc(limits.IdleUpstream, p.sweep)
	}
}

func (p *pool) dial(ctx context.Context) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, limits.Dial)
	defer cancel()
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: plain, pool: p}
	c.socket, err = plain.(*net.TCPConn).SyscallConn()
	if err == nil && p.secure != nil {
		secured := tls.Client(plain, p.secure)
		c.Conn, err = secured, secured.HandshakeContext(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, plain.Close())
	}
	c.allowance.R = c.Conn
	c.in, c.out = bufio.NewReader(&c.allowance), bufio.NewWriter(struct{ io.Writer }{c.Conn})
	return c, nil
}

// quiet reports whether the application has neither closed the connection nor sent anything since
// its last response. Such bytes would be taken for the next client's answer.
func (c *conn) quiet() bool {
	if c.pool.secure != nil { // TLS has a buffer of its own.
		_ = c.SetReadDeadline(time.Unix(1, 0)) // It fails only if the read will.
		if _, err := c.in.Peek(1); !errors.Is(err, os.ErrDeadlineExceeded) || c.SetReadDeadline(time.Time{}) != nil {
			return false
		}
	}
	return c.in.Buffered() == 0 && nothingWaits(c.socket)
}

// discard closes the socket itself, since a TLS goodbye could block.
func (c *conn) discard() {
	plain := c.Conn
	if secured, ok := plain.(*tls.Conn); ok {
		plain = secured.NetConn()
	}
	_ = plain.Close() // Nothing more is wanted of it.
}
