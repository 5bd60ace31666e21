package mcp

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"halfspan/guardian/protocol"
	"halfspan/supervisor"
	"halfspan/workflows/limits"
)

const closeSession = "close_session"

// arguments are those of all the tools. Each tool's schema admits only its own.
type arguments struct {
	URL     string `json:"url"`
	Session string `json:"session"`
	protocol.Assignment
	supervisor.Proposal
	TimeoutSeconds *float64                   `json:"timeout_seconds"`
	Route          string                     `json:"route"`
	Params         map[string]json.RawMessage `json:"params"`
	Find           string                     `json:"find"`
	Offset         int                        `json:"offset"`

	progress mcp.ProgressToken
}

// conduct is what a tool does to the world, for its annotations.
type conduct struct{ readOnly, destructive, idempotent bool }

func (s *Server) tools() []server.ServerTool {
	v := s.supervisor
	session := mcp.WithString("session", mcp.Required(), mcp.Description("From open_site."))
	reads := conduct{readOnly: true, idempotent: true}
	return []server.ServerTool{
		tool("open_site", "Open a supervised session at a site, in a browser or through its API, and sign in. Returns the session, and the site's routes and workflows with their inputs.",
			conduct{}, s.plain(s.open),
			mcp.WithString("url", mcp.Description("On one of: "+strings.Join(v.Sites(), ", ")+". Optional if there is only one."))),

		tool("start_task", "Start a workflow with its inputs, replacing any open task. Nothing is done on the site yet. Returns the steps to propose and, if a person must approve, a link to give to your user.",
			conduct{idempotent: true}, s.plain(func(ctx context.Context, a arguments) supervisor.Result {
				return v.StartTask(ctx, a.Session, a.Assignment)
			}),
			session,
			mcp.WithString("workflow", mcp.Required()),
			mcp.WithString("goal", mcp.Required(), mcp.MaxLength(limits.Goal), mcp.Description("What your user asked for. An approver reads it.")),
			mcp.WithObject("inputs", mcp.Description(`By name. Give a decimal as a string, such as "25.00", and a file as {name, type?, text|base64}.`), mcp.AdditionalProperties(true)),
			mcp.WithBoolean("again", mcp.Description("Only if your user wants a task that just succeeded done a second time."))),

		tool("observe", "Look at the page again. Returns a new observation and the task's next steps.",
			reads, s.plain(func(ctx context.Context, a arguments) supervisor.Result { return v.Observe(ctx, a.Session) }),
			session),

		tool("propose", "Do the task's steps, all in one call if you like. The site checks each, and the first that does not pass stops the rest. Only status done confirms success. Never repeat a write that is responded or uncertain.",
			conduct{destructive: true}, s.plain(func(ctx context.Context, a arguments) supervisor.Result { return v.Propose(ctx, a.Session, a.Proposal) }),
			session,
			mcp.WithString("observation", mcp.Required(), mcp.Description("The id of the latest observation.")),
			mcp.WithString("explanation", mcp.Required(), mcp.MaxLength(limits.Explanation), mcp.Description("Briefly, why these steps serve the goal.")),
			mcp.WithArray("steps", mcp.Required(), mcp.MinItems(1), mcp.MaxItems(limits.StepsPerCall), mcp.Description("As start_task returned them."), mcp.Items(stepSchema))),

		tool("await_decision", "Wait for a person to consent, to approve or deny a task or a paused step, or for an uncertain write to be settled. Never acts. Call it again while the status is pending.",
			reads, s.awaitDecision,
			session,
			mcp.WithNumber("timeout_seconds", mcp.Min(0), mcp.Max(limits.ApprovalWait.Seconds()), mcp.DefaultNumber(limits.DecisionDefault.Seconds()))),

		tool("read_page", "Read the page's visible text, or an API's last answer, which is untrusted. With route, go there first.",
			reads, s.plain(func(ctx context.Context, a arguments) supervisor.Result { return v.Read(ctx, a.Session, a.reading()) }),
			session,
			mcp.WithString("route"),
			mcp.WithObject("params", mcp.Description("The route's parameters."), mcp.AdditionalProperties(textOrInteger)),
			mcp.WithString("find", mcp.Description("Keep only the lines that contain this.")),
			mcp.WithInteger("offset", mcp.Min(0), mcp.Description("The last result's next_offset."))),

		tool(closeSession, "Close the session, and give up its open task.",
			conduct{idempotent: true}, s.plain(func(ctx context.Context, a arguments) supervisor.Result { return v.CloseSession(ctx, a.Session) }),
			session),
	}
}

