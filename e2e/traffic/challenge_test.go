package traffic_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

const secretEnv, secret = "TRAFFIC_TEST_SECRET", "widget-secret"

// challenged starts a site that challenges everyone, with a local siteverify whose answer the token chooses.
func challenged(t *testing.T) (r *rig.Rig, calls *atomic.Int64) {
	t.Helper()
	rig.Must(t, os.Setenv(secretEnv, secret)) //nolint:usetesting // Parallel tests share the one value.
	calls = new(atomic.Int64)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		if r.PostFormValue("secret") != secret || r.PostFormValue("remoteip") == "" {
			t.Errorf("siteverify received %v", r.PostForm)
		}
		success, hostname, action := true, "127.0.0.1", "halfspan"
		switch r.PostFormValue("response") {
		case "good":
		case "other-host":
			hostname = "other.example"
		case "other-action":
			action = "login"
		case "broken":
			w.WriteHeader(http.StatusInternalServerError)
		case "not-json":
			fmt.Fprint(w, "<html>")
		case "silent":
			<-r.Context().Done()
		default:
			success = false
		}
		fmt.Fprintf(w, `{"success": %t, "hostname": %q, "action": %q}`, success, hostname, action)
	}))
	t.Cleanup(provider.Close)
	return rig.Start(t, shop+trustedEdge+`traffic:
  challenge: {site_key: public-key, secret_env: `+secretEnv+`, verify_url: "`+provider.URL+`"}
  rules:
    - {answer: challenge}
    - {score: 2-9, answer: deny}
`, application), calls
}

func answer(token, back string) rig.Request {
	return rig.Form(protocol.ChallengePath, url.Values{"cf-turnstile-response": {token}, "return": {back}}.Encode())
}

func navigation(request rig.Request) rig.Request { return request.With("Sec-Fetch-Mode", "navigate") }

func TestAPassClearsOneClient(t *testing.T) {
	t.Parallel()
	r, _ := challenged(t)
	b := rig.NewBrowser(t, r.Origin)
	if got := expect(t, r, b, home, protocol.ChallengeRequired).Header.Get("Content-Type"); got != "application/problem+json" {
		t.Errorf("a script got %s", got)
	}
	page := expect(t, r, b, navigation(rig.Get(`/home?a=1&b="><i>`)), protocol.ChallengeRequired).Body
	for _, want := range []string{`data-sitekey="public-key"`, `data-action="halfspan"`, `value="/home?a=1&amp;b=&#34;&gt;&lt;i&gt;"`} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s:\n%s", want, page)
		}
	}
	page = expect(t, r, b, navigation(rig.Form("/pay", "amount=5")).With("Referer", r.Origin+"/home"), protocol.ChallengeRequired).Body
	if !strings.Contains(page, "was not sent") || !strings.Contains(page, `value="/home"`) {
		t.Errorf("a form's challenge does not lead back to the form:\n%s", page)
	}

	passed := b.Send(answer("good", "/home?a=1"))
	if passed.Header.Get("Location") != r.Origin+"/home?a=1" || !strings.Contains(passed.Header.Get("Set-Cookie"), "HttpOnly") {
		t.Fatalf("a pass gave %d %v", passed.Status, passed.Header)
	}
	expect(t, r, b, home.With("Cookie", "a=1; "+b.Cookie()+"; b=2"), "")
	if got := r.App.Received()[0].Header.Get("Cookie"); got != "a=1; b=2" {
		t.Errorf("the application saw the cookies %q", got)
	}
	expect(t, r, b, home.With("User-Agent", "Another"), protocol.ChallengeRequired)
	expect(t, r, b, home.With("Cf-Connecting-Ip", "198.51.100.7"), protocol.ChallengeRequired)
	expect(t, r, b, home.With("Cookie", b.Cookie()+"A"), protocol.ChallengeRequired)

	for life, want := range map[time.Duration]protocol.Code{time.Hour: "", -time.Second: protocol.ChallengeRequired} {
		token := r.Guardian.Sites()[0].IssueClearance(netip.MustParseAddr("127.0.0.1"), "Browser", time.Now().Add(life))
		expect(t, r, b, home.With("User-Agent", "Browser").With("Cookie", protocol.ClearanceCookie+"="+token), want)
	}
	for _, back := range []string{"https://other.example/", "//other.example", `/\other.example`, "/\t/other.example", "@other.example", ""} {
		if got := b.Send(answer("good", back)).Header.Get("Location"); got != r.Origin+"/" {
			t.Errorf("%q leads to %q", back, got)
		}
	}
}

