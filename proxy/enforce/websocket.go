package enforce

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"time"

	"halfspan/workflows/limits"
)

// A socketWatch closes an agent's WebSocket once its session is terminated or its site stopped,
// since nothing that passes through one is checked.
type socketWatch struct {
	http.ResponseWriter
	terminated func() bool
}

func (w socketWatch) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	open, closed := context.WithCancel(context.Background())
	go func() {
		for !w.terminated() {
			select {
			case <-open.Done():
				return
			case <-time.After(limits.Poll):
			}
		}
		conn.Close()
	}()
	return watchedConn{conn, closed}, buffered, nil
}

func (w socketWatch) Unwrap() http.ResponseWriter { return w.ResponseWriter }

type watchedConn struct {
	net.Conn
	closed func()
}

func (c watchedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}
