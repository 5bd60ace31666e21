package demo_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/supervisor"
)

// BenchmarkTransfer times halfspan mcp over stdio. "first-page" runs from starting the process to
// the signed-in page. "task" is all four tool calls in a new session of a running server, sign-in
// included, with the owner's passkey ceremony left out.
func BenchmarkTransfer(b *testing.B) {
	demo, owner := rig.ServeDemo(b, nil), softkey.New()
	rig.Must(b, owner.Enrol(b.Context(), demo.Invite))
	var firstPages, tasks []time.Duration
	for b.Loop() {
		started := time.Now()
		agent, err := client.NewStdioMCPClient(demo.MCP.Command, nil, demo.MCP.Args...)
		rig.Must(b, err)
		_, err = agent.Initialize(b.Context(), mcp.InitializeRequest{})
		rig.Must(b, err)
		var inCalls time.Duration
		call := func(tool string, want supervisor.Status, arguments map[string]any) (result supervisor.Result) {
			called := time.Now()
			answer, err := agent.CallTool(b.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
			inCalls += time.Since(called)
			rig.Must(b, err)
			structured, err := json.Marshal(answer.StructuredContent)
			rig.Must(b, err)
			if rig.Must(b, json.Unmarshal(structured, &result)); result.Status != want {
				b.Fatalf("%s: %s", tool, result.Text())
			}
			return result
		}
		call("open_site", supervisor.OK, map[string]any{})
		firstPages, inCalls = append(firstPages, time.Since(started)), 0

		session := call("open_site", supervisor.OK, map[string]any{}).Session
		inputs := map[string]any{"from": "checking", "to": "savings", "amount": "1.00", "memo": fmt.Sprint(len(tasks))}
		task := call("start_task", supervisor.OK, map[string]any{"session": session, "workflow": "transfer", "goal": "Save", "inputs": inputs})
		rig.Must(b, owner.Approve(b.Context(), task.Approval.URL))
		seen := call("await_decision", supervisor.Approved, map[string]any{"session": session})
		call("propose", supervisor.Done, map[string]any{"session": session, "observation": seen.Observation.ID, "explanation": "As asked.", "steps": task.Steps})
		tasks = append(tasks, inCalls)
		rig.Must(b, agent.Close())
	}
	b.ReportMetric(0, "ns/op")
	for unit, times := range map[string][]time.Duration{"ms/first-page": firstPages, "ms/task": tasks} {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, unit)
	}
}
