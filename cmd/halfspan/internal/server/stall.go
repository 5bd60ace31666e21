package server

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
)

// A stallListener's connections fail a write of which the client takes nothing for a whole stall.
// That covers WebSockets too, and leaves a quiet connection alone.
type stallListener struct {
	net.Listener
	stall time.Duration
}

func (l stallListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &stallConn{Conn: conn, stall: l.stall}, nil
}

type stallConn struct {
	net.Conn
	stall time.Duration
	// overruled means that a caller's own write deadline is in force.
	overruled atomic.Bool
}

func (c *stallConn) Write(p []byte) (written int, err error) {
	for {
		if !c.overruled.Load() {
			_ = c.Conn.SetWriteDeadline(time.Now().Add(c.stall)) // It fails only if the write will.
		}
		n, err := c.Conn.Write(p[written:])
		written += n
		if n == 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
	}
}

func (c *stallConn) SetWriteDeadline(t time.Time) error {
	c.overruled.Store(!t.IsZero())
	return c.Conn.SetWriteDeadline(t)
}

func (c *stallConn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// CloseWrite lets net/http deliver an early answer before it hangs up on an unread body.
func (c *stallConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}
