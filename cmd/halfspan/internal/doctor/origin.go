package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// A deployment is a site as it is reached from this machine.
type deployment struct {
	site      *workflows.Site
	transport http.RoundTripper
}

// newDeployment trusts the system's authorities if roots is nil.
func newDeployment(site *workflows.Site, roots *x509.CertPool) deployment {
	return deployment{site, &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			// Browsers keep these names on this machine, and Go would ask DNS.
			if host, port, _ := net.SplitHostPort(address); strings.HasSuffix(host, ".localhost") {
				address = net.JoinHostPort("localhost", port)
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}}
}

type answer struct {
	status int
	header http.Header
	body   string
	tls    *tls.ConnectionState
}

// get follows no redirect, since one could lead away from the site file's addresses.
func get(ctx context.Context, through http.RoundTripper, address string, header http.Header) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return answer{}, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := through.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, limits.Answer)) // The status stands even if the body breaks off.
	return answer{response.StatusCode, response.Header, string(body), response.TLS}, nil
}

func isLocal(origin *url.URL) bool {
	address, _ := netip.ParseAddr(origin.Hostname()) // A name gives the zero address.
	return address.IsLoopback() || strings.HasSuffix("."+origin.Hostname(), ".localhost")
}

func (d deployment) checkOrigin(ctx context.Context) Finding {
	const next = "Start halfspan serve, and send the origin's traffic to its --listen address."
	origin := d.site.Origin.String()
	ready, err := get(ctx, d.transport, origin+protocol.ReadyPath, nil)
	if err != nil {
		return failed(next, "%s does not answer: %v.", origin, err)
	}
	if ready.status != http.StatusOK {
		return failed(next, "%s answers %s with status %d.", origin, protocol.ReadyPath, ready.status)
	}
	manifest, err := protocol.NewClient(origin, d.transport).Manifest(ctx)
	switch {
	case err != nil || manifest.Revision == "":
		return failed(next, "%s answers, but not as Halfspan does.", origin)
	case manifest.Revision != d.site.Revision:
		return failed("Deploy this file. If it is the older one, serve it with --rollback.",
			"%s serves revision %.12s, and this file is %.12s.", origin, manifest.Revision, d.site.Revision)
	}
	return ok("%s is ready, and serves this file's revision %.12s.", origin, d.site.Revision)
}

func (d deployment) checkTLS(ctx context.Context) Finding {
	origin := d.site.Origin
	switch {
	case origin.Scheme == "http" && isLocal(origin):
		return ok("%s is plain http, which is safe only because it is on this machine.", origin)
	case origin.Scheme == "http":
		return failed("Make the origin https, with --acme, --tls-cert or an edge.", "%s is plain http, so logins and permits cross the network in the clear.", origin)
	}
	got, err := get(ctx, d.transport, origin.String()+protocol.ReadyPath, nil)
	return certificate(origin, got, err)
}

// certificate judges the connection over which an https origin answered, or failed to.
func certificate(origin *url.URL, got answer, err error) Finding {
	if bad, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return failed("Serve a current certificate for this name, with its whole chain. For a private authority, set SSL_CERT_FILE.",
			"The certificate of %s is not accepted: %v.", origin, bad.Err)
	} else if err != nil {
		return failed("Check that it is served, with TLS.", "No TLS connection opens to %s: %v.", origin, err)
	}
	ends := slices.MinFunc(got.tls.VerifiedChains[0], func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
	if time.Until(ends) < limits.CertificateNotice {
		return warning("Renew it.", "The certificate of %s expires on %s.", origin, ends.Format(time.DateOnly))
	}
	return ok("The certificate of %s is trusted, names it, and lasts until %s.", origin, ends.Format(time.DateOnly))
}

func (d deployment) checkPasskeys(ctx context.Context) Finding {
	const next = "Set console in the site file to an https origin on a host name of its own."
	console := d.site.Console
	switch {
	case console == nil && !isLocal(d.site.Origin) && slices.ContainsFunc(d.site.Workflows, (*workflows.Workflow).NeedsApproval):
		return warning(next, "The site needs approvals, but their links open only on the machine that runs serve.")
	case console == nil:
		return ok("The site file names no console, so serve opens one on localhost. It was not contacted.")
	case net.ParseIP(console.Hostname()) != nil:
		return failed(next, "Passkeys do not work on an IP address, as in %s.", console)
	case console.Hostname() == d.site.Origin.Hostname():
		return failed(next, "The console shares the site's host name, and so its cookies.")
	case console.Scheme != "https" && !isLocal(console):
		return failed(next, "Passkeys work over plain http only on localhost, and not at %s.", console)
	}
	const route = "Send its traffic to serve's --console-listen address, with the Host header unchanged."
	got, err := get(ctx, d.transport, console.String()+"/", nil)
	found := ok("")
	if console.Scheme == "https" {
		found = certificate(console, got, err)
	}
	switch {
	case found.Status == Failed:
		return found
	case err != nil:
		return failed(route, "%s does not answer: %v.", console, err)
	case got.status == http.StatusMisdirectedRequest || !strings.Contains(got.body, `src="/static/console.js"`):
		return failed(route, "%s answers with status %d, and not as this site's console.", console, got.status)
	case found.Status == Warning:
		return found
	}
	return ok("%s is the console, on a host name where passkeys work.", console)
}
