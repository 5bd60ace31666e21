package browser

import (
	"context"
	"fmt"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"halfspan/workflows/limits"
)

// A conn carries commands and events over chromedp's pipe. Unlike chromedp's own sessions it
// enables no domain, and it handles each event before the reply that follows it, which is how
// Settle can know that an action started nothing.
type conn struct {
	pipe *chromedp.PipeConn

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan *cdproto.Message
}

// A session addresses one target, or with no id the browser.
type session struct {
	conn *conn
	id   target.SessionID
	life context.Context // ends with the target
}

// read delivers messages until the pipe closes. onEvent must not wait for a reply.
func (c *conn) read(onEvent func(*cdproto.Message)) {
	for {
		message := new(cdproto.Message)
		if c.pipe.Read(context.Background(), message) != nil {
			return
		}
		if message.ID == 0 {
			onEvent(message)
			continue
		}
		c.mu.Lock()
		reply := c.waiting[message.ID]
		c.mu.Unlock()
		if reply != nil {
			reply <- message
		}
	}
}

func (s session) send(method string, params any, reply chan *cdproto.Message) (int64, error) {
	encoded, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	if err != nil {
		return 0, err
	}
	c := s.conn
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	if reply != nil {
		c.waiting[id] = reply
	}
	c.mu.Unlock()
	if c.pipe.Write(s.life, &cdproto.Message{ID: id, SessionID: s.id, Method: cdproto.MethodType(method), Params: encoded}) != nil {
		return id, ErrCrashed
	}
	return id, nil
}

// post sends a command whose answer is of no use. If the browser has gone, the next call says so.
func post[P, R any](s session, command cdp.Command[P, R], params P) {
	_, _ = s.send(command.Method, params, nil)
}

// call sends a command and waits up to limits.BrowserCall for its result.
func call[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limits.BrowserCall, ErrUnresponsive)
	defer cancel()
	return await(ctx, s, command, params)
}

// await is call for a command that may take as long as ctx allows.
func await[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (result R, err error) {
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	reply := make(chan *cdproto.Message, 1)
	id, err := s.send(command.Method, params, reply)
	defer func() {
		s.conn.mu.Lock()
		delete(s.conn.waiting, id)
		s.conn.mu.Unlock()
	}()
	if err != nil {
		return result, err
	}
	select {
	case <-ctx.Done():
		return result, context.Cause(ctx)
	case <-s.life.Done():
		return result, context.Cause(s.life)
	case message := <-reply:
		if message.Error != nil {
			return result, fmt.Errorf("%s: %w", command.Method, message.Error)
		}
		err = decode(message.Result, &result)
		return result, err
	}
}

// do is call for a command with no result.
func do[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) error {
	_, err := call(ctx, s, command, params)
	return err
}

func decode(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, chromedp.DefaultUnmarshalOptions)
}

// on runs handle if the message is that event.
func on[E any](message *cdproto.Message, event cdp.Event[E], handle func(*E)) {
	if string(message.Method) != event.Method {
		return
	}
	if payload := new(E); decode(message.Params, payload) == nil {
		handle(payload)
	}
}
