package install

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/permit"
)

// wantOneLine checks that the command fails, and that all it prints is an error that fits the pattern.
func wantOneLine(t *testing.T, cmd *exec.Cmd, pattern string) {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err == nil || !regexp.MustCompile("^halfspan: error: "+pattern+"\n$").Match(text) {
		t.Errorf("it ended with %v, and printed:\n%s", err, text)
	}
}

func TestDemoWithoutABrowser(t *testing.T) {
	t.Parallel()
	demo := command(t, installed, "demo")
	demo.Env = append(demo.Env, "PATH=")
	wantOneLine(t, demo, "no Chromium, Chrome or Edge was found: run `[a-z -]+ install [a-z -]+`, or set HALFSPAN_BROWSER")
}

// PostgreSQL is found off the PATH too, so this asks for a version that no machine has.
func TestDemoWithoutItsPostgreSQL(t *testing.T) {
	t.Parallel()
	demo := command(t, installed, "demo", "--serve", "--data", ".")
	data := filepath.Join(demo.Dir, "postgres", "data")
	rig.Must(t, os.MkdirAll(data, 0o700))
	rig.Must(t, os.WriteFile(filepath.Join(data, "PG_VERSION"), []byte("99\n"), 0o600))
	wantOneLine(t, demo, ".* the data is from PostgreSQL 99, .* run `.* install postgresql.?99.*`.*")
}

func TestVerifyWithoutABrowserLeavesTheLock(t *testing.T) {
	t.Parallel()
	staging := httptest.NewServer(http.NotFoundHandler())
	defer staging.Close()
	verify := command(t, installed, "verify", "site.yaml", "--upstream", staging.URL, "--origin", "http://"+rig.FreeAddress(t))
	verify.Env = append(verify.Env, "HALFSPAN_BROWSER=none")
	site, err := os.ReadFile("../bank/site.yaml")
	rig.Must(t, err)
	const lock = `{"version": 1, "workflows": {"transfer": "passed before"}}`
	rig.Must(t, os.WriteFile(filepath.Join(verify.Dir, "site.yaml"), site, 0o600))
	rig.Must(t, os.WriteFile(filepath.Join(verify.Dir, "site.yaml.lock"), []byte(lock), 0o600))
	if text, err := verify.CombinedOutput(); err == nil || !strings.Contains(string(text), "HALFSPAN_BROWSER=none") {
		t.Errorf("it ended with %v, and printed:\n%s", err, text)
	}
	if after, _ := os.ReadFile(filepath.Join(verify.Dir, "site.yaml.lock")); string(after) != lock {
		t.Errorf("the lock became %s", after)
	}
}

// The service reads DATABASE_URL from a file, so an administrator's shell is likely to lack it.
func TestAdministrationMakesNoDatabase(t *testing.T) {
	t.Parallel()
	invite := command(t, installed, "owners", "invite", "--data", ".")
	_, err := permit.LoadKeys(filepath.Join(invite.Dir, "keys.json"))
	rig.Must(t, err)
	wantOneLine(t, invite, ".* holds no database: set DATABASE_URL .*")
}
