package owner_test

import "testing"

func TestVerifyIgnoresTrafficRules(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.edit("\nworkflows:", "\ntraffic: {rules: {answer: deny}, challenge: {site_key: k, secret_env: UNSET_WIDGET_SECRET}}\nworkflows:")
	d.verify(true)
}
