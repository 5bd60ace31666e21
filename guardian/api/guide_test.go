package api_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A reader knows nothing of Halfspan but the guide's text. It runs the guide's own commands.
type reader struct {
	t         *testing.T
	guide     string
	variables map[string]string
	page      string
}

// run runs the nth command of the numbered section.
func (r *reader) run(section, nth int, variables ...string) string {
	r.t.Helper()
	for i := 0; i < len(variables); i += 2 {
		r.variables[variables[i]] = variables[i+1]
	}
	_, text, _ := strings.Cut(r.guide, fmt.Sprintf("\n## %d. ", section))
	cmd := exec.Command("sh", "-uc", regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(text, -1)[nth][1])
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range r.variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	output, err := cmd.CombinedOutput()
	if err != nil || strings.Contains(string(output), `"next":"`) {
		r.t.Fatalf("section %d gave %v: %s", section, err, output)
	}
	return string(output)
}

func (r *reader) member(answer string, path ...string) string {
	r.t.Helper()
	var value any
	rig.Must(r.t, json.Unmarshal([]byte(answer), &value))
	for _, name := range path {
		value = value.(map[string]any)[name]
	}
	return fmt.Sprint(value)
}

var (
	stepLine    = regexp.MustCompile("(?m)^- Step `(\\w+)`: \\w+ control `(\\w+)` on route `(\\w+)` at `(\\S+)`.*?(?:effects (\\[.*\\]))?$(?:\n  - Sends `(\\w+) (\\S+)` \\((.*?)\\): form (.*))?")
	listedField = regexp.MustCompile("`(\\w+)` \\(")
)

// body fills the listed fields from what the reader was given, and otherwise from the page.
func (r *reader) body(listed string, given map[string]string) string {
	form := url.Values{}
	for _, field := range listedField.FindAllStringSubmatch(listed, -1) {
		value, ok := given[field[1]]
		if !ok {
			value = regexp.MustCompile(`name="` + field[1] + `" value="([^"]*)"`).FindStringSubmatch(r.page)[1]
		}
		form.Set(field[1], value)
	}
	return form.Encode()
}

func (r *reader) cookie() string {
	jar, err := os.ReadFile(r.variables["JAR"])
	rig.Must(r.t, err)
	var pairs []string
	for line := range strings.Lines(string(jar)) {
		if columns := strings.Split(strings.TrimSpace(line), "\t"); len(columns) == 7 {
			pairs = append(pairs, columns[5]+"="+columns[6])
		}
	}
	return strings.Join(pairs, "; ")
}

func TestCurlAndTheGuideAreEnoughForATransfer(t *testing.T) {
	t.Parallel()
	site, b := rig.StartBank(t)
	r := &reader{t: t, guide: rig.NewBrowser(t, site.Origin).Send(rig.Get(protocol.GuidePath)).Body}
	r.variables = map[string]string{
		"SITE": regexp.MustCompile("`\\$SITE` is `(.*?)`").FindStringSubmatch(r.guide)[1], "JAR": filepath.Join(t.TempDir(), "jar"),
		"TYPE": regexp.MustCompile("`\\$TYPE` is `(.*?)`").FindStringSubmatch(r.guide)[1], "PREVIOUS": "null", "COUNT": "1",
	}
	signIn, workflow, _ := strings.Cut(r.guide, "## Workflow `transfer`")

	r.variables["TOKEN"] = r.member(r.run(1, 0), "token")
	steps := stepLine.FindAllStringSubmatch(signIn, -1)
	submit := steps[len(steps)-1]
	r.page = r.run(2, 0, "PAGE", submit[4])
	r.run(2, 1, "TARGET", submit[7], "BODY", r.body(submit[9], map[string]string{"user": bank.User, "password": bank.Password}))

	inputs := map[string]string{"from": "checking", "to": "landlord", "amount": "25.00", "memo": "Rent & rates"}
	encoded, err := json.Marshal(inputs)
	rig.Must(t, err)
	started := r.run(3, 0, "WORKFLOW", "transfer", "GOAL", "Pay the rent", "INPUTS", string(encoded))
	r.variables["TASK"] = r.member(started, "task", "id")
	rig.Must(t, site.Owner().Approve(t.Context(), r.member(started, "task", "approval", "url")))
	if status := r.member(r.run(4, 0), "task", "approval", "status"); status != "approved" {
		t.Fatalf("the approval is %s", status)
	}

	var at string
	for n, step := range stepLine.FindAllStringSubmatch(workflow, -1) {
		if at != step[4] {
			r.page, at = r.run(2, 0, "PAGE", step[4]), step[4]
		}
		effects := "[" + strings.Trim(step[5], "[]") + "]"
		local := r.member(r.run(5, 0, "N", fmt.Sprint(n+1), "STEP", step[1], "CONTROL", step[2], "ROUTE", step[3], "EFFECTS", effects), "permit")
		r.variables["LOCAL"], r.variables["PREVIOUS"] = local, `{"permit": "`+local+`", "done": true}`
		switch body := r.body(step[9], inputs); step[8] {
		case "no permit":
			r.page, at = r.run(2, 1, "TARGET", step[7], "BODY", body), step[7]
		case "needs a permit":
			cleared := r.run(6, 0, "METHOD", step[6], "TARGET", step[7], "COOKIE", r.cookie(), "BODY", body, "BODY_JSON", `"`+body+`"`)
			r.run(6, 1, "PERMIT", r.member(cleared, "permit"))
		}
	}
	if status := r.member(r.run(7, 0), "task", "status"); status != "done" || len(b.Ledger()) != 1 || b.Ledger()[0].Memo != inputs["memo"] {
		t.Errorf("the task is %s, and the ledger %v", status, b.Ledger())
	}
}
