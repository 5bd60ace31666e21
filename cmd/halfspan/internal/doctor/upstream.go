package doctor

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"

	"halfspan/guardian/upstream"
	"halfspan/workflows"
)

// sharedSpace is not routed on the internet. Private overlay networks use it.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

func isPublic(address netip.Addr) bool {
	return address.IsGlobalUnicast() && !address.IsPrivate() && !sharedSpace.Contains(address.Unmap())
}

// checkUpstream asks whether the application can be reached around the proxy.
func (d deployment) checkUpstream(ctx context.Context) Finding {
	const reach = "Start the application, and run doctor where serve runs."
	address, auth := d.site.Upstream, d.site.UpstreamAuth
	proves := auth != nil && (auth.Header != "" || auth.CertFile != "")
	if !proves {
		resolved, err := net.DefaultResolver.LookupNetIP(ctx, "ip", address.Hostname())
		if err != nil {
			return failed(reach, "%s has no address: %v.", address, err)
		}
		if slices.ContainsFunc(resolved, isPublic) {
			return failed("Move it to a private network, or set upstream_auth and make the application demand it.",
				"%s is a public address with no upstream_auth, so an agent can go around Halfspan.", address)
		}
	}
	proxied, err := frontPage(ctx, d.site)
	switch {
	case err != nil:
		return failed(reach, "%s cannot be read as Halfspan reads it: %v.", address, err)
	case !proves:
		return ok("%s is a loopback or private address. Whatever runs on that machine or network can still go around Halfspan.", address)
	}
	direct, err := frontPage(ctx, &workflows.Site{
		Origin: d.site.Origin, Upstream: address, PreserveHost: d.site.PreserveHost, UpstreamAuth: &workflows.UpstreamAuth{CAFile: auth.CAFile},
	})
	switch {
	case err != nil && ctx.Err() == nil:
		return ok("%s answers Halfspan, and drops a request without upstream_auth.", address)
	case err != nil || direct.status >= http.StatusInternalServerError:
		return warning("Make the application answer it with 403.", "%s gives no clear answer to a request without upstream_auth.", address)
	case direct.status == proxied.status && (direct.status == http.StatusUnauthorized || direct.status == http.StatusForbidden):
		return warning("Check that the application expects this secret or certificate.", "%s answers %d with upstream_auth and without it.", address, direct.status)
	case direct.status < http.StatusBadRequest || direct.status == proxied.status:
		return failed("Make the application refuse every request that lacks it.",
			"%s answers %d to a request without upstream_auth, so an agent can go around Halfspan.", address, direct.status)
	}
	return ok("%s answers Halfspan, and refuses a request without upstream_auth (%d).", address, direct.status)
}

func frontPage(ctx context.Context, site *workflows.Site) (answer, error) {
	application, err := upstream.New(site)
	if err != nil {
		return answer{}, err
	}
	return get(ctx, application, site.Upstream.String()+"/", http.Header{"Connection": {"close"}})
}
