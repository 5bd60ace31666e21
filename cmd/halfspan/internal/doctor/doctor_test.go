package doctor

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/e2e/rig"
	"halfspan/guardian/permit"
	"halfspan/store/storetest"
	"halfspan/workflows"
)

const secret = "a-secret-for-these-tests-0123456789"

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"DOCTOR_SECRET": secret, "DOCTOR_OTHER": secret + "-other"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	rig.Main(m)
}

func want(t *testing.T, got Finding, status Status, words string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Detail, words) || (status != OK && got.Next == "") || strings.Contains(got.String(), secret) {
		t.Errorf("got %s\nwant %s with %q", got, status, words)
	}
}

var page = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	w.Write([]byte("<head></head>Hello"))
})

const shop = "site: Shop\norigin: http://127.0.0.1:1\nupstream: http://127.0.0.1:2\n"

func at(t *testing.T, file, origin, upstream string) deployment {
	t.Helper()
	site, err := workflows.Parse("site.yaml", []byte(file), workflows.Options{Origin: origin, Upstream: upstream})
	rig.Must(t, err)
	return newDeployment(site, nil)
}

func address(t *testing.T, text string) *url.URL {
	parsed, err := url.Parse(text)
	rig.Must(t, err)
	return parsed
}

func TestHealthyDeployment(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	console, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	app, dir := rig.NewApp(t, page), t.TempDir()
	path := filepath.Join(dir, "site.yaml")
	rig.Must(t, os.WriteFile(path, fmt.Appendf(nil, "site: Shop\norigin: http://%s\nupstream: %s\nconsole: http://localhost:%d\n",
		listener.Addr(), app.URL, console.Addr().(*net.TCPAddr).Port), 0o600))
	config := server.Config{Listener: listener, ConsoleListener: console, Log: slog.New(slog.DiscardHandler)}
	config.Dir = dir
	config.Sites, err = server.Load([]string{path}, false)
	rig.Must(t, err)
	config.Console = config.Sites[0].Site.Console
	running, err := server.Start(t.Context(), config)
	rig.Must(t, err)
	defer func() { rig.Must(t, running.StopBy(t.Context())) }()

	findings := Examine(t.Context(), path, server.Storage{Dir: dir})
	if len(findings) != 10 {
		t.Errorf("got %v", findings)
	}
	for _, finding := range findings {
		want(t, finding, OK, "")
	}
	for _, request := range app.Received() {
		if request.Method != http.MethodGet {
			t.Errorf("doctor sent %s", request.Method)
		}
	}
}

func TestNothingThere(t *testing.T) {
	t.Setenv("HALFSPAN_BROWSER", filepath.Join(t.TempDir(), "none"))
	dir := t.TempDir()
	findings := Examine(t.Context(), filepath.Join(dir, "site.yaml"), server.Storage{Dir: dir})
	want(t, findings[0], Failed, "cannot read the site file")
	want(t, findings[1], Failed, "HALFSPAN_BROWSER")
	want(t, findings[2], Failed, "no private PostgreSQL")
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Errorf("doctor made %v", made)
	}
}