func TestAPassGrantsNoPermission(t *testing.T) {
	t.Parallel()
	r, _ := challenged(t)
	person, agent := rig.NewBrowser(t, r.Origin), rig.NewAgent(t, r.Origin).Browser
	for _, b := range []rig.Browser{person, agent} {
		expect(t, r, b, home, protocol.ChallengeRequired)
		b.Send(answer("good", "/"))
		expect(t, r, b, home, "")
		expect(t, r, b, home.With("Cf-Bot-Score", "5"), protocol.TrafficDenied)
	}
	expect(t, r, agent, rig.Form("/pay", "amount=5"), protocol.PermitRequired)
	expect(t, r, agent, rig.Form("/other", "a=1"), protocol.UnlistedWrite)
	expect(t, r, person, rig.Form("/pay", "amount=5000"), protocol.RequestMismatch)
	expect(t, r, person, rig.Form("/pay", "amount=5"), "")
}

func TestOnlyTheProvidersYesIsAPass(t *testing.T) {
	t.Parallel()
	r, calls := challenged(t)
	b := rig.NewBrowser(t, r.Origin)
	for _, request := range []rig.Request{
		answer("", "/"), answer(strings.Repeat("a", limits.ChallengeToken+1), "/"), answer("good", strings.Repeat("a", limits.ChallengeForm)),
		answer("good", "/").With("Sec-Fetch-Site", "cross-site"),
	} {
		expect(t, r, b, request, protocol.ChallengeFailed)
	}
	if calls.Load() != 0 {
		t.Errorf("forms that cannot pass caused %d verify calls", calls.Load())
	}
	for token, want := range map[string]protocol.Code{
		"spent": protocol.ChallengeFailed, "other-host": protocol.ChallengeFailed, "other-action": protocol.ChallengeFailed,
		"broken": protocol.Unavailable, "not-json": protocol.Unavailable, "silent": protocol.Unavailable,
	} {
		if page := expect(t, r, b, navigation(answer(token, "/home")), want).Body; !strings.Contains(page, `value="/home"`) {
			t.Errorf("%s: no second try is offered:\n%s", token, page)
		}
	}
	if b.Cookie() != "" {
		t.Errorf("a failure set %s", b.Cookie())
	}
}

func TestVerifyCallsAreLimitedByAddress(t *testing.T) {
	t.Parallel()
	r, calls := challenged(t)
	b, sent := rig.NewBrowser(t, r.Origin), int64(0)
	for ; b.Send(answer("spent", "/")).Refusal != protocol.RateLimited; sent++ {
		if sent > 2*limits.ChallengeBurst {
			t.Fatal("there is no limit")
		}
	}
	if sent < limits.ChallengeBurst || calls.Load() != sent {
		t.Errorf("%d answers before the limit caused %d calls", sent, calls.Load())
	}
	if got := b.Send(answer("good", "/").With("Cf-Connecting-Ip", "198.51.100.7")); got.Status != http.StatusSeeOther {
		t.Errorf("another address got %d", got.Status)
	}
}

func TestServeNeedsTheSecret(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const rules = "traffic: {rules: {answer: challenge}, challenge: {site_key: k, secret_env: UNSET_WIDGET_SECRET}}\n"
	rig.Must(t, os.WriteFile(filepath.Join(dir, "site.yaml"), []byte(strings.Replace(shop, "127.0.0.1:8080", rig.FreeAddress(t), 1)+rules), 0o600))
	serve := exec.CommandContext(t.Context(), rig.Binary(t), "serve", "site.yaml")
	serve.Dir, serve.Env = dir, append(os.Environ(), "DATABASE_URL="+storetest.URL(t))
	if output, err := serve.CombinedOutput(); err == nil || !strings.Contains(string(output), "set UNSET_WIDGET_SECRET") {
		t.Errorf("serve ended with %v: %s", err, output)
	}
}
