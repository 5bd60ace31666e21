package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"halfspan/workflows/limits"
)

// An order runs the calls of each session in the order in which they were sent. The library hands
// calls to a pool of workers, where a later one may overtake.
type order struct {
	endWaits func(session string)
	admitted chan struct{}

	mu    sync.Mutex
	last  map[string]chan struct{} // by session; closed when its calls so far have ended
	leave map[*mcp.CallToolRequest]func()
}

func newOrder(endWaits func(session string)) *order {
	return &order{endWaits: endWaits, admitted: make(chan struct{}, 1), last: map[string]chan struct{}{}, leave: map[*mcp.CallToolRequest]func(){}}
}

func (o *order) hooks() *server.Hooks {
	hooks := &server.Hooks{}
	hooks.AddBeforeCallTool(func(ctx context.Context, _ any, call *mcp.CallToolRequest) { o.enter(ctx, call) })
	hooks.AddAfterCallTool(func(_ context.Context, _ any, call *mcp.CallToolRequest, _ any) { o.exit(call) })
	hooks.AddOnError(func(_ context.Context, _ any, _ mcp.MCPMethod, message any, _ error) {
		if call, ok := message.(*mcp.CallToolRequest); ok {
			o.exit(call)
		}
	})
	return hooks
}

// enter returns when the call's turn has come, or its caller has left.
func (o *order) enter(ctx context.Context, call *mcp.CallToolRequest) {
	session := call.GetString("session", "")
	var earlier chan struct{}
	if session != "" {
		earlier = o.join(session, call)
	}
	select {
	case o.admitted <- struct{}{}:
	default:
	}
	if earlier == nil {
		return
	}
	if call.Params.Name == closeSession {
		o.endWaits(session)
	}
	select {
	case <-earlier:
	case <-ctx.Done():
	}
}

func (o *order) join(session string, call *mcp.CallToolRequest) (earlier chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	earlier, ended := o.last[session], make(chan struct{})
	o.last[session] = ended
	o.leave[call] = func() {
		if earlier != nil {
			<-earlier // A cancelled call must not let those behind it overtake.
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		if close(ended); o.last[session] == ended {
			delete(o.last, session)
		}
	}
	return earlier
}

func (o *order) exit(call *mcp.CallToolRequest) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if leave := o.leave[call]; leave != nil {
		delete(o.leave, call)
		go leave()
	}
}

// pace passes messages on one at a time, each once the call before it has its place in line.
// It answers one that is too long itself.
func (o *order) pace(in io.Reader, answers io.Writer) io.ReadCloser {
	paced, out := io.Pipe()
	go func() {
		for messages := bufio.NewReader(in); ; {
			message, whole, readErr := readMessage(messages)
			var err error
			if whole {
				err = o.pass(out, bytes.TrimSpace(message))
			} else {
				err = refuseLong(answers, message)
			}
			if err = cmp.Or(err, readErr); err != nil {
				out.CloseWithError(err)
				return
			}
		}
	}()
	return paced
}

func (o *order) pass(out io.Writer, message []byte) error {
	if len(message) == 0 {
		return nil
	}
	select {
	case <-o.admitted:
	default:
	}
	if _, err := fmt.Fprintf(out, "%s\n", message); err != nil {
		return err
	}
	if bytes.Contains(message, []byte(`"`+mcp.MethodToolsCall+`"`)) {
		select {
		case <-o.admitted:
		case <-time.After(limits.CallAdmission):
		}
	}
	return nil
}