func TestDatabase(t *testing.T) {
	t.Parallel()
	where := server.Storage{Dir: t.TempDir(), DatabaseURL: "postgres://me:" + secret + "@" + rig.FreeAddress(t) + "/none"}
	want(t, checkStorage(t.Context(), where)[0], Failed, "cannot be reached")

	where.DatabaseURL = rig.Start(t, shop, page).DatabaseURL
	want(t, checkStorage(t.Context(), where)[1], Failed, "cannot be read")
	if made, _ := os.ReadDir(where.Dir); len(made) > 0 {
		t.Errorf("doctor made %v", made)
	}
	_, err := permit.LoadKeys(server.KeyFile(where.Dir))
	rig.Must(t, err)
	want(t, checkStorage(t.Context(), where)[1], Failed, "lacks this database's key")

	storetest.Exec(t, where.DatabaseURL, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database()); END $$`)
	s, err := inspect(t.Context(), where.DatabaseURL)
	rig.Must(t, err)
	s.Fsync = "on"
	want(t, s.checkDatabase(), Warning, "synchronous_commit is off")
	want(t, survey{Major: 15, Fsync: "off"}.checkDatabase(), Failed, "fsync")
	want(t, survey{Major: 12, Fsync: "on"}.checkDatabase(), Warning, "older")
	want(t, survey{Standby: true}.checkDatabase(), Failed, "standby")
	want(t, survey{Ahead: -time.Minute}.checkClock(), Failed, "1m")
	want(t, survey{Ahead: 5 * time.Second}.checkClock(), Warning, "5s")
	want(t, survey{Ahead: 5 * time.Second, Margin: 4 * time.Second}.checkClock(), OK, "5s")
}

func TestOriginAndConsole(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, shop, page)
	want(t, at(t, shop+"# edited\n", r.Origin, r.App.URL).checkOrigin(t.Context()), Failed, "serves revision")
	want(t, at(t, shop, r.App.URL, "").checkOrigin(t.Context()), Failed, "not as Halfspan does")
	want(t, at(t, shop, "http://"+rig.FreeAddress(t), "").checkOrigin(t.Context()), Failed, "does not answer")

	byName := strings.NewReplacer("127.0.0.1", "localhost").Replace
	for _, c := range [][3]string{
		{r.Origin, byName(r.App.URL), "not as this site's console"},
		{r.Origin, strings.Replace(r.Console, "localhost", "other.localhost", 1), "not as this site's console"},
		{r.Origin, byName("http://" + rig.FreeAddress(t)), "does not answer"},
		{r.Origin, r.App.URL, "IP address"},
		{byName(r.Origin), r.Console, "shares"},
		{r.Origin, "http://console.example", "plain http"},
	} {
		d := deployment{&workflows.Site{Origin: address(t, c[0]), Console: address(t, c[1])}, loopbackOnly(t)}
		want(t, d.checkPasskeys(t.Context()), Failed, c[2])
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func loopbackOnly(t *testing.T) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if !isLocal(r.URL) {
			t.Fatalf("doctor asked for %s", r.URL)
		}
		return newDeployment(nil, nil).transport.RoundTrip(r)
	})
}

func TestTLS(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	for _, c := range []struct {
		name    string
		life    time.Duration
		trusted bool
		status  Status
		words   string
	}{
		{"localhost", 90 * day, true, OK, "is trusted"},
		{"localhost", 3 * day, true, Warning, "expires"},
		{"localhost", -day, true, Failed, "expired"},
		{"other.example", 90 * day, true, Failed, "not localhost"},
		{"localhost", 90 * day, false, Failed, "unknown authority"},
	} {
		public, key, err := ed25519.GenerateKey(nil)
		rig.Must(t, err)
		template := &x509.Certificate{DNSNames: []string{c.name}, NotBefore: time.Now().Add(-2 * day), NotAfter: time.Now().Add(c.life)}
		der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
		rig.Must(t, err)
		leaf, err := x509.ParseCertificate(der)
		rig.Must(t, err)
		roots := x509.NewCertPool()
		if c.trusted {
			roots.AddCert(leaf)
		}
		site := httptest.NewUnstartedServer(page)
		site.Config.ErrorLog = log.New(io.Discard, "", 0)
		site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
		site.StartTLS()
		t.Cleanup(site.Close)
		origin := address(t, strings.Replace(site.URL, "127.0.0.1", "localhost", 1))
		want(t, newDeployment(&workflows.Site{Origin: origin}, roots).checkTLS(t.Context()), c.status, c.words)
	}
	want(t, deployment{&workflows.Site{Origin: address(t, "http://shop.example")}, loopbackOnly(t)}.checkTLS(t.Context()), Failed, "in the clear")
}

func TestEdge(t *testing.T) {
	t.Parallel()
	bySecret := shop + "edge: {preset: cloudflare, secret_header: X-Edge, secret_env: DOCTOR_SECRET}\n"
	r := rig.Start(t, bySecret, page)
	check := func(file string) Finding { return at(t, file, r.Origin, r.App.URL).checkEdge(t.Context()) }
	want(t, check(bySecret), OK, "count")
	want(t, check(strings.Replace(bySecret, "DOCTOR_SECRET", "DOCTOR_OTHER", 1)), Warning, "another secret")
	want(t, check(strings.Replace(bySecret, "DOCTOR_SECRET", "DOCTOR_UNSET", 1)), Failed, "DOCTOR_UNSET")

	tooWide := shop + "edge: {preset: cloudflare, networks: [127.0.0.0/8]}\n"
	rig.Must(t, r.Publish(tooWide))
	want(t, check(tooWide), Failed, "believed")
}

func TestUpstream(t *testing.T) {
	t.Parallel()
	strict := rig.NewApp(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Proxy") != secret {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	lax := rig.NewApp(t, http.RedirectHandler(strict.URL+"/elsewhere", http.StatusFound))
	check := func(variable, upstream string) Finding {
		return at(t, shop+"upstream_auth: {header: X-Proxy, secret_env: "+variable+"}\n", "", upstream).checkUpstream(t.Context())
	}
	want(t, check("DOCTOR_SECRET", strict.URL), OK, "refuses")
	want(t, check("DOCTOR_SECRET", lax.URL), Failed, "go around")
	want(t, check("DOCTOR_OTHER", strict.URL), Warning, "and without it")
	want(t, check("DOCTOR_UNSET", strict.URL), Failed, "DOCTOR_UNSET")
	want(t, check("DOCTOR_SECRET", "http://"+rig.FreeAddress(t)), Failed, "cannot be read")
	if strict.Count(http.MethodGet, "/elsewhere") > 0 {
		t.Error("doctor followed a redirect")
	}

	// A public address is judged without a connection, and the ended context keeps it so.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, public := range []string{"http://203.0.113.7", "http://[2001:db8::7]"} {
		want(t, at(t, shop, "", public).checkUpstream(ended), Failed, "public address")
	}
}
