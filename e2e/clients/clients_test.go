//go:build mcpclients

// Package clients_test puts halfspan mcp before the MCP project's own Inspector and conformance suite.
package clients_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/supervisor"
)

const token = "a-token-for-this-test"

func TestMain(m *testing.M) { rig.Main(m) }

// serve returns the address of halfspan mcp --http.
func serve(t *testing.T, args ...string) (address string) {
	t.Helper()
	cmd := exec.Command(rig.Binary(t), append(args, "--http", "127.0.0.1:0")...)
	cmd.Env = append(os.Environ(), "HALFSPAN_MCP_TOKEN="+token)
	log, err := cmd.StderrPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	t.Cleanup(func() {
		rig.Must(t, cmd.Process.Signal(os.Interrupt))
		rig.Must(t, cmd.Wait())
	})
	line, _ := bufio.NewReader(log).ReadString('\n')
	if _, err := fmt.Sscanf(line, "MCP is served at %s", &address); err != nil {
		t.Fatalf("it said %q", line)
	}
	return address
}

func run(t *testing.T, tool string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "node_modules/.bin/"+tool, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "HOME="+t.TempDir(), "NO_COLOR=1", "MCP_INSPECTOR_SECRET_STORE=memory"), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", tool, args, err, output)
	}
	return output
}

type answer struct {
	Tools             []struct{ Name string }
	StructuredContent supervisor.Result
}

func inspect(t *testing.T, args ...string) (a answer) {
	t.Helper()
	rig.Must(t, json.Unmarshal(run(t, "mcp-inspector", append([]string{"--cli"}, args...)...), &a))
	return a
}

func TestInspectorOverStdio(t *testing.T) {
	config := t.TempDir() + "/mcp.json"
	servers := fmt.Sprintf(`{"mcpServers": {"halfspan": {"command": %q, "args": ["mcp", "--demo", "--data", %q], "env": {"BROWSER": "true"}}}}`, rig.Binary(t), t.TempDir())
	rig.Must(t, os.WriteFile(config, []byte(servers), 0o600))
	if tools := inspect(t, "--config", config, "--server", "halfspan", "--method", "tools/list", "--strict").Tools; len(tools) != 7 {
		t.Errorf("it lists %v", tools)
	}
	if r := inspect(t, "--config", config, "--server", "halfspan", "--method", "tools/call", "--tool-name", "open_site").StructuredContent; r.Status != supervisor.OK || len(r.Workflows) != 1 {
		t.Errorf("open_site gave %s", r.Text())
	}
}

func TestInspectorCallsEveryToolOverHTTP(t *testing.T) {
	demo, owner := rig.ServeDemo(t, nil), softkey.New()
	rig.Must(t, owner.Enrol(t.Context(), demo.Invite))
	address := serve(t, demo.MCP.Args...)
	for i, era := range []string{"legacy", "modern"} {
		call := func(want supervisor.Status, tool string, arguments ...string) supervisor.Result {
			t.Helper()
			args := []string{address, "--transport", "http", "--protocol-era", era, "--header", "Authorization: Bearer " + token, "--method", "tools/call", "--tool-name", tool}
			for _, argument := range arguments {
				args = append(args, "--tool-arg", argument)
			}
			r := inspect(t, args...).StructuredContent
			if r.Status != want {
				t.Fatalf("%s, %s: %s", era, tool, r.Text())
			}
			return r
		}
		session := "session=" + call(supervisor.OK, "open_site").Session
		task := call(supervisor.OK, "start_task", session, "workflow=transfer", "goal=Save", fmt.Sprintf(`inputs={"from": "checking", "to": "savings", "amount": %d}`, 25+i))
		rig.Must(t, owner.Approve(t.Context(), task.Approval.URL))
		call(supervisor.Approved, "await_decision", session, "timeout_seconds=5")
		seen := call(supervisor.OK, "observe", session)
		steps, err := json.Marshal(seen.Steps)
		rig.Must(t, err)
		done := call(supervisor.Done, "propose", session, "observation="+seen.Observation.ID, "explanation=As asked", "steps="+string(steps))
		if page := call(supervisor.OK, "read_page", session).Untrusted.Text; done.Receipt["receipt"] == "" || !strings.Contains(page, done.Receipt["receipt"]) {
			t.Errorf("the receipt is %v, and the page reads %s", done.Receipt, page)
		}
		call(supervisor.Closed, "close_session", session)
	}
}

// These scenarios apply to any server. The others call tools of the suite's own naming.
func TestConformance(t *testing.T) {
	server, err := url.Parse(serve(t, "mcp", "--demo", "--data", t.TempDir()))
	rig.Must(t, err)
	// The suite cannot send a token. This adds it, and leaves Host and Origin for the server to judge.
	front := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = server.Scheme, server.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	t.Cleanup(front.Close)
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "logging-set-level", "server-sse-multiple-streams", "dns-rebinding-protection"} {
		t.Run(scenario, func(t *testing.T) {
			_, summary, _ := strings.Cut(string(run(t, "conformance", "server", "--url", front.URL+server.Path, "--scenario", scenario)), "Passed: ")
			var passed, of, failed int
			if _, err := fmt.Sscanf(summary, "%d/%d, %d failed", &passed, &of, &failed); err != nil || passed == 0 || passed != of || failed > 0 {
				t.Errorf("passed %s", summary)
			}
			t.Log(summary)
		})
	}
}
