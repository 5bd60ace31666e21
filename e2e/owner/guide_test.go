package owner_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
)

// approver answers the approval link that a command prints.
type approver struct {
	t     *testing.T
	owner *softkey.Owner
	seen  strings.Builder
}

func (a *approver) Write(p []byte) (int, error) {
	if link := regexp.MustCompile(`http://\S+/invite/\S+`).Find(p); link != nil {
		rig.Must(a.t, a.owner.Enrol(a.t.Context(), string(link)))
	}
	if link := regexp.MustCompile(`http://\S+/approvals/\w+`).Find(p); link != nil && !strings.Contains(a.seen.String(), string(link)) {
		rig.Must(a.t, a.owner.Approve(a.t.Context(), string(link)))
	}
	return a.seen.Write(p)
}

// The bank's own site file stands in for the recording, which has tests of its own.
func TestTheSetUpGuideRunsAsWritten(t *testing.T) {
	t.Parallel()
	d, person := newDesk(t), &approver{t: t, owner: softkey.New()}
	d.edit("http://127.0.0.1:9000", d.app.URL)
	text, err := os.ReadFile("../../docs/company-setup.md")
	rig.Must(t, err)
	guide := strings.NewReplacer("http://127.0.0.1:3000", d.app.URL, "http://127.0.0.1:8080", d.origin).Replace(string(text))

	for _, block := range regexp.MustCompile("(?s)```(sh|yaml)\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		if strings.Contains(block[2], "password:") {
			d.write("secrets.yaml", block[2])
		}
		if block[1] == "yaml" || strings.HasPrefix(block[2], "halfspan record") {
			continue
		}
		cmd := exec.Command("sh", "-ec", strings.Replace(block[2], "halfspan serve", "exec halfspan serve", 1))
		cmd.Dir, cmd.Env = d.dir, append(os.Environ(), "DATABASE_URL=", "PATH="+filepath.Dir(rig.Binary(t))+":"+os.Getenv("PATH"))
		if strings.HasPrefix(block[2], "halfspan serve") {
			rig.Launch(t, d.origin, cmd)
			continue
		}
		cmd.Stdout, cmd.Stderr = person, person
		if err := cmd.Run(); err != nil {
			t.Fatalf("%s gave %v:\n%s", block[2], err, person.seen.String())
		}
	}
	if ledger := d.bank.Ledger(); len(ledger) != 2 || ledger[1].Amount != "10.00" {
		t.Errorf("after verify and run, the ledger is %v", ledger)
	}
}
