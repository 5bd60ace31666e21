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
	return &enforce.Gate{
		Guardian:    g,
		Protocol:    protocol,
		Application: func(site *guardian.Site) http.Handler { return newForwarder(site, log) },
		Supervised:  advertise,
		Log:         log,
	}
}
