package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/url"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
)

// TLS is where a server's certificates come from.
type TLS struct {
	config *tls.Config
	files  *source
}

// TLSFromFiles serves one certificate chain, which Follow reloads.
func TLSFromFiles(certFile, keyFile string) (*TLS, error) {
	var current atomic.Pointer[tls.Certificate]
	files := &source{paths: []string{certFile, keyFile}, loaded: stampOf(certFile, keyFile)}
	files.load = func() (func(context.Context) error, error) {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("%w: %s must be a PEM certificate chain, and %s its key", err, certFile, keyFile)
		}
		return func(context.Context) error {
			current.Store(&certificate)
			return nil
		}, nil
	}
	apply, err := files.load()
	if err != nil {
		return nil, err
	}
	get := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return current.Load(), nil }
	return &TLS{&tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: get}, files}, apply(context.Background())
}

// TLSByACME gets and renews certificates for c's sites and console, and for no other host.
func TLSByACME(c Config, email, directory string) (*TLS, error) {
	var origins []*url.URL
	for _, file := range c.Sites {
		origins = append(origins, file.Site.Origin)
	}
	if c.Console != nil && c.Console.Scheme == "https" {
		origins = append(origins, c.Console)
	}
	var hosts []string
	for _, origin := range origins {
		if !hasDomain(origin) {
			return nil, fmt.Errorf("--acme needs a domain name, and %s has none: use --tls-cert and --tls-key", origin)
		}
		hosts = append(hosts, origin.Hostname())
	}
	manager := &autocert.Manager{
		Prompt: autocert.AcceptTOS, Email: email, HostPolicy: autocert.HostWhitelist(hosts...),
		Client: &acme.Client{DirectoryURL: directory},
		// A folder for each authority, so that a trial's certificates are never served in earnest.
		Cache: autocert.DirCache(filepath.Join(c.Dir, "acme", url.QueryEscape(directory))),
	}
	return &TLS{config: manager.TLSConfig()}, nil
}
