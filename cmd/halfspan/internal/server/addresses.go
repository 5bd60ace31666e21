package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

// DefaultListen is the first site's own address if that is on this machine, or if Halfspan itself
// ends TLS for it.
func DefaultListen(sites []SiteFile, secure bool) string {
	if origin := sites[0].Site.Origin; isLocal(origin) && origin.Port() != "" {
		return net.JoinHostPort(cmp.Or(loopbackOf(origin), "127.0.0.1"), origin.Port())
	} else if secure && isLocal(origin) {
		return net.JoinHostPort(cmp.Or(loopbackOf(origin), "127.0.0.1"), "443")
	} else if secure {
		return ":" + cmp.Or(origin.Port(), "443")
	}
	return "127.0.0.1:8080"
}

// Console returns the console's origin that the site files name, or nil if they name none.
func Console(sites []SiteFile) (console *url.URL, err error) {
	for _, file := range sites {
		if named := file.Site.Console; named != nil && console != nil && *named != *console {
			return nil, fmt.Errorf("the site files name two consoles, %s and %s: name one in all", console, named)
		} else if named != nil {
			console = named
		}
	}
	for _, file := range sites {
		if console != nil && console.Hostname() == file.Site.Origin.Hostname() {
			return nil, fmt.Errorf("the console and %s share a host name, and so would share cookies: give the console its own", file.Path)
		}
	}
	return console, nil
}

// LocalConsole is the origin of a console that only this machine can open. Passkeys need a host
// name, and it must not be a site's, since cookies ignore ports.
func LocalConsole(sites []SiteFile, listener net.Listener) (*url.URL, error) {
	_, port, err := net.SplitHostPort(listener.Addr().String())
	if err != nil {
		return nil, errors.New("the console needs a TCP address")
	}
	host := "localhost"
	for _, file := range sites {
		if file.Site.Origin.Hostname() == "localhost" {
			host = "console.localhost"
		}
	}
	return &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}, nil
}

func isLocal(origin *url.URL) bool {
	return loopbackOf(origin) != "" || strings.HasSuffix("."+origin.Hostname(), ".localhost")
}

func hasDomain(origin *url.URL) bool {
	return strings.Contains(origin.Hostname(), ".") && net.ParseIP(origin.Hostname()) == nil
}

func loopbackOf(origin *url.URL) string {
	if address, err := netip.ParseAddr(origin.Hostname()); err == nil && address.IsLoopback() {
		return address.String()
	}
	return ""
}

// OwnsLocalPort reports whether the console is on this machine, at another port than the sites.
func OwnsLocalPort(console *url.URL, sites net.Listener) bool {
	return isLocal(console) && console.Port() != "" && !strings.HasSuffix(sites.Addr().String(), ":"+console.Port())
}
