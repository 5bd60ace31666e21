//go:build bench && linux

package browser_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/supervisor"
)

func halfspan(t *testing.T, shell string) *contestant {
	t.Helper()
	demo, owner := rig.ServeDemo(t, nil), softkey.New()
	rig.Must(t, owner.Enrol(t.Context(), demo.Invite))
	// A copy shares no pages with the demo's process, which would lower its PSS.
	binary := filepath.Join(t.TempDir(), "halfspan")
	rig.Must(t, exec.Command("cp", demo.MCP.Command, binary).Run())
	return &contestant{
		name: "Halfspan",
		bank: func(*testing.T) string { return demo.Upstream },
		server: func() *exec.Cmd {
			server := exec.Command(binary, demo.MCP.Args...)
			server.Env = append(os.Environ(), "HALFSPAN_BROWSER="+shell)
			return server
		},
		open: func(a *agent, _ string) { a.supervised("open_site", supervisor.OK, arguments{}) },
		transfer: func(a *agent, _ string, order bank.Order) {
			session := a.supervised("open_site", supervisor.OK, arguments{}).Session
			task := a.supervised("start_task", supervisor.OK, arguments{"session": session, "workflow": "transfer", "goal": "Save", "inputs": order})
			rig.Must(a.t, owner.Approve(a.t.Context(), task.Approval.URL))
			seen := a.supervised("await_decision", supervisor.Approved, arguments{"session": session})
			a.supervised("propose", supervisor.Done, arguments{"session": session, "observation": seen.Observation.ID, "explanation": "As asked.", "steps": task.Steps})
		},
	}
}

func (a *agent) supervised(tool string, want supervisor.Status, with arguments) (result supervisor.Result) {
	a.t.Helper()
	text, structured := a.call(tool, with)
	encoded, err := json.Marshal(structured)
	rig.Must(a.t, err)
	if rig.Must(a.t, json.Unmarshal(encoded, &result)); result.Status != want {
		a.t.Fatalf("%s: %s", tool, text)
	}
	return result
}
