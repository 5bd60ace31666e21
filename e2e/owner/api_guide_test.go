package owner_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/consent"
)

// A terminal is a shell that stops at the first command to fail.
type terminal struct {
	*exec.Cmd
	t     *testing.T
	keys  io.WriteCloser
	lines *bufio.Scanner
}

func openTerminal(t *testing.T, dir string) *terminal {
	s := &terminal{Cmd: exec.Command("bash", "-eo", "pipefail"), t: t}
	s.Dir, s.Stderr = dir, t.Output()
	s.Env = append(os.Environ(), "DATABASE_URL=", "PATH="+filepath.Dir(rig.Binary(t))+":"+os.Getenv("PATH"))
	out, err := s.StdoutPipe()
	rig.Must(t, err)
	s.lines = bufio.NewScanner(out)
	s.keys, err = s.StdinPipe()
	rig.Must(t, err)
	rig.Must(t, s.Start())
	t.Cleanup(func() {
		_, _ = s.keys.Close(), s.Process.Signal(os.Interrupt) // It may have ended already.
		_ = s.Wait()
	})
	return s
}

// run types the commands, and returns what they print up to the line that has last in it.
func (s *terminal) run(commands, last string) (printed string) {
	_, err := fmt.Fprintln(s.keys, commands)
	rig.Must(s.t, err)
	for s.lines.Scan() {
		if printed += s.lines.Text() + "\n"; strings.Contains(s.lines.Text(), last) {
			return printed
		}
	}
	s.t.Fatalf("these commands failed:\n%s\nafter printing:\n%s", commands, printed)
	return ""
}

func TestTheAPIQuickstartRunsAsWritten(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../../docs/api-access.md")
	rig.Must(t, err)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(guide), -1)
	dir, owner := t.TempDir(), &approver{t: t, owner: softkey.New()}
	fmt.Fprint(owner, openTerminal(t, dir).run("exec "+blocks[0][1], "/invite/"))

	agent, site, transcript := openTerminal(t, dir), "", ""
	for _, block := range blocks[1:] {
		printed := agent.run(block[1]+"echo end-of-block", "end-of-block")
		transcript += printed
		fmt.Fprint(owner, printed)
		if link := regexp.MustCompile(`(http://\S+)/\.halfspan/consent\S+`).FindStringSubmatch(printed); link != nil {
			site = link[1]
			customer, err := bank.SignIn(t.Context(), site)
			rig.Must(t, err)
			_, err = consent.Give(t.Context(), customer, link[0])
			rig.Must(t, err)
		}
	}
	for _, words := range []string{`"name":"pay"`, `"balance": 5000`, `"last_four": "4417"`, "narrower_offered", "approval_required", `"id": "T1001"`, `"status":"done"`, `"receipt":"T1001"`} {
		if !strings.Contains(transcript, words) {
			t.Errorf("the commands did not print %s:\n%s", words, transcript)
		}
	}
	if strings.Contains(transcript, bank.EmailDomain) || strings.Contains(transcript, bank.NumberPrefix) {
		t.Errorf("the agent saw a private field:\n%s", transcript)
	}
	if !strings.Contains(string(guide), "`"+bank.Password+"`") {
		t.Error("the guide does not give the customer's password")
	}

	response, err := http.Get(site + "/_staging/ledger")
	rig.Must(t, err)
	defer response.Body.Close()
	ledger, err := io.ReadAll(response.Body)
	rig.Must(t, err)
	if strings.Count(string(ledger), `"id"`) != 1 || !strings.Contains(string(ledger), `"customer":"customer","from":"checking","to":"landlord","amount":"200.00"`) {
		t.Errorf("the ledger is %s", ledger)
	}
}
