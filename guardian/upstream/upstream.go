// Package upstream connects to a site's application, with whatever proves that a request came
// through Halfspan. It is the only place that knows when Go's HTTP client sends a request twice.
package upstream

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// An Upstream is one application. Requests to it need only a path and a query.
type Upstream struct {
	site   *workflows.Site
	secret string

	shared *http.Transport
	// Go replays a request on a reused connection unless it has a body that cannot be rewound.
	// So a dispatch with a body may take a connection that was just in use, and any other gets its own.
	recent, unshared *http.Transport
}

// New reads the secret and certificates that the site file names.
func New(site *workflows.Site) (*Upstream, error) {
	u := &Upstream{site: site}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if auth := site.UpstreamAuth; auth != nil {
		if u.secret = os.Getenv(auth.SecretEnv); auth.Header != "" && u.secret == "" {
			return nil, fmt.Errorf("upstream_auth needs its secret: set %s", auth.SecretEnv)
		}
		if err := loadCertificates(config, auth); err != nil {
			return nil, fmt.Errorf("upstream_auth: %w", err)
		}
	}
	u.shared, u.recent, u.unshared = transport(config, limits.IdleUpstream), transport(config, limits.IdleDispatch), transport(config, 0)
	return u, nil
}

// transport speaks HTTP/1 only, since HTTP/2 replays any method on some errors.
func transport(config *tls.Config, idle time.Duration) *http.Transport {
	var http1 http.Protocols
	http1.SetHTTP1(true)
	return &http.Transport{
		Protocols:             &http1,
		DialContext:           (&net.Dialer{Timeout: limits.Dial}).DialContext,
		TLSClientConfig:       config.Clone(),
		TLSHandshakeTimeout:   limits.Dial,
		DisableCompression:    true,
		DisableKeepAlives:     idle == 0,
		IdleConnTimeout:       idle,
		MaxIdleConnsPerHost:   limits.IdleUpstreams,
		ExpectContinueTimeout: time.Second,
	}
}

func loadCertificates(config *tls.Config, auth *workflows.UpstreamAuth) error {
	if auth.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(auth.CertFile, auth.KeyFile)
		if err != nil {
			return err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if auth.CAFile == "" {
		return nil
	}
	pem, err := os.ReadFile(auth.CAFile)
	if err != nil {
		return err
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no PEM certificate", auth.CAFile)
	}
	return nil
}

// RoundTrip addresses the request to the application, in place, and sends it.
func (u *Upstream) RoundTrip(r *http.Request) (*http.Response, error) {
	u.address(r)
	return u.shared.RoundTrip(r)
}

// SendOnce is RoundTrip for a request that must never be sent twice.
func (u *Upstream) SendOnce(r *http.Request) (*http.Response, error) {
	u.address(r)
	r.GetBody = nil
	if r.Body == nil || r.Body == http.NoBody || r.ContentLength <= 0 {
		return u.unshared.RoundTrip(r)
	}
	return u.recent.RoundTrip(r)
}

func (u *Upstream) address(r *http.Request) {
	r.URL.Scheme, r.URL.Host, r.Host = u.site.Upstream.Scheme, u.site.Upstream.Host, ""
	if u.site.PreserveHost {
		r.Host = u.site.Origin.Host
	}
	r.Header["X-Forwarded-Host"] = []string{u.site.Origin.Host}
	r.Header["X-Forwarded-Proto"] = []string{u.site.Origin.Scheme}
	if u.secret != "" {
		r.Header.Set(u.site.UpstreamAuth.Header, u.secret)
	}
}
