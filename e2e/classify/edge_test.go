package classify_test

import (
	"net/http"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestOnlyTheEdgeMarksAnAgent(t *testing.T) {
	t.Parallel()
	for preset, marks := range map[string]http.Header{
		"cloudflare": {"Cf-Verified-Bot": {"true"}, "X-Verified-Bot-Category": {"AI Assistant"}},
		"fastly":     {"X-Verified-Bot": {"1"}, "X-Verified-Bot-Category": {"AI-FETCHER"}},
		"aws_waf":    {"X-Amzn-Waf-Verified-Bot": {"true"}, "X-Amzn-Waf-Bot-Category": {"ai"}},
	} {
		for network, want := range map[string]int{"127.0.0.1": 0, "192.0.2.0/24": 1} {
			t.Run(preset+" at "+network, func(t *testing.T) {
				t.Parallel()
				site := string(bank.SiteFile) + "\nedge: {preset: " + preset + ", networks: [" + network + "]}\n"
				r := rig.Start(t, site, http.NotFoundHandler())
				request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.Origin+"/unlisted", nil)
				rig.Must(t, err)
				request.Header = marks.Clone()
				response, err := http.DefaultClient.Do(request)
				rig.Must(t, err)
				rig.Must(t, response.Body.Close())
				if got := r.App.Count(http.MethodPost, "/unlisted"); got != want {
					t.Errorf("the application received %d writes, want %d", got, want)
				}
				for _, received := range r.App.Received() {
					for name := range marks {
						if received.Header.Get(name) != "" {
							t.Errorf("a forged %s reached the application", name)
						}
					}
				}
			})
		}
	}
}