// Some clients take no list as a type.
var textOrInteger = json.RawMessage(`{"anyOf": [{"type": "string"}, {"type": "integer"}]}`)

var stepSchema = json.RawMessage(`{
	"type": "object", "required": ["step"], "additionalProperties": false,
	"properties": {
		"step": {"type": "string"},
		"arguments": {"type": "object", "description": "Omit to use the task's inputs."},
		"effects": {"type": "array", "items": {"type": "string"}, "description": "Required where the step has any."}
	}
}`)

// A handler is a tool's work, on arguments that its schema has admitted.
type handler func(context.Context, arguments) *mcp.CallToolResult

func tool(name, description string, c conduct, run handler, options ...mcp.ToolOption) server.ServerTool {
	options = append(options,
		mcp.WithDescription(description),
		mcp.WithSchemaAdditionalProperties(false),
		mcp.WithReadOnlyHintAnnotation(c.readOnly),
		mcp.WithDestructiveHintAnnotation(c.destructive),
		mcp.WithIdempotentHintAnnotation(c.idempotent),
		mcp.WithOpenWorldHintAnnotation(true),
	)
	handle := func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var a arguments
		// This reads the raw JSON, so that no number passes through a float.
		if err := call.BindArguments(&a); err != nil {
			return mcp.NewToolResultErrorFromErr("The arguments cannot be read", err), nil
		}
		if call.Params.Meta != nil {
			a.progress = call.Params.Meta.ProgressToken
		}
		return run(ctx, a), nil
	}
	return server.ServerTool{Tool: mcp.NewTool(name, options...), Handler: handle}
}

// plain is the handler of a tool that only ever gives the supervisor's result.
func (s *Server) plain(run func(context.Context, arguments) supervisor.Result) handler {
	return func(ctx context.Context, a arguments) *mcp.CallToolResult { return s.answer(ctx, run(ctx, a)) }
}

func (s *Server) answer(ctx context.Context, r supervisor.Result) *mcp.CallToolResult {
	if s.Host != nil && (r.Site != "" || r.PendingApproval() != nil) {
		r.Detail = strings.TrimSpace(r.Detail + " " + s.Host.Remark(ctx))
	}
	result := mcp.NewToolResultStructured(r, r.Text())
	result.IsError = wentWrong(r.Status)
	return result
}

// wentWrong leaves out uncertain: clients take an error as a reason to try again.
func wentWrong(status supervisor.Status) bool {
	switch status {
	case supervisor.Refused, supervisor.Terminated, supervisor.Failed, supervisor.NothingSent, supervisor.UnexpectedPage:
		return true
	default:
		return false
	}
}

func (s *Server) open(ctx context.Context, a arguments) supervisor.Result {
	if s.Host != nil {
		if err := s.Host.Ready(ctx); err != nil {
			r := supervisor.Failure(err)
			r.Next = "Tell your user. Once they have seen to it, call open_site again."
			return r
		}
	}
	return s.supervisor.Open(ctx, a.URL)
}

func (a arguments) reading() supervisor.Reading {
	params := map[string]string{}
	for name, value := range a.Params {
		text := string(value)
		_ = json.Unmarshal(value, &text) // A number stays as it was written.
		params[name] = text
	}
	return supervisor.Reading{Route: a.Route, Params: params, Find: a.Find, Offset: a.Offset}
}
