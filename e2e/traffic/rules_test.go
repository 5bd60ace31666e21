package traffic_test

import (
	"net/http"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

func TestMain(m *testing.M) { rig.Main(m) }

const shop = `
site: Shop
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:9000
login: {cookies: [sid]}
routes:
  home: {path: /home, controls: {go: {role: button, name: Go}}}
operations:
  pay:
    request: POST /pay
    inputs: {amount: {type: decimal, max: 500}}
    everyone: {amount: {max: 1000}}
    form: {amount: {input: amount}}
workflows:
  pay: {steps: {click: home.go, sends: pay}}
`

const trustedEdge = "edge: {preset: cloudflare, networks: [127.0.0.1]}\n"

var (
	home        = rig.Get("/home")
	application = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
)

// expect sends the request, and checks that the application received it if and only if it was not refused.
func expect(t *testing.T, r *rig.Rig, b rig.Browser, request rig.Request, want protocol.Code) rig.Response {
	t.Helper()
	before, arrivals := len(r.App.Received()), 0
	if want == "" {
		arrivals = 1
	}
	response := b.Send(request)
	if got := len(r.App.Received()) - before; response.Refusal != want || got != arrivals {
		t.Errorf("%s %s %v: refusal %q and %d received, want %q and %d", request.Method, request.Target, request.Header, response.Refusal, got, want, arrivals)
	}
	return response
}

func TestTheFirstMatchingRuleAnswers(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, shop+trustedEdge+`traffic:
  rules:
    - {networks: 198.51.100.7, answer: allow}
    - {networks: [198.51.100.0/24, "2001:db8::/32"], answer: deny}
    - {user_agent: [ExampleBot], answer: enroll}
    - {user_agent: Scraper, score: 30-50, answer: deny}
    - {score: 2-29, answer: deny}
`, application)
	person, agent := rig.NewBrowser(t, r.Origin), rig.NewAgent(t, r.Origin).Browser
	from := func(request rig.Request, address string) rig.Request {
		return request.With("Cf-Connecting-Ip", address)
	}
	scored := func(score string) rig.Request { return home.With("Cf-Bot-Score", score) }
	for _, b := range []rig.Browser{person, agent} {
		expect(t, r, b, home, "")
		expect(t, r, b, from(scored("5"), "198.51.100.7"), "")
		expect(t, r, b, from(home, "198.51.100.8"), protocol.TrafficDenied)
		expect(t, r, b, from(home, "2001:db8::1"), protocol.TrafficDenied)
		expect(t, r, b, scored("2"), protocol.TrafficDenied)
		expect(t, r, b, scored("29"), protocol.TrafficDenied)
		expect(t, r, b, scored("30"), "")
		expect(t, r, b, scored("30").With("User-Agent", "scraper"), protocol.TrafficDenied)
		expect(t, r, b, scored("51").With("User-Agent", "scraper"), "")
	}

	bot := home.With("User-Agent", "Mozilla/5.0 (EXAMPLEBOT/2)")
	if refusal := expect(t, r, person, bot, protocol.EnrollRequired); !strings.Contains(refusal.Body, protocol.GuidePath) {
		t.Errorf("the refusal does not point to the guide: %s", refusal.Body)
	}
	expect(t, r, agent, bot, "")
	expect(t, r, agent, bot.With("Cf-Bot-Score", "5"), protocol.TrafficDenied)
	expect(t, r, person, bot.With("Cookie", protocol.MarkerCookie+"=invented"), protocol.InvalidMarker)

	// To be allowed is no permission.
	expect(t, r, agent, from(rig.Form("/pay", "amount=5"), "198.51.100.7"), protocol.PermitRequired)
	expect(t, r, person, from(rig.Form("/pay", "amount=5000"), "198.51.100.7"), protocol.RequestMismatch)

	for _, path := range []string{protocol.GuidePath, protocol.ManifestPath} {
		if got := person.Send(from(rig.Get(path), "198.51.100.8")); got.Status != http.StatusOK {
			t.Errorf("%s answers %d to a denied client", path, got.Status)
		}
	}
	if strings.Contains(r.Evidence(), string(protocol.TrafficDenied)) {
		t.Error("a traffic refusal reached the database")
	}
	expect(t, r, person, rig.Form(protocol.ChallengePath, ""), protocol.NotFound)
}

func TestAForgedScoreOrAddressChangesNothing(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, shop+`edge: {preset: cloudflare, networks: [192.0.2.0/24]}
traffic:
  rules:
    - {score: 90-99, answer: allow}
    - {networks: 198.51.100.7, answer: allow}
    - {score: 1-29, answer: deny}
    - {user_agent: Scraper, answer: deny}
`, application)
	b, scraper := rig.NewBrowser(t, r.Origin), home.With("User-Agent", "Scraper")
	expect(t, r, b, home.With("Cf-Bot-Score", "5"), "")
	expect(t, r, b, scraper.With("Cf-Bot-Score", "99"), protocol.TrafficDenied)
	expect(t, r, b, scraper.With("Cf-Connecting-Ip", "198.51.100.7").With("X-Forwarded-For", "198.51.100.7"), protocol.TrafficDenied)
}

func TestRulesRefuseNothingUnlessEnforced(t *testing.T) {
	t.Parallel()
	const rules = "traffic: {rules: {answer: deny}}\n"
	r := rig.Start(t, shop+rules+"enforce: false\n", application)
	b := rig.NewBrowser(t, r.Origin)
	expect(t, r, b, home, "")
	rig.Must(t, r.Publish(shop+rules))
	expect(t, r, b, home, protocol.TrafficDenied)
}
