// Package agent_test drives the MCP tools, and the mcp and run commands, against a real guardian.
package agent_test

import (
	"context"
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"halfspan/e2e/rig"
	"halfspan/mcp"
	"halfspan/supervisor"
)

func TestMain(m *testing.M) {
	// Many tests sit out a wait of the supervisor's, which takes no processor.
	_ = flag.Set("test.parallel", "4")
	rig.Main(m)
}

type object = map[string]any

// An agent is an MCP client that remembers its session, its steps and its latest observation.
type agent struct {
	t           testing.TB
	client      *client.Client
	session     string
	observation string
	steps       []supervisor.ProposedStep
	// text is all that the agent was told in words, and heard all that it was told.
	text, heard string
}

func newSupervisor(t testing.TB, origin string, secrets map[string]string) *supervisor.Supervisor {
	v, err := supervisor.New(supervisor.Options{Sites: []string{origin}, Secrets: supervisor.Secrets{origin: secrets}})
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, v.Close()) })
	return v
}

func newAgent(t testing.TB, origin string, secrets map[string]string) *agent {
	c, err := client.NewInProcessClient(mcp.NewServer(newSupervisor(t, origin, secrets), "test").MCPServer)
	rig.Must(t, err)
	rig.Must(t, c.Start(t.Context()))
	_, err = c.Initialize(t.Context(), mcpgo.InitializeRequest{})
	rig.Must(t, err)
	return &agent{t: t, client: c}
}

// another returns a second agent on the same server.
func (a *agent) another() *agent { return &agent{t: a.t, client: a.client} }

func (a *agent) send(ctx context.Context, tool string, arguments object) (*mcpgo.CallToolResult, error) {
	return a.client.CallTool(ctx, mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: tool, Arguments: arguments}})
}

// call fails the test unless the result has the wanted "status" or "status code".
func (a *agent) call(want, tool string, arguments object) supervisor.Result {
	a.t.Helper()
	if tool != "open_site" {
		arguments["session"] = a.session
	}
	answer, err := a.send(a.t.Context(), tool, arguments)
	rig.Must(a.t, err)
	var r supervisor.Result
	structured, _ := json.Marshal(answer.StructuredContent)
	rig.Must(a.t, json.Unmarshal(structured, &r))
	text := mcpgo.GetTextFromContent(answer.Content[0])
	a.t.Logf("%s:\n%.1500s", tool, text)
	a.text, a.heard = a.text+text, a.heard+text+string(structured)
	if got := strings.TrimSpace(string(r.Status) + " " + string(r.Code)); got != want || r.Next == "" {
		a.t.Fatalf("%s: got %q, want %q with a next step", tool, got, want)
	}
	if r.Session != "" {
		a.session = r.Session
	}
	if r.Observation != nil {
		a.observation = r.Observation.ID
	}
	if tool == "start_task" && r.Task != "" {
		a.steps = r.Steps
	}
	return r
}

func (a *agent) open() supervisor.Result {
	a.t.Helper()
	return a.call("ok", "open_site", object{})
}

func (a *agent) start(want, workflow string, inputs object) supervisor.Result {
	a.t.Helper()
	return a.call(want, "start_task", object{"workflow": workflow, "goal": "Do as the user asked.", "inputs": inputs})
}

func (a *agent) propose(want string, steps []supervisor.ProposedStep) supervisor.Result {
	a.t.Helper()
	return a.call(want, "propose", object{"observation": a.observation, "explanation": "These are the task's steps.", "steps": steps})
}

func (a *agent) neverHeard(secrets ...string) {
	a.t.Helper()
	for _, secret := range secrets {
		if strings.Contains(a.heard, secret) {
			a.t.Errorf("the agent was told %q", secret)
		}
	}
}
