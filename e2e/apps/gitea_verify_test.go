//go:build apps

package apps_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"halfspan/e2e/apps"
	"halfspan/e2e/rig"
)

func TestGiteaExamplesPassVerify(t *testing.T) {
	t.Parallel()
	binary, origin, folder := rig.Binary(t), "http://"+rig.FreeAddress(t), t.TempDir()
	f := forge{gitea: apps.StartGitea(t, origin)}
	seedGitea(f.gitea)
	siteFile, err := os.ReadFile(apps.SitePath("gitea.yaml"))
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(filepath.Join(folder, "site.yaml"), siteFile, 0o600))
	rig.Must(t, os.WriteFile(filepath.Join(folder, "secrets.yaml"), fmt.Appendf(nil, "%s: {user: %s, password: %s}", origin, apps.User, apps.Password), 0o600))

	verify := exec.CommandContext(t.Context(), binary, "verify", "site.yaml", "--upstream", f.gitea.URL, "--origin", origin, "--secrets", "secrets.yaml")
	verify.Dir = folder
	if output, err := verify.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if got := fmt.Sprint(len(f.issues()), f.comments(1), f.repositories()); got != "4 [This still happens.] [notes scratch-2]" {
		t.Errorf("Gitea has %s", got)
	}
}
