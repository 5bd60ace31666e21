package rig

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
)

// A Demo is a running halfspan demo --serve.
type Demo struct {
	Site, Console, Upstream, Invite string
	MCP                             struct {
		Command string
		Args    []string
	}
	// Line is what it printed when ready.
	Line string    `json:"-"`
	Cmd  *exec.Cmd `json:"-"`
}

// ServeDemo returns once the demo is ready, and stops it when the test ends.
func ServeDemo(t testing.TB, env []string, args ...string) *Demo {
	t.Helper()
	d := &Demo{Cmd: exec.Command(Binary(t), append([]string{"demo", "--serve", "--json"}, args...)...)}
	d.Cmd.Env, d.Cmd.Stderr = append(os.Environ(), env...), t.Output()
	out, err := d.Cmd.StdoutPipe()
	Must(t, err)
	Must(t, d.Cmd.Start())
	t.Cleanup(func() {
		if d.Cmd.Process.Signal(os.Interrupt) == nil {
			Must(t, d.Cmd.Wait())
		}
	})
	d.Line, err = bufio.NewReader(out).ReadString('\n')
	Must(t, err)
	Must(t, json.Unmarshal([]byte(d.Line), d))
	return d
}
