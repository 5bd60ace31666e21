// Package playwright holds the adapter for an agent that brings its own browser. Like the
// supervisor, it is untrusted: it asks the guardian, and the proxy enforces.
package playwright

import (
	"embed"
	"encoding/json"
	"regexp"
	"strings"

	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

//go:embed adapter/*.js
var sources embed.FS

var (
	siblingImport = regexp.MustCompile(`(?m)^(import|/\*\* @import) .* from "\./.*\n`)
	export        = regexp.MustCompile(`(?m)^export `)
)

// bounds is the limits of adapter/embedded.d.ts, with times in milliseconds.
var bounds = map[string]int64{
	"pageLoad": limits.PageLoad.Milliseconds(), "pageReady": limits.PageReady.Milliseconds(),
	"pageWait": limits.PageWait.Milliseconds(), "browserCall": limits.BrowserCall.Milliseconds(),
	"handover": limits.Handover.Milliseconds(), "obstacle": limits.Obstacle.Milliseconds(),
	"recheck": limits.Recheck.Milliseconds(), "glance": limits.Glance.Milliseconds(),
	"sendWait": limits.SendWait.Milliseconds(), "guardianAnswer": limits.GuardianAnswer.Milliseconds(),
	"decisionDefault": limits.DecisionDefault.Milliseconds(), "locatorDepth": limits.LocatorDepth,
	"pathEscapes": limits.PathEscapes, "maskedText": limits.MaskedText, "notices": limits.Notices,
}

// Module returns the adapter as one ES module, which imports only Node's own libraries.
func Module() string {
	var module strings.Builder
	module.WriteString("// Halfspan's Playwright adapter, as printed by `halfspan playwright`. Print it again after an upgrade.\n\n")
	for _, name := range []string{"protocol", "routes", "observe", "act", "traffic", "inputs", "session"} {
		source, err := sources.ReadFile("adapter/" + name + ".js")
		if err != nil {
			panic(err)
		}
		module.Write(export.ReplaceAll(siblingImport.ReplaceAll(source, nil), nil))
		module.WriteString("\n")
	}
	module.WriteString(constant("limits", bounds) + constant("observerScript", browser.ObserverScript()))
	module.WriteString("\nexport { open, Refused };\n")
	return module.String()
}

func constant(name string, value any) string {
	encoded, _ := json.Marshal(value) // Strings and numbers always encode.
	return "const " + name + " = " + string(encoded) + ";\n"
}
