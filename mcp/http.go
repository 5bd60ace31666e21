package mcp

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"halfspan/workflows/limits"
)

// Path is where MCP is served over HTTP.
const Path = "/mcp"

// Access says who may call over HTTP.
type Access struct {
	Token string
	// Hosts are the names that clients may reach the server by, beyond localhost and its own address.
	Hosts []string
}

// ServeStreamable serves streamable HTTP until ctx ends, and lets the calls under way answer.
func (s *Server) ServeStreamable(ctx context.Context, listener net.Listener, access Access, logs io.Writer) error {
	if access.Token == "" {
		return errors.New("the bearer token is empty")
	}
	logger := slog.New(slog.NewTextHandler(logs, &slog.HandlerOptions{Level: slog.LevelWarn}))
	streamable := server.NewStreamableHTTPServer(s.MCPServer,
		server.WithMaxRequestBodyBytes(limits.ToolMessage),
		server.WithSessionIdleTTL(limits.SessionLife),
		server.WithStreamableHTTPLogger(logger),
		server.WithDisableLocalhostProtection(true), // guard checks Host, on every kind of address.
	)
	mux := http.NewServeMux()
	mux.Handle(Path, streamable)
	web := &http.Server{
		Handler:           access.guard(mux),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: limits.SessionOpen,
		IdleTimeout:       limits.ApprovalWait,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*limits.Parting)
	defer cancel()
	_ = web.Shutdown(parting) // Close cuts whatever is left.
	_ = streamable.Shutdown(parting)
	return errors.Join(err, web.Close())
}

// guard refuses before any of the body is read.
func (a Access) guard(next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(a.Token)) // Hashes are compared, so that the length stays secret too.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(token)))
		refuse := func(status int, cause string) {
			w.Header().Set("Connection", "close")
			http.Error(w, cause, status)
		}
		switch {
		case !a.knowsHost(r):
			refuse(http.StatusForbidden, "This server does not go by that host name. Start it with --allow-host NAME.")
		case slices.ContainsFunc(r.Header["Origin"], func(origin string) bool { return !isOwnOrigin(origin, r.Host) }):
			refuse(http.StatusForbidden, "Pages of other origins may not call this server. Use an MCP client.")
		case subtle.ConstantTimeCompare(got[:], want[:]) != 1 || !strings.EqualFold(scheme, "Bearer"):
			w.Header().Set("WWW-Authenticate", `Bearer realm="halfspan"`)
			refuse(http.StatusUnauthorized, "Send the server's token as Authorization: Bearer TOKEN.")
		case r.ContentLength > limits.ToolMessage:
			refuse(http.StatusRequestEntityTooLarge, tooLong)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (a Access) knowsHost(r *http.Request) bool {
	name := hostName(r.Host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return isLoopback(name) || (local != nil && name == hostName(local.String())) ||
		slices.ContainsFunc(a.Hosts, func(host string) bool { return hostName(host) == name })
}

func isOwnOrigin(origin, host string) bool {
	from, err := url.Parse(origin)
	own := url.URL{Host: strings.ToLower(host)}
	if err != nil || (from.Scheme != "http" && from.Scheme != "https") || from.Port() != own.Port() {
		return false
	}
	return from.Hostname() == own.Hostname() || (isLoopback(from.Hostname()) && isLoopback(own.Hostname()))
}

func hostName(host string) string { return (&url.URL{Host: strings.ToLower(host)}).Hostname() }

func isLoopback(name string) bool { return name == "localhost" || net.ParseIP(name).IsLoopback() }
