package apps

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"halfspan/e2e/rig"
)

// giteaSettings keep Gitea from listening anywhere else, and from calling out.
const giteaSettings = `[server]
ROOT_URL = %s/
HTTP_ADDR = %s
HTTP_PORT = %s
OFFLINE_MODE = true
DISABLE_SSH = true
[security]
INSTALL_LOCK = true
[database]
DB_TYPE = sqlite3
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Error
`

// Gitea is a running Gitea, with one user and no repositories.
type Gitea struct {
	Server
	t testing.TB
}

// StartGitea starts Gitea for browsers that see it at origin. An empty origin means its own.
func StartGitea(t testing.TB, origin string) *Gitea {
	t.Helper()
	program := installed(t, inRepository(".tools/gitea/bin/gitea"), "test-apps")
	// Gitea does not run as root, and another user could not enter t.TempDir.
	folder, err := os.MkdirTemp("", "halfspan-gitea-")
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, os.RemoveAll(folder)) })
	address := rig.FreeAddress(t)
	g := &Gitea{Server{"http://" + address, User, Password}, t}
	host, port, err := net.SplitHostPort(address)
	rig.Must(t, err)
	settings := filepath.Join(folder, "app.ini")
	writeFile(t, settings, fmt.Sprintf(giteaSettings, cmp.Or(origin, g.URL), host, port))

	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"--config", settings, "--work-path", folder}, args...)...)
		cmd.Dir = folder
		cmd.Env = append(os.Environ(), "HOME="+folder, "PATH="+filepath.Dir(program)+string(os.PathListSeparator)+os.Getenv("PATH"))
		dropRoot(t, cmd)
		return cmd
	}
	run(t, command("migrate"))
	run(t, command("admin", "user", "create", "--username", User, "--password", Password, "--email", "member@example.com", "--must-change-password=false"))
	launch(t, command("web"), g.URL+"/api/healthz")
	return g
}

// API calls Gitea's REST API directly, as its user, and fails the test unless the call succeeds.
// The path follows /api/v1. Either of body and answer may be nil.
func (g *Gitea) API(method, path string, body, answer any) {
	g.t.Helper()
	content, err := json.Marshal(body)
	rig.Must(g.t, err)
	reply := g.send(method, "/api/v1"+path, content)
	if answer != nil {
		rig.Must(g.t, json.Unmarshal(reply, answer))
	}
}

// Attachment is the content of the attachment with that UUID.
func (g *Gitea) Attachment(uuid string) string {
	g.t.Helper()
	return string(g.send(http.MethodGet, "/attachments/"+uuid, nil))
}

func (g *Gitea) send(method, path string, body []byte) []byte {
	g.t.Helper()
	request, err := http.NewRequestWithContext(g.t.Context(), method, g.URL+path, bytes.NewReader(body))
	rig.Must(g.t, err)
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(g.User, g.Password)
	response, err := http.DefaultClient.Do(request)
	rig.Must(g.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	rig.Must(g.t, err)
	if response.StatusCode >= http.StatusMultipleChoices {
		g.t.Fatalf("%s %s: %s: %.500s", method, path, response.Status, reply)
	}
	return reply
}
