package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"halfspan/guardian/api"
	"halfspan/guardian/approval"
	"halfspan/guardian/console"
	"halfspan/guardian/metrics"
	"halfspan/guardian/trace"
	"halfspan/proxy"
	"halfspan/workflows/limits"
)

// Config is what a Server needs.
type Config struct {
	Storage
	Sites    []SiteFile
	Rollback bool

	Listener net.Listener
	// ConsoleListener, if nil, means that the console is told apart on Listener by its host.
	ConsoleListener net.Listener
	Console         *url.URL
	// MetricsListener, if set, serves /metrics.
	MetricsListener net.Listener
	// TLS, if set, secures Listener, and ConsoleListener if Console is https.
	TLS *TLS
	Log *slog.Logger
	// Wire, if set, stands where the network does, in front of the proxy. Demonstrations and
	// proofs use it to copy a request that they then try again.
	Wire func(http.Handler) http.Handler
}

// A Server is a running proxy, guardian and console.
type Server struct {
	*State
	// Failed reports a listener that stopped by itself.
	Failed <-chan error

	log       *slog.Logger
	console   *url.URL
	traffic   traffic
	servers   []*http.Server
	endWaits  context.CancelFunc
	stopWatch func()
}

// Start returns once the sites are served. The listeners are the server's from then on.
func Start(ctx context.Context, c Config) (_ *Server, err error) {
	var state *State
	counts := metrics.New(func() bool { return state.Guardian.Ready() })
	c.Log, c.observer = trace.Logger(c.Log), counts
	if state, err = Open(ctx, c.Storage, c.Console.String(), c.Log); err != nil {
		return nil, err
	}
	state.Store.ObserveCommits(counts.Committed)
	failed := make(chan error, 3)
	draining, endWaits := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{State: state, Failed: failed, log: c.Log, console: c.Console, traffic: traffic{stall: limits.Stall}, endWaits: endWaits, stopWatch: func() {}}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Stop())
		}
	}()
	pages, err := console.New(approval.Options{Origin: c.Console.String(), Guardian: s.Guardian, Store: s.Store, Log: c.Log})
	if err != nil {
		return nil, err
	}
	if err := s.Publish(ctx, c.Sites, c.Rollback); err != nil {
		return nil, err
	}
	if err := s.Store.SetConsole(ctx, c.Console.String()); err != nil {
		return nil, err
	}
	stopWatch, err := s.Guardian.Watch(ctx)
	if err != nil {
		return nil, err
	}
	s.stopWatch = stopWatch

	sites := proxy.New(s.Guardian, api.New(draining, s.Guardian, c.Log).Serve, c.Log)
	if c.Wire != nil {
		sites = c.Wire(sites)
	}
	sites = counts.Watch(trace.Unknown, c.Log, sites)
	people := counts.Watch(trace.Console, c.Log, pages)
	if c.MetricsListener != nil {
		s.serveMetrics(c.MetricsListener, counts.Handler(), failed)
	}
	if c.ConsoleListener == nil {
		s.serve(c.Listener, c.TLS, byHost(c.Console.Host, people, sites), failed)
	} else {
		s.serve(c.Listener, c.TLS, sites, failed)
		if c.Console.Scheme != "https" {
			c.TLS = nil
		}
		s.serve(c.ConsoleListener, c.TLS, people, failed)
	}
	return s, nil
}

func (s *Server) serve(listener net.Listener, secure *TLS, handler http.Handler, failed chan<- error) {
	server := &http.Server{
		Handler:           s.traffic.watch(handler),
		ReadHeaderTimeout: limits.ReadHeader,
		IdleTimeout:       limits.IdleClient,
		MaxHeaderBytes:    limits.HeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	run := server.Serve
	if secure != nil {
		server.TLSConfig = secure.config.Clone()
		run = func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	s.servers = append(s.servers, server)
	go func() {
		if err := run(stallListener{listener, s.traffic.stall}); !errors.Is(err, http.ErrServerClosed) {
			failed <- fmt.Errorf("serving on %s: %w", listener.Addr(), err)
		}
	}()
}

func byHost(host string, own, others http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.EqualFold(r.Host, host) {
			own.ServeHTTP(w, r)
		} else {
			others.ServeHTTP(w, r)
		}
	})
}

// Stop takes no new requests, lets those under way finish, and then closes the database.
func (s *Server) Stop() error { return s.StopBy(context.Background()) }

// StopBy is Stop that waits for requests only until ctx ends. It closes the database regardless.
func (s *Server) StopBy(ctx context.Context) error {
	s.endWaits()
	s.drain(ctx)
	s.stopWatch()
	return s.Close()
}

func (s *Server) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, limits.Drain)
	defer cancel()
	brief, cancel := context.WithTimeout(ctx, limits.DrainStreams)
	defer cancel()
	var draining sync.WaitGroup
	for _, server := range s.servers {
		draining.Go(func() {
			busy := server.Shutdown(brief) != nil
			// A dispatch outlives its connection if the client leaves.
			for owed := true; owed && ctx.Err() == nil; {
				if owed = s.traffic.owed.Load() > 0; owed || busy {
					time.Sleep(limits.DrainPoll)
				}
			}
			if busy {
				s.log.Info("closing the connections that are still open")
				_ = server.Close() // Its error is about listeners, which are closed already.
			}
		})
	}
	draining.Wait()
}
