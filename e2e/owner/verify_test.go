package owner_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A desk is a folder with the bank's site file and secrets, and a staging bank.
type desk struct {
	t           *testing.T
	dir, origin string
	bank        *bank.Bank
	app         *rig.App
}

func newDesk(t *testing.T) *desk {
	d := &desk{t: t, dir: t.TempDir(), origin: "http://" + rig.FreeAddress(t), bank: bank.New(bank.Options{})}
	d.app = rig.NewApp(t, d.bank)
	d.write("secrets.yaml", d.app.URL+": {user: "+bank.User+", password: "+bank.Password+"}")
	d.edit()
	return d
}

func (d *desk) write(name, text string) {
	rig.Must(d.t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
}

func (d *desk) edit(oldNew ...string) {
	oldNew = append(oldNew, "http://127.0.0.1:8080", d.origin)
	d.write("site.yaml", strings.NewReplacer(oldNew...).Replace(string(bank.SiteFile)))
}

// run expects the command to pass or fail, and to say each of the phrases.
func (d *desk) run(passes bool, command string, phrases ...string) {
	d.t.Helper()
	cmd := exec.Command(rig.Binary(d.t), strings.Fields(command)...)
	cmd.Dir = d.dir
	output, err := cmd.CombinedOutput()
	if (err == nil) != passes {
		d.t.Fatalf("%s gave %v:\n%s", command, err, output)
	}
	for _, phrase := range phrases {
		if !bytes.Contains(output, []byte(phrase)) {
			d.t.Errorf("%s does not say %q:\n%s", command, phrase, output)
		}
	}
}

func (d *desk) verify(passes bool, phrases ...string) {
	d.t.Helper()
	d.run(passes, "verify site.yaml --secrets secrets.yaml --upstream "+d.app.URL, phrases...)
}

func TestOnlyAVerifiedRevisionIsPublished(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.run(false, "verify site.yaml", "--upstream")
	d.run(true, "check site.yaml", "draft")
	d.verify(true, "without a permit: refused", "with another amount: refused", "a second time: refused (already_dispatched)", "PASSED")
	if got := d.app.Count("POST", "/transfers"); got != 1 || len(d.bank.Ledger()) != 1 {
		t.Errorf("the bank received %d transfers", got)
	}
	d.run(true, "check site.yaml", "is verified")

	rig.Serve(t, d.origin, nil, filepath.Join(d.dir, "site.yaml"), "--data", t.TempDir())
	published := func() int {
		manifest, err := protocol.NewClient(d.origin, nil).Manifest(t.Context())
		rig.Must(t, err)
		return len(manifest.Workflows)
	}
	if published() != 1 {
		t.Error("the verified workflow is not published")
	}
	d.edit(`"500.00"`, `"900.00"`)
	rig.Eventually(t, "the changed workflow is withdrawn", func() bool { return published() == 0 })
}

func TestADriftedPageIsReported(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write("site.yaml.lock", `{"version": 1, "workflows": {"transfer": "earlier"}}`)
	d.edit("name: Confirm transfer", "name: Confirm payment")
	d.verify(false, "transfer_review.confirm", `locator:    {role: "button", name: "Confirm payment"}`, `nearest:    {role: "button", name: "Confirm transfer"}`)
	screenshot, err := os.ReadFile(filepath.Join(d.dir, "site.yaml.transfer.png"))
	if err != nil || !bytes.HasPrefix(screenshot, []byte("\x89PNG")) {
		t.Errorf("there is no screenshot: %v", err)
	}
	if lock, err := os.ReadFile(filepath.Join(d.dir, "site.yaml.lock")); err != nil || bytes.Contains(lock, []byte("transfer")) {
		t.Errorf("the lock is %s, %v", lock, err)
	}
}

func TestCheckTellsEveryFaultAtOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.edit("    effects:", "    efects:", "transfer_form.memo", "transfer_form.meme")
	d.run(false, "check site.yaml", "site.yaml:", `did you mean "effects"`, `did you mean "memo"`)
	schema, err := exec.Command(rig.Binary(t), "schema").Output()
	if err != nil || !json.Valid(schema) || !bytes.Contains(schema, []byte("company_check")) {
		t.Errorf("the schema is %.100s, %v", schema, err)
	}
}
