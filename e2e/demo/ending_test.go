package demo_test

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"halfspan/e2e/rig"
)

// scratch is a temporary folder for one command.
func scratch(t *testing.T) (dir string, env []string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "ending-")
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, os.RemoveAll(dir)) })
	return dir, append(os.Environ(), "TMPDIR="+dir)
}

// marksOf returns what tells the command's processes in a listing: the folder, and the pid of a database in it.
func marksOf(t *testing.T, dir string) []string {
	t.Helper()
	marks := []string{dir}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // Files come and go meanwhile.
		if filepath.Base(path) == "postmaster.pid" {
			data, err := os.ReadFile(path)
			rig.Must(t, err)
			marks = append(marks, " "+strings.Fields(string(data))[0]+" ")
		}
		return nil
	})
	return marks
}

func running(t *testing.T, marks []string) bool {
	t.Helper()
	listing, err := exec.Command("ps", "-axww", "-o", "state,pid,args").Output()
	rig.Must(t, err)
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(string(listing), mark) })
}

// until starts the command, and returns once a line of its output has the words.
func until(t *testing.T, cmd *exec.Cmd, words string) {
	t.Helper()
	out, in, err := os.Pipe()
	rig.Must(t, err)
	cmd.Stdout, cmd.Stderr = in, in
	rig.Must(t, cmd.Start())
	rig.Must(t, in.Close())
	var seen strings.Builder
	for lines := bufio.NewScanner(out); !strings.Contains(seen.String(), words); seen.WriteString(lines.Text() + "\n") {
		if !lines.Scan() {
			t.Fatalf("it ended before saying %q:\n%s", words, seen.String())
		}
	}
	go func() { _, _ = io.Copy(io.Discard, out) }()
}

func TestEndingLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	demo := rig.ServeDemo(t, nil)
	const openSite = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"open_site","arguments":{}}}
`
	secrets := demo.MCP.Args[len(demo.MCP.Args)-1]
	transfer := []string{"run", demo.Site, "transfer", "--secrets", secrets, "--input", "from=checking", "--input", "to=savings", "--input", "amount=1"}
	for _, tc := range []struct {
		args   []string
		ready  string
		signal os.Signal // nil closes stdin
	}{
		{[]string{"demo", "--serve"}, "Ctrl-C", syscall.SIGINT},
		{[]string{"demo", "--serve"}, "Ctrl-C", syscall.SIGTERM},
		{[]string{"demo", "--scenario", "all"}, "signed in", syscall.SIGINT},
		{demo.MCP.Args, `"id":2`, syscall.SIGTERM},
		{demo.MCP.Args, `"id":2`, nil},
		{transfer, "/approvals/", syscall.SIGINT},
	} {
		t.Run(fmt.Sprint(tc.args[0], " ", tc.signal), func(t *testing.T) {
			dir, env := scratch(t)
			cmd := exec.Command(rig.Binary(t), tc.args...)
			cmd.Env = env
			stdin, err := cmd.StdinPipe()
			rig.Must(t, err)
			if tc.args[0] == "mcp" {
				_, err = io.WriteString(stdin, openSite)
			} else {
				err = stdin.Close() // Other commands must not mind.
			}
			rig.Must(t, err)
			until(t, cmd, tc.ready)
			marks := marksOf(t, dir)
			if !running(t, marks) {
				t.Error("no browser or database is running, so this proves nothing")
			}
			if tc.signal == nil {
				rig.Must(t, stdin.Close())
			} else {
				rig.Must(t, cmd.Process.Signal(tc.signal))
			}
			_ = cmd.Wait() // An interrupted task exits non-zero.
			rig.Eventually(t, "no process is left", func() bool { return !running(t, marks) })
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
}
