package bank_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/bank"
)

// A visitor is a plain HTTP client that keeps its cookies and the last CSRF token that it saw.
type visitor struct {
	t      *testing.T
	origin string
	client *http.Client
	csrf   string
}

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

func visit(t *testing.T, b *bank.Bank) *visitor {
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	jar, _ := cookiejar.New(nil)
	return &visitor{t: t, origin: server.URL, client: &http.Client{Jar: jar}}
}

func (v *visitor) expect(method, path string, header http.Header, body string, status int, text string) {
	v.t.Helper()
	request, _ := http.NewRequestWithContext(v.t.Context(), method, v.origin+path, strings.NewReader(body))
	request.Header = header
	response, err := v.client.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode != status || !strings.Contains(string(answer), text) {
		v.t.Fatalf("%s %s: want %d with %q, got %d:\n%s", method, path, status, text, response.StatusCode, answer)
	}
	if m := csrfField.FindSubmatch(answer); m != nil {
		v.csrf = string(m[1])
	}
}

func (v *visitor) get(path, text string) {
	v.t.Helper()
	v.expect(http.MethodGet, path, http.Header{}, "", http.StatusOK, text)
}

func (v *visitor) post(path, form string, status int, text string) {
	v.t.Helper()
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	v.expect(http.MethodPost, path, header, form+"&csrf="+v.csrf, status, text)
}

func (v *visitor) cookie() string {
	address, _ := url.Parse(v.origin)
	return v.client.Jar.Cookies(address)[0].Value
}

func (v *visitor) signIn() {
	v.t.Helper()
	v.get("/", "User name")
	before := v.cookie()
	v.post("/login", "user="+bank.User+"&password="+bank.Password, http.StatusOK, "New transfer")
	if v.cookie() == before {
		v.t.Fatal("the cookie did not rotate at sign-in")
	}
}

func TestTransfer(t *testing.T) {
	t.Parallel()
	b := bank.New(bank.Options{})
	v := visit(t, b)
	v.get("/_staging/ledger", `{"transfers":[]}`)
	v.get("/static/bank.css", ":root")
	v.get("/login", "Sign in")
	v.post("/login", "user="+bank.User+"&password=wrong", http.StatusUnprocessableEntity, `role="alert"`)
	v.signIn()

	const order = "from=checking&to=savings&amount=25&memo=%3Cb%3E"
	v.get("/transfers/new", "Everyday Checking")
	v.post("/transfers/review", order, http.StatusOK, `name="amount" value="25.00"`)
	v.post("/transfers", order+"&csrf=forged", http.StatusForbidden, "expired")
	v.post("/transfers", "from=checking&to=savings&amount=1e2", http.StatusUnprocessableEntity, "dollars and cents")
	v.post("/transfers", "from=checking&to=savings&amount=5000.01", http.StatusUnprocessableEntity, "Insufficient funds")
	b.SetFee("0.10")
	v.post("/transfers", order, http.StatusOK, "&lt;b&gt;")
	v.get("/accounts", "$4,974.90")
	want := bank.Order{From: "checking", To: "savings", Amount: "25.00", Memo: "<b>"}
	if ledger := b.Ledger(); len(ledger) != 1 || ledger[0].Order != want {
		t.Fatalf("ledger: %+v", ledger)
	}

	v.post("/logout", "", http.StatusOK, "User name")
	v.post("/login", "user="+bank.SecondUser+"&password="+bank.SecondPassword, http.StatusOK, "No transfers yet")
	v.expect(http.MethodGet, "/transfers/"+b.Ledger()[0].ID, http.Header{}, "", http.StatusNotFound, "no transfer")
}

func TestCompanyCheck(t *testing.T) {
	t.Parallel()
	public, private, _ := ed25519.GenerateKey(nil)
	v := visit(t, bank.New(bank.Options{CheckKey: public}))
	const body = `{"operation":"transfer","inputs":{"from":"checking","to":"landlord","amount":"25.00"}}`
	ask := func(signedBody string, at time.Time, status int, text string) {
		t.Helper()
		signature := ed25519.Sign(private, fmt.Appendf(nil, "call-1.%d.%s", at.Unix(), signedBody))
		v.expect(http.MethodPost, "/halfspan/quote", http.Header{
			"Webhook-Id":        {"call-1"},
			"Webhook-Timestamp": {fmt.Sprint(at.Unix())},
			"Webhook-Signature": {"v1a,b2xk v1a," + base64.StdEncoding.EncodeToString(signature)},
		}, body, status, text)
	}
	ask(body, time.Now(), http.StatusUnauthorized, "not signed in")
	v.signIn()
	ask(body, time.Now(), http.StatusOK, `{"facts":{"fee":"0.00","from_name":"Everyday Checking","to_name":"Landlord"},"subject":"customer"}`)
	ask(body+" ", time.Now(), http.StatusUnauthorized, "signature")
	ask(body, time.Now().Add(-6*time.Minute), http.StatusUnauthorized, "signature")
}
