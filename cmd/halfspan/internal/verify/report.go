package verify

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"

	"halfspan/guardian/protocol"
	"halfspan/supervisor"
	"halfspan/workflows/page"
)

// hints speak to the owner, where a refusal's own next step speaks to an agent.
var hints = map[protocol.Code]string{
	protocol.SignInFailed:      "Give --secrets a file with the staging account under the staging address or the site's origin, and check login.steps.",
	protocol.RequestMismatch:   "Make the operation's fields say what the page really sends.",
	protocol.UnlistedWrite:     "List the request under operations or unguarded, and name it in the step's sends.",
	protocol.UncertainDispatch: "If the write went through, make the succeeds rule match the response.",
	protocol.CompanyRefused:    "If the company check verifies signatures, give --keys a key file that it accepts.",
	protocol.NothingSent:       "Check the example's values, and that the step's sends name what the page really sends.",
}

// explain names the step, its locator and the nearest candidates, and saves a screenshot.
func (s *staging) explain(result supervisor.Result, stuck supervisor.Diagnosis, screenshot string) {
	if step := stuck.Step; step.Control != "" {
		s.say("last step:  %s, %s %s.%s", step.ID, step.Action, step.Route, step.Control)
		s.say("locator:    %s", asYAML(stuck.Locator))
	}
	if stuck.Path != "" {
		s.say("page:       %s (%s)", stuck.Path, cmp.Or(stuck.Route, "no configured route"))
	}
	for _, candidate := range stuck.Nearest {
		s.say("nearest:    %s", asYAML(candidate))
	}
	if result.HTTPStatus != 0 {
		s.say("response:   HTTP %d", result.HTTPStatus)
	}
	for _, alert := range result.Untrusted.Alerts {
		s.say("page says:  %q", alert)
	}
	for _, notice := range result.Untrusted.Notices {
		s.say("noticed:    %q", notice.Text)
	}
	if stuck.Screenshot != nil {
		if err := os.WriteFile(screenshot, stuck.Screenshot, 0o600); err != nil {
			screenshot = err.Error()
		}
		s.say("screenshot: %s", screenshot)
	}
	if hint := hints[result.Code]; hint != "" {
		s.say("%s", hint)
	}
}

var jsonKey = regexp.MustCompile(`([{,])"(\w+)":`)

// asYAML writes a locator on one line that can be pasted into the site file.
func asYAML(locator page.Locator) string {
	encoded, _ := json.Marshal(locator) // It holds only strings.
	return "{" + jsonKey.ReplaceAllString(string(encoded), "$1 $2: ")[2:]
}
