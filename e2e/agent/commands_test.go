package agent_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/store/storetest"
	"halfspan/supervisor"
)

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	rig.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// halfspan prepares the binary, and checks in the end that it left no temporary file behind.
func halfspan(t *testing.T, args ...string) *exec.Cmd {
	// The browser's socket lies under this folder, and t.TempDir's names are too long for one.
	temporary, err := os.MkdirTemp("", "hs")
	rig.Must(t, err)
	binary := rig.Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, binary, args...)
	command.Env = append(os.Environ(), "TMPDIR="+temporary, "HALFSPAN_LOGINS="+t.TempDir())
	t.Cleanup(func() {
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("%s left %v behind", args[0], left)
		}
		_ = os.RemoveAll(temporary)
	})
	return command
}

func serveBoard(t *testing.T, app http.Handler) (string, *rig.Process) {
	address := rig.FreeAddress(t)
	origin := "http://" + address
	siteFile := strings.NewReplacer("127.0.0.1:8080", address, "http://127.0.0.1:9000", rig.NewApp(t, app).URL).Replace(boardSite)
	return origin, rig.Serve(t, origin, []string{"DATABASE_URL=" + storetest.URL(t)}, writeFile(t, "site.yaml", siteFile), "--drafts",
		"--listen", address, "--console-listen", rig.FreeAddress(t), "--data", t.TempDir())
}

func TestGuardianKilledDuringAWrite(t *testing.T) {
	t.Parallel()
	b, guardian := &board{}, make(chan *rig.Process, 1)
	origin, process := serveBoard(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.ServeHTTP(w, r) // Its answer stays in the buffer until this returns.
		if r.Method == http.MethodPost {
			(<-guardian).End(os.Kill)
		}
	}))
	guardian <- process
	a := newAgent(t, origin, nil)
	a.open()
	a.start("ok", "post", object{"text": "Hello"})
	if r := a.propose("uncertain uncertain_dispatch", a.steps); len(r.Steps) > 0 {
		t.Error("the agent was offered the step again")
	}
	b.expect(t, "Hello")
}

func TestRunOnASecondSite(t *testing.T) {
	t.Parallel()
	b := &board{}
	origin, _ := serveBoard(t, b)
	run := func(exit int, output string, args ...string) {
		t.Helper()
		command := halfspan(t, append([]string{"run", origin}, args...)...)
		out, _ := command.CombinedOutput()
		if got := command.ProcessState.ExitCode(); got != exit || !strings.Contains(string(out), output) {
			t.Fatalf("run %q exited %d, want %d with %q:\n%s", args, got, exit, output, out)
		}
	}
	run(0, `"status":"done"`, "post", "--input", "text=@a, b=c", "--json")
	run(0, "attach done", "attach", "--input", "file=@"+writeFile(t, "a.txt", "hi"))
	run(10, "unconfirmed", "nudge")
	run(11, "invalid_input", "post", "--input", "text=a", "text=b")
	run(11, "unknown_workflow", "delete")
	run(14, "wrong", "post", "--input", "text=reject")
	run(1, "name=value", "post", "--input", "text")
	b.expect(t, "@a, b=c", "a.txt: hi", "/nudges")
}

func TestRunEndsOnASignalWhileItWaits(t *testing.T) {
	t.Parallel()
	site, _ := rig.StartBank(t)
	origin := site.Origin
	secrets := writeFile(t, "secrets.yaml", fmt.Sprintf("%s/: {user: %s, password: %s}", origin, bank.User, bank.Password))
	command := halfspan(t, "run", origin, "transfer", "--secrets", secrets, "--json", "--input", "from=checking", "to=savings", "amount=25")
	var out bytes.Buffer
	command.Stdout = &out
	stderr, err := command.StderrPipe()
	rig.Must(t, err)
	rig.Must(t, command.Start())
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(line, "approve at http") {
		t.Errorf("stderr: %s", line)
	}
	rig.Must(t, command.Process.Signal(syscall.SIGINT))
	var r supervisor.Result
	if command.Wait() == nil || json.Unmarshal(out.Bytes(), &r) != nil || r.Status != supervisor.Refused {
		t.Errorf("after the signal: %s", &out)
	}
}

func TestMCPOverStdio(t *testing.T) {
	t.Parallel()
	site, _ := rig.StartBank(t)
	origin := site.Origin
	secrets := writeFile(t, "secrets.yaml", fmt.Sprintf("%s: {user: %s, password: %s}", origin, bank.User, bank.Password))
	for _, ending := range []string{"stdin closes", "SIGTERM"} {
		command := halfspan(t, "mcp", "--site", origin, "--secrets", secrets)
		stdin, err := command.StdinPipe()
		rig.Must(t, err)
		stdout, err := command.StdoutPipe()
		rig.Must(t, err)
		rig.Must(t, command.Start())

		id, requests, answers := 0, json.NewEncoder(stdin), json.NewDecoder(stdout)
		var answer struct {
			Method string
			Result struct{ StructuredContent supervisor.Result }
		}
		exchange := func(method string, params object) {
			id++
			rig.Must(t, requests.Encode(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
			rig.Must(t, answers.Decode(&answer))
		}
		exchange("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "0"}})
		exchange("tools/call", object{"name": "open_site"})
		session := answer.Result.StructuredContent.Session
		exchange("tools/call", object{"name": "start_task", "arguments": object{"session": session, "workflow": "transfer", "goal": "Save.", "inputs": rainyDay}})
		exchange("tools/call", object{"name": "await_decision", "arguments": object{"session": session, "timeout_seconds": 900}, "_meta": object{"progressToken": 7}})
		if answer.Method != "notifications/progress" {
			t.Errorf("no progress came, but %+v", answer)
		}

		if ending == "SIGTERM" {
			rig.Must(t, command.Process.Signal(syscall.SIGTERM))
		} else {
			rig.Must(t, stdin.Close())
		}
		if err := command.Wait(); err != nil {
			t.Errorf("%s: %v", ending, err)
		}
	}
}
