package requests_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

func TestClaimedHeadersAreRemoved(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	r := rig.Get("/home")
	for _, name := range []string{
		"X-Forwarded-For", "X_Forwarded_For", "X-Forwarded-Host", "X-Forwarded-Proto", "x-forwarded-prefix", "Forwarded", "X-Real-IP",
		"Halfspan-Dispatch", "Halfspan_Dispatch", "HALFSPAN-OTHER",
	} {
		r = r.With(name, "forged")
	}
	for _, r := range []rig.Request{r, from(s.agent(), r), r.With("Connection", "X-Forwarded-For, X-Forwarded-Host")} {
		want := http.Header{"X-Forwarded-For": {"127.0.0.1"}, "X-Forwarded-Host": {s.host()}, "X-Forwarded-Proto": {"http"}}
		equal(t, "the headers", fmt.Sprint(s.passes(r).Header), fmt.Sprint(want))
	}
	s.refuses(pay.With("Halfspan-Permit", "forged"), protocol.PermitInvalid)
	s.refuses(pay.With("Halfspan_Permit", "forged"), protocol.PermitInvalid)
}

func TestALoginInAnySpellingIsStillThatLogin(t *testing.T) {
	t.Parallel()
	s := open(t, signIn)
	s.agent().Send(rig.Form("/login", "user=first"))
	write := rig.Form("/blog", "a=1")
	for _, cookies := range [][]string{
		{"sid=login-of-first"}, {"sid=other; sid=login-of-first"}, {"sid=login-of-first; sid=other"}, {"sid=other", "sid=login-of-first"},
		{`sid="login-of-first"`}, {"sid=%6Cogin%2dof-first"}, {"%73id=login-of-first"}, {"a=1;sid = login-of-first"},
	} {
		s.refuses(write.With("Cookie", cookies...), "")
	}
	const persons = `sid="login-of-second";a=%zz`
	equal(t, "a person's cookies", s.passes(write.With("Cookie", persons)).Header.Get("Cookie"), persons)
}

func TestAnUnknownHostIsMisdirected(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	for _, r := range []rig.Request{rig.Get("/home").With("Host", "other.example"), rig.Get("http://other.example/home")} {
		s.refuses(r, protocol.UnknownHost)
		s.refuses(from(s.agent(), r), protocol.UnknownHost)
	}
	equal(t, "the host", s.passes(rig.Get("/home")).Host, s.host())
}

func TestAClientCannotForgeOrStripTheUpstreamSecret(t *testing.T) {
	t.Setenv("SHOP_SECRET", "the-secret")
	s := open(t, answerOK, "upstream_auth: {header: X-Shop-Secret, secret_env: SHOP_SECRET}")
	_, dispatch := s.permitted("pay", pay)
	home := rig.Get("/home")
	for _, r := range []rig.Request{home, dispatch, home.With("X-Shop-Secret", "forged"), home.With("X_Shop_Secret", "forged"), home.With("Connection", "X-Shop-Secret")} {
		seen := s.passes(r).Header
		equal(t, "the secret", strings.Join(seen["X-Shop-Secret"], ","), "the-secret")
		equal(t, "a forgery arrived", strings.Contains(fmt.Sprint(seen), "forged"), false)
	}
	// An application that supports TRACE would answer with the secret.
	s.refuses(rig.Request{Method: http.MethodTrace, Target: "/home"}, protocol.Forbidden)
}

func TestTheApplicationIsShownTheClientCertificate(t *testing.T) {
	t.Parallel()
	var certified atomic.Int64
	app := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		certified.Add(int64(len(r.TLS.PeerCertificates)))
	}))
	app.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	app.StartTLS()
	t.Cleanup(app.Close)
	key, err := x509.MarshalPKCS8PrivateKey(app.TLS.Certificates[0].PrivateKey)
	rig.Must(t, err)
	save := func(kind string, der []byte) string {
		name := filepath.Join(t.TempDir(), "file.pem")
		rig.Must(t, os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return name
	}
	s := open(t, answerOK)
	s.App.URL = app.URL
	rig.Must(t, s.Publish(siteFile+fmt.Sprintf("upstream_auth: {cert_file: %q, ca_file: %[1]q, key_file: %q}", save("CERTIFICATE", app.Certificate().Raw), save("PRIVATE KEY", key))))
	_, withBody := s.permitted("pay", pay)
	_, without := s.permitted("ping", ping)
	for _, r := range []rig.Request{rig.Get("/home"), withBody, without} {
		equal(t, "the status", s.send(r).Status, http.StatusOK)
	}
	equal(t, "requests with a certificate", certified.Load(), 3)
}
