package demo_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/supervisor"
)

type fields = map[string]any

// An agent speaks MCP by hand, so that it sees every byte of the server's stdout.
type agent struct {
	t     *testing.T
	cmd   *exec.Cmd
	stdin io.WriteCloser
	lines *bufio.Scanner
	calls int
	// meta goes with every request, in the revisions that have no initialize.
	meta fields
	// heard is all of stdout so far. log is stderr, to be read after leave.
	heard strings.Builder
	log   bytes.Buffer
}

func launch(t *testing.T, cmd *exec.Cmd) *agent {
	t.Helper()
	c := &agent{t: t, cmd: cmd}
	stdout, err := cmd.StdoutPipe()
	rig.Must(t, err)
	c.stdin, err = cmd.StdinPipe()
	rig.Must(t, err)
	c.lines, cmd.Stderr = bufio.NewScanner(stdout), &c.log
	rig.Must(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			c.leave()
		}
	})
	return c
}

func (c *agent) send(message fields) {
	c.t.Helper()
	message["jsonrpc"] = "2.0"
	rig.Must(c.t, json.NewEncoder(c.stdin).Encode(message))
}

type message struct {
	JSONRPC, Method       string
	ID                    any
	Params, Result, Error json.RawMessage
}

func (c *agent) receive() (m message) {
	c.t.Helper()
	if !c.lines.Scan() {
		c.t.Fatalf("the server ended: %v\n%s", c.cmd.Wait(), &c.log)
	}
	c.heard.WriteString(c.lines.Text())
	if json.Unmarshal(c.lines.Bytes(), &m) != nil || m.JSONRPC != "2.0" || m.Error != nil {
		c.t.Fatalf("stdout has %s", c.lines.Text())
	}
	return m
}

// ask sends a request, and does not wait for its answer.
func (c *agent) ask(method string, params fields) {
	c.t.Helper()
	if c.calls++; c.meta != nil {
		params["_meta"] = c.meta
	}
	c.send(fields{"id": c.calls, "method": method, "params": params})
}

func (c *agent) initialize(capabilities fields) *agent {
	c.t.Helper()
	c.ask("initialize", fields{"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": fields{"name": "test", "version": "1"}})
	c.receive()
	c.send(fields{"method": "notifications/initialized"})
	return c
}

func (c *agent) call(tool string, arguments fields, want supervisor.Status) supervisor.Result {
	c.t.Helper()
	c.ask("tools/call", fields{"name": tool, "arguments": arguments})
	return c.result(c.receive(), want)
}

func (c *agent) result(m message, want supervisor.Status) supervisor.Result {
	c.t.Helper()
	var answer struct{ StructuredContent supervisor.Result }
	if json.Unmarshal(m.Result, &answer) != nil || answer.StructuredContent.Status != want {
		c.t.Fatalf("want %s, got %s %s%s", want, m.Method, m.Params, m.Result)
	}
	return answer.StructuredContent
}

func (c *agent) leave() {
	c.t.Helper()
	rig.Must(c.t, c.stdin.Close())
	if c.lines.Scan() {
		c.t.Errorf("stdout ends with %s", c.lines.Text())
	}
	if err := c.cmd.Wait(); err != nil {
		c.t.Errorf("%v\n%s", err, &c.log)
	}
}

func transferOf(session string, amount any) fields {
	return fields{"session": session, "workflow": "transfer", "goal": "Save", "inputs": fields{"from": "checking", "to": "savings", "amount": amount}}
}

// finish takes an approved task to its end.
func (c *agent) finish(session string) {
	c.t.Helper()
	approved := c.call("await_decision", fields{"session": session}, supervisor.Approved)
	c.call("propose", fields{"session": session, "observation": approved.Observation.ID, "explanation": "As asked.", "steps": approved.Steps}, supervisor.Done)
}
