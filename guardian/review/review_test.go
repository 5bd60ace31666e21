package review_test

import (
	"strings"
	"testing"

	"halfspan/guardian/review"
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
