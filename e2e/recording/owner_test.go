package recording_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/supervisor/browser"
	"halfspan/supervisor/record"
	"halfspan/workflows/page"
)

func TestMain(m *testing.M) { rig.Main(m) }

// An owner records with the mouse and the keyboard, into a site file of their own.
type owner struct {
	t       *testing.T
	file    string
	session *record.Session
}

func newOwner(t *testing.T) *owner {
	t.Parallel()
	return &owner{t: t, file: filepath.Join(t.TempDir(), "site.yaml")}
}

func (o *owner) start(address, workflow string) {
	o.t.Helper()
	session, err := record.Start(o.t.Context(), record.Options{URL: address, File: o.file, Workflow: workflow})
	rig.Must(o.t, err)
	o.t.Cleanup(func() { rig.Must(o.t, session.Close()) })
	o.session = session
}

// look waits for the element that a selector finds. The recorder never learns the selector.
func (o *owner) look(css string, action page.Action) *browser.Look {
	o.t.Helper()
	var routes []page.Route
	for _, path := range []string{"/", "/{rest...}"} {
		template, err := page.ParseTemplate(path)
		rig.Must(o.t, err)
		routes = append(routes, page.Route{Name: path, Path: template, Controls: []page.Control{{Name: css, Locator: page.Locator{CSS: css}}}})
	}
	look, err := o.session.Tab.Wait(o.t.Context(), browser.Scope{Routes: routes}, browser.Want{Control: css, Action: action})
	rig.Must(o.t, err)
	if obstacle := look.Observation.Control(css).Obstacle(action); obstacle != "" {
		text, _ := o.session.Tab.Text(o.t.Context())
		o.t.Fatalf("%s %s at %s:\n%s", css, obstacle, look.Address, text)
	}
	return look
}

func (o *owner) do(step browser.Step) {
	o.t.Helper()
	var err error
	// A page that is still styling itself changes between the look and the action.
	rig.Eventually(o.t, step.Control+" holds still", func() bool {
		err = o.session.Tab.Act(o.t.Context(), o.look(step.Control, step.Action), step)
		return !errors.Is(err, browser.ErrChanged)
	})
	rig.Must(o.t, err)
	_, err = o.session.Tab.Settle(o.t.Context())
	rig.Must(o.t, err)
}

func (o *owner) click(css string) {
	o.t.Helper()
	o.do(browser.Step{Control: css, Action: page.Click})
}

func (o *owner) enter(action page.Action, css, value string) {
	o.t.Helper()
	o.do(browser.Step{Control: css, Action: action, Value: value})
}

// save returns the file, after checking that neither it nor the summary gives a secret away.
func (o *owner) save(secrets ...string) string {
	o.t.Helper()
	var summary strings.Builder
	rig.Must(o.t, o.session.Save(&summary))
	rig.Must(o.t, o.session.Close())
	text := o.read()
	o.t.Logf("%s\n%s", text, &summary)
	for _, secret := range secrets {
		if strings.Contains(text+summary.String(), secret) {
			o.t.Errorf("the secret %q was written", secret)
		}
	}
	o.has(summary.String(), "halfspan verify "+o.file)
	return text
}

func (o *owner) read() string {
	data, err := os.ReadFile(o.file)
	rig.Must(o.t, err)
	return string(data)
}

func (o *owner) has(text string, phrases ...string) {
	o.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			o.t.Errorf("%q is missing", phrase)
		}
	}
}

// edit makes each replacement once, and returns how many lines that changes.
func (o *owner) edit(oldNew ...string) (lines int) {
	o.t.Helper()
	text := o.read()
	for i := 0; i < len(oldNew); i += 2 {
		o.has(text, oldNew[i])
		text = strings.Replace(text, oldNew[i], oldNew[i+1], 1)
		lines += 1 + max(strings.Count(oldNew[i], "\n"), strings.Count(oldNew[i+1], "\n"))
	}
	rig.Must(o.t, os.WriteFile(o.file, []byte(text), 0o600))
	return lines
}

// verify runs the built command on the file, after edits of five lines at most.
func (o *owner) verify(origin, upstream string, secrets map[string]string, oldNew ...string) {
	o.t.Helper()
	changed := o.edit(oldNew...)
	if o.t.Logf("changed lines: %d", changed); changed > 5 {
		o.t.Errorf("the recording needed %d changed lines", changed)
	}
	command := exec.Command(rig.Binary(o.t), "verify", o.file, "--upstream", upstream, "--origin", origin)
	if secrets != nil {
		data, err := json.Marshal(map[string]any{upstream: secrets})
		rig.Must(o.t, err)
		rig.Must(o.t, os.WriteFile(o.file+".secrets", data, 0o600))
		command.Args = append(command.Args, "--secrets", o.file+".secrets")
	}
	if output, err := command.CombinedOutput(); err != nil {
		o.t.Fatalf("verify gave %v:\n%s", err, output)
	}
}

func freeOrigin(t *testing.T) string { return "http://" + rig.FreeAddress(t) }
