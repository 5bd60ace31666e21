// Package install tests halfspan as make install leaves it, away from the checkout.
package install

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"halfspan/e2e/rig"
)

const release = "9.8.7-test"

// installed is the path of halfspan.
var installed string

func TestMain(m *testing.M) {
	root, err := os.MkdirTemp("", "halfspan install ")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(root)
	// With this test's own build settings, Go finds the packages in its cache.
	install := exec.Command("make", "-C", "../..", "install", "DESTDIR="+root, "PREFIX=/opt/here", "VERSION="+release, "TRIMPATH=")
	build, _ := debug.ReadBuildInfo()
	for _, setting := range build.Settings {
		if setting.Key == "CGO_ENABLED" {
			install.Args = append(install.Args, "CGO_ENABLED="+setting.Value)
		}
	}
	if output, err := install.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("make install: %v\n%s", err, output))
	}
	installed = filepath.Join(root, "opt/here/bin/halfspan")
	m.Run()
}

// command runs in an empty folder, which is also its home, with halfspan on its PATH.
func command(t *testing.T, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "PATH=" + filepath.Dir(installed) + ":" + os.Getenv("PATH")}
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Stderr = t.Output()
	text, err := cmd.Output()
	rig.Must(t, err)
	return string(text)
}

func TestVersion(t *testing.T) {
	t.Parallel()
	for _, argument := range []string{"version", "--version"} {
		if got := output(t, command(t, installed, argument)); !strings.HasPrefix(got, "halfspan "+release+" (go") {
			t.Errorf("halfspan %s printed %q", argument, got)
		}
	}
}

func TestMCPReportsTheVersion(t *testing.T) {
	t.Parallel()
	mcp := command(t, installed, "mcp", "--site", "http://"+rig.FreeAddress(t))
	in, err := mcp.StdinPipe()
	rig.Must(t, err)
	out, err := mcp.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, mcp.Start())
	_, err = fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":`+
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	rig.Must(t, err)
	var answer struct {
		Result struct{ ServerInfo struct{ Version string } }
	}
	rig.Must(t, json.NewDecoder(out).Decode(&answer))
	if got := answer.Result.ServerInfo.Version; got != release {
		t.Errorf("it reports the version %q", got)
	}
	rig.Must(t, in.Close())
	rig.Must(t, mcp.Wait())
}

func TestOnlyAnUnchangedTagIsARelease(t *testing.T) {
	t.Parallel()
	script, err := filepath.Abs("../../.ci/version")
	rig.Must(t, err)
	got := output(t, command(t, "sh", "-ec", `
		mkdir .ci && cp "$0" .ci && printf '# Changes\n## 1.2.3 (soon)\n## 1.2.2\n' >CHANGELOG.md
		.ci/version
		git init --quiet && git add . && git -c user.name=test -c user.email=test@example.com commit --quiet -m first
		.ci/version | sed "s/$(git rev-parse --short HEAD)/HASH/"
		git tag v1.2.3 && .ci/version
		touch new && .ci/version | sed "s/$(git rev-parse --short HEAD)/HASH/"`, script))
	if want := "1.2.3-dev\n1.2.3-dev.1.gHASH\n1.2.3\n1.2.3-dev.1.gHASH.dirty\n"; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
