package demo_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/supervisor/browser"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestScenarios(t *testing.T) {
	t.Parallel()
	output, err := exec.Command(rig.Binary(t), "demo", "--scenario", "all").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for scenario, says := range map[string][]string{
		"transfer":  {"invalid_input", "approval_required", "permit_required", "1 booked"},
		"denied":    {"approval_denied", "0 booked"},
		"tampered":  {"request_mismatch", "0 booked"},
		"uncertain": {"uncertain_dispatch", "reconcile", "1 booked"},
		"replayed":  {"already_dispatched", "1 booked"},
		"pause":     {"scripted model server", "PAUSED", "nothing is booked yet", "presses for haste", "resumes", "1 booked"},
		"api": {
			"authentication_required,", "consent_required,", "input_required,", "narrower_offered,", "approval_required,", "allow,", "deny (",
			"last_four", "filtered", "(revoked)", "1 booked",
		},
	} {
		_, told, _ := strings.Cut(string(output), "== "+scenario+":")
		told, _, _ = strings.Cut(told, "\n==")
		for _, words := range says {
			if !strings.Contains(told, words) {
				t.Errorf("%s does not say %q:%s", scenario, words, told)
			}
		}
	}
}

func TestTheOfficialSDKMakesATransfer(t *testing.T) {
	t.Parallel()
	chromium, err := browser.Executable(false)
	rig.Must(t, err)
	output, err := exec.Command("node", "sdk-transfer.js", rig.ServeDemo(t, nil).Line, chromium, os.Getenv("SCREENSHOTS")).CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
}

func TestADataFolderKeepsPortsAndPasskeys(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first, owner := rig.ServeDemo(t, nil, "--data", data), softkey.New()
	invite := func(args ...string) (string, error) {
		output, err := exec.Command(rig.Binary(t), append([]string{"owners", "invite", "--data", data}, args...)...).CombinedOutput()
		return string(output), err
	}
	if output, err := invite(); err != nil || !strings.Contains(output, first.Console+"/invite/") {
		t.Errorf("the first invitation gave %v: %s", err, output)
	}
	rig.Must(t, owner.Enrol(t.Context(), first.Invite))
	rig.Must(t, first.Cmd.Process.Signal(os.Interrupt))
	rig.Must(t, first.Cmd.Wait())
	if output, err := invite(); err == nil || strings.Contains(output, "/invite/") {
		t.Errorf("a second owner was invited without a passkey or a recovery: %s", output)
	}

	second := rig.ServeDemo(t, nil, "--data", data)
	if second.Site != first.Site || second.Console != first.Console {
		t.Errorf("it moved from %s to %s", first.Line, second.Line)
	}
	rig.Must(t, owner.SignIn(t.Context(), second.Console))
}
