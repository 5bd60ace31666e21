//go:build bench && linux

package browser_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/supervisor"
)

// supervising runs halfspan with the arguments, on the browser.
func supervising(t *testing.T, browser string, args ...string) *contestant {
	t.Helper()
	// A copy shares no pages with the demo's process, which would lower its PSS.
	binary := filepath.Join(t.TempDir(), "halfspan")
	rig.Must(t, exec.Command("cp", rig.Binary(t), binary).Run())
	return &contestant{
		name: "Halfspan",
		server: func() *exec.Cmd {
			server := exec.Command(binary, args...)
			server.Env = append(os.Environ(), "HALFSPAN_BROWSER="+browser)
			return server
		},
	}
}

// halfspan works the bank of a running demo.
func halfspan(t *testing.T, shell string) *contestant {
	t.Helper()
	demo, owner := rig.ServeDemo(t, nil), softkey.New()
	rig.Must(t, owner.Enrol(t.Context(), demo.Invite))
	// The site lets only so many requests wait for one customer, and a passkey signs one at a time.
	var signing sync.Mutex
	startApproved := func(s *session, order bank.Order) supervisor.Result {
		signing.Lock()
		defer signing.Unlock()
		task := s.start("transfer", order)
		rig.Must(s.agent.t, owner.Approve(s.agent.t.Context(), task.Approval.URL))
		return task
	}
	c := supervising(t, shell, demo.MCP.Args...)
	c.bank = func(*testing.T) string { return demo.Upstream }
	c.open = func(a *agent, _ string) {
		if route := a.openSite().last.Observation.Route; route != "accounts" {
			a.t.Fatalf("the session shows %q, and is not signed in", route)
		}
	}
	c.transfer = func(a *agent, _ string, order bank.Order) {
		s := a.openSite()
		task := startApproved(s, order)
		s.call("await_decision", supervisor.Approved, arguments{})
		s.propose(task)
	}
	return c
}

// A session is one of an agent's with Halfspan.
type session struct {
	agent *agent
	id    string
	// last is the latest result that had an observation.
	last supervisor.Result
}

func (a *agent) openSite() *session {
	a.t.Helper()
	s := &session{agent: a}
	s.id = s.call("open_site", supervisor.OK, arguments{}).Session
	return s
}

// call fails the test unless the result has the wanted status, and no code.
func (s *session) call(tool string, want supervisor.Status, with arguments) (result supervisor.Result) {
	t := s.agent.t
	t.Helper()
	if s.id != "" {
		with["session"] = s.id
	}
	text, structured := s.agent.call(tool, with)
	encoded, err := json.Marshal(structured)
	rig.Must(t, err)
	if rig.Must(t, json.Unmarshal(encoded, &result)); result.Status != want || result.Code != "" {
		t.Fatalf("%s: %s", tool, text)
	}
	if result.Observation != nil {
		s.last = result
	}
	return result
}

func (s *session) start(workflow string, inputs any) supervisor.Result {
	s.agent.t.Helper()
	return s.call("start_task", supervisor.OK, arguments{"workflow": workflow, "goal": "Save", "inputs": inputs})
}

func (s *session) propose(task supervisor.Result) supervisor.Result {
	s.agent.t.Helper()
	return s.call("propose", supervisor.Done, arguments{"observation": s.last.Observation.ID, "explanation": "As asked.", "steps": task.Steps})
}
