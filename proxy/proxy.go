// Package proxy carries requests to the application and advertises Halfspan to supervised
// clients. What may pass is enforce's to say.
package proxy

import (
	"log/slog"
	"net/http"
	"net/netip"

	"halfspan/guardian"
	"halfspan/proxy/enforce"
)

// New returns the handler for all the guardian's sites. protocol answers under /.halfspan/.
func New(g *guardian.Guardian, protocol func(http.ResponseWriter, *http.Request, *guardian.Site, netip.Addr), log *slog.Logger) http.Handler {
	return Guard(g, protocol, func(site *guardian.Site) http.Handler { return newForwarder(site, log) }, log)
}

// Guard is New with the requests that pass going to application, and not over the network.
func Guard(
	g *guardian.Guardian, protocol func(http.ResponseWriter, *http.Request, *guardian.Site, netip.Addr),
	application func(*guardian.Site) http.Handler, log *slog.Logger,
) http.Handler {
	return &enforce.Gate{
		Guardian:    g,
		Protocol:    protocol,
		Application: application,
		Supervised:  advertise,
		Log:         log,
	}
}
