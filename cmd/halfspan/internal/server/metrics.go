package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"halfspan/workflows/limits"
)

// serveMetrics has a server of its own, so that no host or path on a public listener leads to it.
func (s *Server) serveMetrics(listener net.Listener, handler http.Handler, failed chan<- error) {
	server := &http.Server{
		Handler:        handler,
		ReadTimeout:    limits.ReadHeader,
		WriteTimeout:   limits.Scrape,
		IdleTimeout:    limits.IdleClient,
		MaxHeaderBytes: limits.HeaderBytes,
		ErrorLog:       slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	s.servers = append(s.servers, server)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed <- fmt.Errorf("serving metrics on %s: %w", listener.Addr(), err)
		}
	}()
}
