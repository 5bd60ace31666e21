package agent_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
)

// The board's text is an amount here, and its code stays a string.
func TestInputsAsTheyAreTyped(t *testing.T) {
	t.Parallel()
	b := &board{}
	site := rig.Start(t, strings.Replace(boardSite, "text: {type: string, max_length: 80}", `text: {type: decimal, scale: 2, min: "0.01", max: "5000.00"}`, 1), b)
	a := newAgent(t, site.Origin, nil)
	a.open()
	for _, amount := range []string{`25`, `25.0`, `"25"`, `"25.00"`, `" 25.0 "`} {
		a.propose("done", a.call("ok", "start_task", object{"workflow": "post", "goal": "Post.", "again": true, "inputs": object{"text": json.RawMessage(amount), "code": 4711}}).Steps)
	}
	for _, amount := range []string{`"1,000"`, `"1.000"`, `"25,00"`, `"$25"`, `2.5e1`} {
		says(t, a.start("refused invalid_input", "post", object{"text": json.RawMessage(amount)}).Detail, "text must")
	}
	for amount, want := range map[string]string{"25": "done", "25.0": "done", "1,000": "text must be in plain digits"} {
		out, _ := halfspan(t, "run", site.Origin, "post", "--again", "--input", "text="+amount, "code=4711").CombinedOutput()
		says(t, string(out), want)
	}
	b.expect(t, slices.Repeat([]string{"25.004711"}, 7)...)
}

func TestSecretsAsNotepadSavesThem(t *testing.T) {
	t.Parallel()
	site, _ := rig.StartBank(t)
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		fmt.Sprintf("\r\n%s/:\r\n\r\n  User: %s \r\n  PASSWORD:\t%s\r\n", strings.ToUpper(site.Origin), bank.User, bank.Password))
	rig.Must(t, err)
	// The task is refused, on the page that only a signed-in customer sees.
	out, _ := halfspan(t, "run", site.Origin, "transfer", "--secrets", writeFile(t, "secrets.yaml", text), "--json", "--input", "from=savings", "to=savings", "amount=1").CombinedOutput()
	says(t, string(out), `"route":"accounts"`)
}
