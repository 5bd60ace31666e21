package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// Calls that are sent without waiting for answers still run in order, and a close does not wait
// behind a wait.
func TestCallsOfOneSessionRunInOrder(t *testing.T) {
	t.Parallel()
	const calls = 60
	var (
		mu  sync.Mutex
		ran []int
	)
	waits, endWaits := context.WithCancel(t.Context())
	o := newOrder(func(string) { endWaits() })
	s := &Server{MCPServer: server.NewMCPServer("test", "0", server.WithHooks(o.hooks())), order: o}
	in, client := io.Pipe()
	record := func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if call.Params.Name == "wait" {
			<-waits.Done()
		}
		mu.Lock()
		defer mu.Unlock()
		ran = append(ran, call.GetInt("n", -1))
		if call.Params.Name == closeSession {
			_ = client.Close()
		}
		return mcp.NewToolResultText("ok"), nil
	}
	for _, name := range []string{"wait", "step", closeSession} {
		s.AddTool(mcp.NewTool(name), record)
	}

	var messages strings.Builder
	var want []int
	for n, name := range slices.Concat([]string{"wait", "no_such_tool"}, slices.Repeat([]string{"step"}, calls), []string{closeSession}) {
		fmt.Fprintf(&messages, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{"session":"s","n":%d}}}`+"\r\n", n, name, n)
		if name != "no_such_tool" {
			want = append(want, n)
		}
	}
	go func() { _, _ = io.WriteString(client, messages.String()) }()
	var logs bytes.Buffer
	if err := s.ServeStdio(t.Context(), in, io.Discard, &logs); err != nil || !slices.Equal(ran, want) {
		t.Fatalf("ran %v: %v %s", ran, err, &logs)
	}
}
