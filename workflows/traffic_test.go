package workflows_test

import (
	"strings"
	"testing"

	"halfspan/workflows"
)

const trafficSite = "site: Shop\norigin: https://shop.example\nupstream: http://127.0.0.1:9000\n"

func TestTrafficMistakesAreNamed(t *testing.T) {
	t.Parallel()
	const widget = "{rules: [{answer: challenge}], challenge: {site_key: k, "
	for block, want := range map[string]string{
		"{rules: [{score: 2-29, answer: deny}]}":                      "trusted edge",
		"{rules: [{score: 29-2, answer: deny}]}":                      "low to high",
		"{rules: [{score: 0, answer: deny}]}":                         "1 or more",
		"{rules: [{score: , answer: allow}]}":                         "text",
		"{rules: [{networks: [office], answer: deny}]}":               "address or a range",
		"{rules: [{networks: [], answer: allow}]}":                    "empty",
		"{rules: [{networks: , answer: allow}]}":                      "empty",
		"{rules: [{user_agent: '*bot*', answer: deny}]}":              "wildcards",
		"{rules: [{answer: block}]}":                                  "deny",
		"{rules: [{answer: challenge}]}":                              "site_key",
		"{rules: [{answer: allow}, {user_agent: x, answer: deny}]}":   "no request reaches",
		"{rules: [" + strings.Repeat("{answer: enroll},", 201) + "]}": "at most 200",
		widget + "secret_env: 0x4-secret}}":                           "not the secret",
		widget + "secret_env: S, verify_url: 'http://v.example'}}":    "https",
	} {
		_, err := workflows.Parse("site.yaml", []byte(trafficSite+"traffic: "+block), workflows.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", block, err, want)
		}
	}
}
