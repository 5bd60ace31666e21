package agent_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"halfspan/e2e/rig"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

// An httpServer is a running halfspan mcp --http, whose stdin is closed.
type httpServer struct {
	*exec.Cmd
	url, token string
	log        *bufio.Reader
}

// startHTTP connects with token, or if that is empty with the one that the server prints.
func startHTTP(t *testing.T, command *exec.Cmd, token string) (*httpServer, *agent) {
	command.Args = append(command.Args, "--http", ":0")
	stderr, err := command.StderrPipe()
	rig.Must(t, err)
	rig.Must(t, command.Start())
	s := &httpServer{Cmd: command, token: token, log: bufio.NewReader(stderr)}
	for s.url == "" {
		line, err := s.log.ReadString('\n')
		rig.Must(t, err)
		_, _ = fmt.Sscanf(line, "Bearer token: %s", &s.token)
		_, _ = fmt.Sscanf(line, "MCP is served at %s", &s.url)
	}
	if (token != "" && s.token != token) || !strings.HasPrefix(s.url, "http://127.0.0.1:") {
		t.Fatalf("it serves %s with token %q", s.url, s.token)
	}
	c, err := client.NewStreamableHttpClient(s.url, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + s.token}))
	rig.Must(t, err)
	rig.Must(t, c.Start(t.Context()))
	_, err = c.Initialize(t.Context(), mcpgo.InitializeRequest{})
	rig.Must(t, err)
	return s, &agent{t: t, client: c}
}

// stop checks that the server ends cleanly, and returns what it logged.
func (s *httpServer) stop(t *testing.T) string {
	rig.Must(t, s.Process.Signal(syscall.SIGTERM))
	log, _ := io.ReadAll(s.log)
	rig.Must(t, s.Wait())
	return string(log)
}

const sdkClient = `
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
const client = new Client({ name: "test", version: "0" });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[1]), { requestInit: { headers: { Authorization: "Bearer " + process.argv[2] } } }));
const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
const { session } = await call("open_site", {});
const { steps, observation } = await call("start_task", { session, workflow: "post", goal: "Post.", inputs: { text: "Hello" } });
console.log((await call("propose", { session, steps, observation: observation.id, explanation: "In order." })).status);
await client.close();`

func TestMCPOverHTTP(t *testing.T) {
	t.Parallel()
	b := &board{}
	s, _ := startHTTP(t, halfspan(t, "mcp", "--site", rig.Start(t, boardSite, b).Origin, "--allow-host", "agents.test"), "")
	own := strings.TrimSuffix(s.url, "/mcp")
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Origin", own, 200}, {"Host", "agents.test", 200}, {"Authorization", "bearer " + s.token, 200},
		{"Authorization", "", 401}, {"Authorization", "Bearer " + s.token[1:], 401}, {"Authorization", "Basic " + s.token, 401},
		{"Origin", "https://other.test", 403}, {"Origin", "null", 403}, {"Origin", "http://127.0.0.1", 403}, {"Host", "other.test", 403},
		{"Expect", "100-continue", 413},
	} {
		r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url, strings.NewReader(hello))
		rig.Must(t, err)
		r.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + s.token}}
		r.Header.Set(c.header, c.value)
		if r.Host = r.Header.Get("Host"); c.want == 413 {
			r.ContentLength = limits.ToolMessage + 1
		}
		response, err := http.DefaultClient.Do(r)
		rig.Must(t, err)
		if _ = response.Body.Close(); response.StatusCode != c.want {
			t.Errorf("%s: %s gave %d, want %d", c.header, c.value, response.StatusCode, c.want)
		}
	}
	if out, err := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", sdkClient, s.url, s.token).CombinedOutput(); string(out) != "done\n" {
		t.Errorf("the TypeScript client: %v\n%s", err, out)
	}
	s.stop(t)
	b.expect(t, "Hello")
}

// launcher returns a script that starts the browser with a flag, and writes its pid to SCRIPT.pid.
func launcher(t *testing.T, headed bool, flag string) string {
	executable, err := browser.Executable(headed)
	rig.Must(t, err)
	script := writeFile(t, "browser", fmt.Sprintf("#!/bin/sh\necho $$ >\"$0.pid\"\nexec %q %s \"$@\"\n", executable, flag))
	rig.Must(t, os.Chmod(script, 0o700))
	return script
}

// TestKilledInTheMiddleOfAWrite kills the browser, and then the server, each once the application has a write.
func TestKilledInTheMiddleOfAWrite(t *testing.T) {
	t.Parallel()
	script := launcher(t, false, "")
	browserPID := func() int {
		text, _ := os.ReadFile(script + ".pid")
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		rig.Must(t, err)
		return pid
	}
	b, victims := &board{}, make(chan int, 1)
	site := rig.Start(t, boardSite, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.ServeHTTP(w, r); r.Method == http.MethodPost && len(victims) > 0 {
			victim, _ := os.FindProcess(<-victims)
			_ = victim.Kill()
		}
	}))
	const token = "canary-token-5519"
	command := halfspan(t, "mcp", "--site", site.Origin, "--token-file", writeFile(t, "token", "\ufeff"+token+"\r\n"))
	command.Env = append(command.Env, "HALFSPAN_BROWSER="+script)
	s, a := startHTTP(t, command, token)

	a.open()
	a.start("ok", "post", object{"text": "One", "code": "canary-7731"})
	victims <- browserPID()
	a.propose("done", a.steps)
	a.call("refused browser_failed", "observe", object{})

	a.call("ok", "open_site", object{"url": site.Origin + "/compose?token=canary-query"})
	a.start("ok", "post", object{"text": "Two", "code": "4111111111111111"})
	orphan, _ := os.FindProcess(browserPID())
	victims <- s.Process.Pid
	if _, err := a.send(t.Context(), "propose", object{"session": a.session, "observation": a.observation, "explanation": "In order.", "steps": a.steps}); err == nil {
		t.Error("a killed server answered")
	}
	log, _ := io.ReadAll(s.log)
	_ = s.Wait()
	rig.Eventually(t, "the browser exits", func() bool {
		stat, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(orphan.Pid), "stat"))
		return orphan.Signal(syscall.Signal(0)) != nil || strings.Contains(string(stat), ") Z ")
	})

	// The next start clears the profile away, which halfspan checks.
	next := halfspan(t, "run", site.Origin, "nudge")
	next.Env = command.Env
	_ = next.Run()
	b.expect(t, "Onecanary-7731", "Two4111111111111111", "/nudges")
	a.heard += string(log) + site.Evidence()
	a.neverHeard("canary", "4111111111111111")
}
