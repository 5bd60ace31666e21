package demo_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/supervisor"
)

type elicitation struct{ Mode, URL, ElicitationID string }

// elicitedSDK prints the link that it is asked to open, and fails unless that leads to an approval.
const elicitedSDK = `
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
const client = new Client({ name: "test", version: "0" }, { capabilities: { elicitation: { url: {} } } });
client.setRequestHandler(ElicitRequestSchema, ({ params }) => (console.log(params.url), { action: "accept" }));
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[1]), { requestInit: { headers: { Authorization: "Bearer token" } } }));
const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
const { session } = await call("open_site", {});
await call("start_task", { session, workflow: "transfer", goal: "Save", inputs: { from: "checking", to: "savings", amount: 6 } });
assert.equal((await call("await_decision", { session })).status, "approved");
await client.close();`

func firstLine(t *testing.T, cmd *exec.Cmd, pipe func() (io.ReadCloser, error)) string {
	t.Helper()
	out, err := pipe()
	rig.Must(t, errors.Join(err, cmd.Start()))
	line, err := bufio.NewReader(out).ReadString('\n')
	rig.Must(t, err)
	return strings.TrimSpace(line)
}

func TestTheApprovalLinkIsOfferedByElicitation(t *testing.T) {
	t.Parallel()
	demo, owner := rig.ServeDemo(t, nil), softkey.New()
	rig.Must(t, owner.Enrol(t.Context(), demo.Invite))
	opensLinks, accept := fields{"elicitation": fields{"url": fields{}}}, fields{"action": "accept"}
	connect := func(t *testing.T) *agent { return launch(t, exec.Command(demo.MCP.Command, demo.MCP.Args...)) }
	ask := func(c *agent, amount string) (session, link string) {
		session = c.call("open_site", fields{}, supervisor.OK).Session
		return session, c.call("start_task", transferOf(session, amount), supervisor.OK).Approval.URL
	}
	stillPending := func(c *agent, session, link string) {
		if r := c.call("await_decision", fields{"session": session, "timeout_seconds": 0.05}, supervisor.Pending); r.Approval.URL != link {
			c.t.Errorf("the result lacks the link: %s", r.Text())
		}
	}

	t.Run("as a request to the client", func(t *testing.T) {
		c := connect(t).initialize(opensLinks)
		offered := func(session, link string) (message, elicitation) {
			c.ask("tools/call", fields{"name": "await_decision", "arguments": fields{"session": session}})
			request, params := c.receive(), elicitation{}
			if json.Unmarshal(request.Params, &params) != nil || request.Method != "elicitation/create" || params.Mode != "url" || params.URL != link {
				t.Fatalf("got %s %s%s", request.Method, request.Params, request.Result)
			}
			return request, params
		}
		// The completion and the result come in either order.
		decided := func(id string, want supervisor.Status) {
			notice, result, params := c.receive(), c.receive(), elicitation{}
			if notice.Method == "" {
				notice, result = result, notice
			}
			if c.result(result, want); json.Unmarshal(notice.Params, &params) != nil || notice.Method != "notifications/elicitation/complete" || params.ElicitationID != id {
				t.Fatalf("got %s %s", notice.Method, notice.Params)
			}
		}
		session, link := ask(c, "1.00")
		request, params := offered(session, link)
		c.send(fields{"id": request.ID, "result": accept})
		rig.Must(t, owner.Deny(t.Context(), link))
		decided(params.ElicitationID, supervisor.Denied)

		// A prompt that is never answered holds nothing up.
		session, link = ask(c, "2.00")
		_, params = offered(session, link)
		rig.Must(t, owner.Approve(t.Context(), link))
		decided(params.ElicitationID, supervisor.Approved)
		c.finish(session)

		// Nor is there one for what has been decided.
		session, link = ask(c, "3.00")
		rig.Must(t, owner.Approve(t.Context(), link))
		c.finish(session)
	})

	t.Run("as a result, in the newest revision", func(t *testing.T) {
		c := connect(t)
		c.meta = fields{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": opensLinks}
		session, link := ask(c, "4.00")
		call := fields{"name": "await_decision", "arguments": fields{"session": session, "timeout_seconds": 0.05}}
		c.ask("tools/call", call)
		var asking struct {
			ResultType    string
			InputRequests map[string]struct{ Params elicitation }
		}
		if m := c.receive(); json.Unmarshal(m.Result, &asking) != nil || asking.ResultType != "input_required" || asking.InputRequests["decision"].Params.URL != link {
			t.Fatalf("got %s%s", m.Method, m.Result)
		}
		call["inputResponses"] = fields{"decision": accept}
		c.ask("tools/call", call)
		c.result(c.receive(), supervisor.Pending)
		stillPending(c, session, link)
		rig.Must(t, owner.Approve(t.Context(), link))
		c.finish(session)
	})

	t.Run("to the official SDK over HTTP", func(t *testing.T) {
		server := exec.Command(demo.MCP.Command, append(demo.MCP.Args, "--http", ":0")...)
		server.Env = append(os.Environ(), "HALFSPAN_MCP_TOKEN=token")
		address := firstLine(t, server, server.StderrPipe)
		t.Cleanup(func() { rig.Must(t, errors.Join(server.Process.Signal(os.Interrupt), server.Wait())) })
		sdk := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", elicitedSDK, strings.TrimPrefix(address, "MCP is served at "))
		sdk.Stderr = t.Output()
		rig.Must(t, owner.Approve(t.Context(), firstLine(t, sdk, sdk.StdoutPipe)))
		rig.Must(t, sdk.Wait())
	})

	t.Run("not to a client that has only forms", func(t *testing.T) {
		c := connect(t).initialize(fields{"elicitation": fields{}})
		session, link := ask(c, "5.00")
		stillPending(c, session, link)
	})
}
