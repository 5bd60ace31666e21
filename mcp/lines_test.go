package mcp

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/server"

	"halfspan/workflows/limits"
)

func TestLongMessageIsRefusedAndTheNextServed(t *testing.T) {
	t.Parallel()
	s := &Server{MCPServer: server.NewMCPServer("test", "0"), order: newOrder(nil)}
	filler := strings.Repeat("x", limits.ToolMessage)
	var parts []io.Reader
	for _, part := range []string{
		`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"id":9,"text":"`, filler, `","id":9}}` + "\n",
		`{"method":"tools/call","params":{"id":9,"text":"`, filler, `"},"jsonrpc":"2.0","id":2}` + "\r\n",
		`{"jsonrpc":"2.0","id":3,"method":"ping"}`,
	} {
		parts = append(parts, strings.NewReader(part))
	}
	var out strings.Builder
	err := s.ServeStdio(t.Context(), io.MultiReader(parts...), &out, io.Discard)
	for _, want := range []string{`"id":"a","error"`, `"id":2,"error"`, `"id":3,"result"`} {
		if err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("no %s in %s: %v", want, &out, err)
		}
	}
}

func FuzzRefusalIsJSON(f *testing.F) {
	f.Add(`{"id":1,"params":{}}`)
	f.Add(`{"params":{},"id":"a"}`)
	f.Fuzz(func(t *testing.T, ends string) {
		var out strings.Builder
		if err := refuseLong(&out, []byte(ends)); err != nil || !json.Valid([]byte(out.String())) {
			t.Errorf("%s: %v", &out, err)
		}
	})
}
