package review_test

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"halfspan/guardian/review"
	"halfspan/guardian/review/scripted"
	"halfspan/workflows"
)

func TestAMissingKeyIsNamed(t *testing.T) {
	for provider, variable := range map[string]string{"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"} {
		t.Setenv(variable, "")
		if _, err := review.New(&workflows.Review{Provider: provider}); err == nil || !strings.Contains(err.Error(), variable) {
			t.Errorf("%s gave %v", provider, err)
		}
	}
}

func TestTheReasonIsBoundedInTheSchemaWhereTheServerTakesThat(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		provider, model string
		inSchema        bool
	}{{"openai", "m", true}, {"openai", "ft:m", false}, {"anthropic", "m", false}} {
		server := httptest.NewServer(scripted.New(func(prompt string) scripted.Answer {
			if strings.Contains(prompt, `"maxLength":600`) != c.inSchema || !strings.Contains(prompt, "at most 600 characters") {
				t.Errorf("%v was sent %s", c, prompt)
			}
			return scripted.Answer{Verdict: "allow", Reason: strings.Repeat("é", 601)}
		}))
		defer server.Close()
		settings := &workflows.Review{Provider: c.provider, Model: c.model, BaseURL: server.URL, Timeout: time.Minute}
		panel, err := review.NewWithKey(settings, func(string) string { return "key" })
		if err != nil {
			t.Fatal(err)
		}
		if got := panel.Judge(t.Context(), review.Case{}); got.Verdict != review.Allow || strings.Count(got.Reason, "é") != 600 {
			t.Errorf("%v gave %+v", c, got)
		}
	}
}
