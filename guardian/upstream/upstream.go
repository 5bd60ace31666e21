// Package upstream connects to a site's application, with whatever proves that a request came
// through Halfspan. Go's HTTP client sends some requests twice, so a dispatch never goes through it.
package upstream

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/net/http/httpguts"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// An Upstream is one application. Requests to it need only a path and a query.
type Upstream struct {
	site   *workflows.Site
	secret string

	// Dispatches and plain reads take a connection from the pool. streams carries the rest: bodies
	// that are still arriving, and upgrades.
	pool    *pool
	streams *http.Transport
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
	u.streams, u.pool = transport(config), &pool{address: net.JoinHostPort(site.Upstream.Hostname(), cmp.Or(site.Upstream.Port(), site.Upstream.Scheme))}
	if site.Upstream.Scheme == "https" {
		config.ServerName, u.pool.secure = site.Upstream.Hostname(), config
	}
	return u, nil
}

// transport speaks HTTP/1 only, since HTTP/2 replays any method on some errors.
func transport(config *tls.Config) *http.Transport {
	var http1 http.Protocols
	http1.SetHTTP1(true)
	return &http.Transport{
		Protocols:              &http1,
		DialContext:            (&net.Dialer{Timeout: limits.Dial}).DialContext,
		TLSClientConfig:        config.Clone(),
		TLSHandshakeTimeout:    limits.Dial,
		DisableCompression:     true,
		IdleConnTimeout:        limits.IdleUpstream,
		MaxResponseHeaderBytes: limits.ResponseHead,
		MaxIdleConnsPerHost:    limits.IdleUpstreams,
		ExpectContinueTimeout:  time.Second,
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
	if !canPeek || !isPlainRead(r) {
		return u.streams.RoundTrip(r)
	}
	for idleFor := limits.IdleUpstream; ; idleFor = 0 {
		c, err := u.pool.take(r.Context(), idleFor)
		if err != nil {
			return nil, err
		}
		reused := !c.idleSince.IsZero()
		// The application may have closed a kept connection just as the request went out.
		if response, err := c.exchange(r); err == nil || !reused || c.heard || r.Context().Err() != nil {
			return response, err
		}
	}
}

func isPlainRead(r *http.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && (r.Body == nil || r.Body == http.NoBody) && r.Header["Upgrade"] == nil
}

// ErrNotSent marks a failure that came before any of the request could have left.
var ErrNotSent = errors.New("nothing was sent")

// SendOnce is RoundTrip for a request that must never be sent twice. Its body must be in memory.
func (u *Upstream) SendOnce(r *http.Request) (*http.Response, error) {
	u.address(r)
	for name, values := range r.Header {
		if slices.ContainsFunc(values, func(value string) bool { return !httpguts.ValidHeaderFieldValue(value) }) {
			return nil, fmt.Errorf("%w: header %s holds a control character", ErrNotSent, name)
		}
	}
	c, err := u.pool.take(r.Context(), limits.IdleDispatch)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return c.exchange(r)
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
