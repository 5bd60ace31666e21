//go:build bench && linux

package browser_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"halfspan/e2e/rig"
)

// callTimeout ends a run whose server has hung.
const callTimeout = time.Minute

type arguments = map[string]any

// A cost is what an agent has spent: time waiting for tools, and what its model would have to read.
type cost struct {
	waited                      time.Duration
	calls, fileReads, textBytes int
}

// An agent is the scripted MCP client that every contestant gets.
type agent struct {
	cost
	t      *testing.T
	client *client.Client
	// dir is the server's working directory.
	dir     string
	started time.Time
}

func connect(t *testing.T, server *exec.Cmd) *agent {
	t.Helper()
	started := time.Now()
	prepared := func(context.Context, string, []string, []string) (*exec.Cmd, error) { return server, nil }
	c, err := client.NewStdioMCPClientWithOptions(server.Path, nil, nil, transport.WithCommandFunc(prepared))
	rig.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), callTimeout)
	defer cancel()
	_, err = c.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "bench", Version: "1"}}})
	rig.Must(t, err)
	return &agent{t: t, client: c, dir: server.Dir, started: started}
}

// spend returns what work cost.
func (a *agent) spend(work func()) cost {
	a.cost = cost{}
	work()
	return a.cost
}

// call returns a tool's text and its structured result. Only the text counts as read.
func (a *agent) call(tool string, with arguments) (text string, structured any) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), callTimeout)
	defer cancel()
	called := time.Now()
	result, err := a.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: with}})
	a.waited += time.Since(called)
	rig.Must(a.t, err)
	var parts []string
	for _, part := range result.Content {
		parts = append(parts, mcp.GetTextFromContent(part))
	}
	text = strings.Join(parts, "\n")
	if result.IsError {
		a.t.Fatalf("%s failed: %s", tool, text)
	}
	a.calls++
	a.textBytes += len(text)
	return text, result.StructuredContent
}

// read opens a file that a tool returned in place of text.
func (a *agent) read(path string) string {
	a.t.Helper()
	content, err := os.ReadFile(path)
	rig.Must(a.t, err)
	a.fileReads++
	a.textBytes += len(content)
	return string(content)
}

// toolListBytes is the size of every page of tools/list, as the server sent it.
func (a *agent) toolListBytes() (size int) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), callTimeout)
	defer cancel()
	for params := (arguments{}); ; {
		response, err := a.client.GetTransport().SendRequest(ctx, transport.JSONRPCRequest{
			JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(rand.Text()), Method: string(mcp.MethodToolsList), Params: params,
		})
		rig.Must(a.t, err)
		var page struct{ NextCursor string }
		rig.Must(a.t, json.Unmarshal(response.Result, &page))
		if size += len(response.Result); page.NextCursor == "" {
			return size
		}
		params["cursor"] = page.NextCursor
	}
}
