package apps

import (
	"encoding/json"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"halfspan/e2e/rig"
	"halfspan/mcp"
	"halfspan/supervisor"
)

// An Object holds a tool's arguments or a task's inputs.
type Object = map[string]any

// A Client is an agent with one session, which calls the MCP tools. Each want is a result's status,
// followed by its code if it has one, as in "refused invalid_input". Any other result ends the test.
type Client struct {
	site                 *Site
	mcp                  *client.Client
	session, observation string
}

// Open starts an MCP server and its browser, and opens the site, which signs in.
func (s *Site) Open() *Client {
	t := s.t
	t.Helper()
	v, err := supervisor.New(supervisor.Options{Sites: []string{s.Origin}, Secrets: supervisor.Secrets{s.Origin: s.secrets}})
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, v.Close()) })
	c := &Client{site: s}
	c.mcp, err = client.NewInProcessClient(mcp.NewServer(v, "test").MCPServer)
	rig.Must(t, err)
	rig.Must(t, c.mcp.Start(t.Context()))
	_, err = c.mcp.Initialize(t.Context(), mcpgo.InitializeRequest{})
	rig.Must(t, err)
	c.Call("ok", "open_site", Object{})
	return c
}

// Call calls a tool in the client's session. It fails the test if the result gives the password away.
func (c *Client) Call(want, tool string, arguments Object) supervisor.Result {
	t := c.site.t
	t.Helper()
	if tool != "open_site" {
		arguments["session"] = c.session
	}
	answer, err := c.mcp.CallTool(t.Context(), mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: tool, Arguments: arguments}})
	rig.Must(t, err)
	structured, err := json.Marshal(answer.StructuredContent)
	rig.Must(t, err)
	var r supervisor.Result
	rig.Must(t, json.Unmarshal(structured, &r))
	text := mcpgo.GetTextFromContent(answer.Content[0])
	t.Logf("%s:\n%.1500s", tool, text)
	if password := c.site.secrets["password"]; password != "" && strings.Contains(text+string(structured), password) {
		t.Errorf("%s told the agent the password", tool)
	}
	if got := strings.TrimSpace(string(r.Status) + " " + string(r.Code)); got != want {
		t.Fatalf("%s: got %q, want %q", tool, got, want)
	}
	if r.Session != "" {
		c.session = r.Session
	}
	if r.Observation != nil {
		c.observation = r.Observation.ID
	}
	return r
}

// Start calls start_task.
func (c *Client) Start(want, workflow string, inputs Object) supervisor.Result {
	c.site.t.Helper()
	return c.Call(want, "start_task", Object{"workflow": workflow, "goal": "Do as the user asked.", "inputs": inputs})
}

// Propose proposes steps on the latest observation.
func (c *Client) Propose(want string, steps []supervisor.ProposedStep) supervisor.Result {
	c.site.t.Helper()
	return c.Call(want, "propose", Object{"observation": c.observation, "explanation": "These are the task's steps.", "steps": steps})
}

// Approve has the owner sign a started task's approval with a software passkey.
func (c *Client) Approve(started supervisor.Result) {
	t := c.site.t
	t.Helper()
	rig.Must(t, c.site.Owner().Approve(t.Context(), started.Approval.URL))
	c.Call("approved", "await_decision", Object{})
}

// Do starts a task, has it approved if it needs that, and proposes all its steps.
func (c *Client) Do(want, workflow string, inputs Object) supervisor.Result {
	c.site.t.Helper()
	started := c.Start("ok", workflow, inputs)
	if started.Approval != nil {
		c.Approve(started)
	}
	return c.Propose(want, started.Steps)
}
