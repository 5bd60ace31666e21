package workflows

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

func (b *builder) addresses(options Options) {
	spec, site := b.spec, b.site
	replaced := func(t text, with string) *url.URL {
		if with != "" {
			t = text{position{max(t.line, 1), t.column}, with}
		}
		return b.origin(t)
	}
	site.Origin, site.Upstream = replaced(spec.Origin, options.Origin), replaced(spec.Upstream, options.Upstream)
	site.Console = b.origin(spec.Console)
	if site.Origin != nil && site.Console != nil && site.Origin.Hostname() == site.Console.Hostname() {
		b.fail(spec.Console, "the console needs a host name of its own, since cookies ignore ports")
	}
	site.OtherOrigins, site.SignedAgents = b.origins(spec.OtherOrigins), b.origins(spec.SignedAgents)
	if site.Console != nil && slices.Contains(site.OtherOrigins, site.Console.String()) {
		b.fail(spec.Console, "the console is listed in other_origins, and an agent's browser may never open it")
	}
}

func (b *builder) origin(t text) *url.URL {
	if !t.given() {
		return nil
	}
	u, ok := WebAddress(strings.TrimSpace(t.value))
	if !ok || u.User != nil || (u.Path != "" && u.Path != "/") || u.RawQuery != "" || u.Fragment != "" {
		b.fail(t, "write only a scheme, a host and any port, as in https://bank.example")
		return nil
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	host, err := idna.ToASCII(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(u.Host), ":"), defaultPort))
	if err != nil {
		b.fail(t, "the host is not valid: %v", err)
	}
	return &url.URL{Scheme: u.Scheme, Host: host}
}

func (b *builder) origins(texts list[text]) []string {
	var origins []string
	for _, t := range texts {
		if u := b.origin(t); u != nil {
			origins = append(origins, u.String())
		}
	}
	return origins
}

// WebAddress reads an http or https address. It gives no error, since that would quote it.
func WebAddress(written string) (*url.URL, bool) {
	address, err := url.Parse(written)
	return address, err == nil && address.Hostname() != "" && (address.Scheme == "http" || address.Scheme == "https")
}

func onThisMachine(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname()) // A name gives the zero address.
	return ip.IsLoopback() || address.Hostname() == "localhost"
}

// parseNetwork takes a single address for the range that holds only it.
func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}
