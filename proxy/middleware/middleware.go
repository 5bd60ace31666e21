// Package middleware runs Halfspan inside a Go application, with the proxy's own enforcement and
// no second process.
package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"halfspan/guardian"
	"halfspan/guardian/api"
	"halfspan/guardian/approval"
	"halfspan/guardian/console"
	"halfspan/guardian/permit"
	"halfspan/guardian/trace"
	"halfspan/proxy"
	"halfspan/store"
	"halfspan/workflows/limits"
)

// Config is what Open needs. SiteFile, DatabaseURL and KeyFile are required.
type Config struct {
	// SiteFile is the path of the site file.
	SiteFile string
	// DatabaseURL names a PostgreSQL database.
	DatabaseURL string
	// KeyFile is made if it is missing. All who share the database need the same one.
	KeyFile string
	// Console is the origin at which the application serves Halfspan.Console, on a host name of its
	// own. The default is the site file's console.
	Console string
	// Drafts publishes workflows that halfspan verify has not passed.
	Drafts bool
	// Rollback goes back to a site file that a newer one has replaced.
	Rollback bool
	// Keep is how long a session and its evidence are kept after it ends. The default is 400 days.
	Keep time.Duration
	// Log defaults to slog.Default.
	Log *slog.Logger
}

// Halfspan is a running guardian for one site.
type Halfspan struct {
	guardian *guardian.Guardian
	host     string
	api      *api.API
	console  http.Handler
	log      *slog.Logger

	store               *store.Store
	endWaits, stopWatch func()
	pruning             sync.WaitGroup
}

// Open publishes the site file and starts the guardian. ctx bounds only the opening.
func Open(ctx context.Context, c Config) (_ *Halfspan, err error) {
	if c.SiteFile == "" || c.DatabaseURL == "" || c.KeyFile == "" {
		return nil, errors.New("the middleware needs a SiteFile, a DatabaseURL and a KeyFile")
	}
	if c.Keep != 0 && c.Keep < limits.KeepLeast {
		return nil, errors.New("the middleware's Keep must be a day or more, or 0 for the default")
	}
	file, published, err := proxy.LoadSite(c.SiteFile, c.Drafts)
	if err != nil {
		return nil, err
	}
	if c.Console == "" && file.Console == nil {
		return nil, errors.New("the approval pages need an origin: set Console, or console: in the site file")
	} else if c.Console == "" {
		c.Console = file.Console.String()
	}
	keys, err := permit.LoadKeys(c.KeyFile)
	if err != nil {
		return nil, err
	}
	draining, endWaits := context.WithCancel(context.WithoutCancel(ctx))
	h := &Halfspan{host: file.Origin.Host, log: trace.Logger(cmp.Or(c.Log, slog.Default())), endWaits: endWaits}
	defer func() {
		if err != nil {
			h.Close()
		}
	}()
	if h.store, err = store.Open(ctx, c.DatabaseURL); err != nil {
		return nil, err
	}
	if h.guardian, err = guardian.New(ctx, guardian.Options{Store: h.store, Keys: keys, Console: c.Console, Log: h.log}); err != nil {
		return nil, err
	}
	if h.console, err = console.New(approval.Options{Origin: c.Console, Guardian: h.guardian, Store: h.store, Log: h.log}); err != nil {
		return nil, err
	}
	if err := h.guardian.Publish(ctx, file, published, c.Rollback); errors.Is(err, guardian.ErrOlderRevision) {
		h.log.Warn("serving the newest revision, not this older file; set Rollback to go back to it", "file", c.SiteFile)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", c.SiteFile, err)
	}
	if err := h.store.SetConsole(ctx, c.Console); err != nil {
		return nil, err
	}
	if h.stopWatch, err = h.guardian.Watch(ctx); err != nil {
		return nil, err
	}
	h.pruning.Go(func() { h.guardian.KeepPruning(draining, cmp.Or(c.Keep, limits.Keep)) })
	h.api = api.New(draining, h.guardian, h.log)
	return h, nil
}

// Wrap guards next, and answers under /.halfspan/. Nothing outside it may route, rewrite or read a request.
func (h *Halfspan) Wrap(next http.Handler) http.Handler {
	gate := proxy.Guard(h.guardian, h.api.Serve, func(*guardian.Site) http.Handler { return application{next, h.log} }, h.log)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context()) // The gate edits it.
		if h.isOwnCall(w, r) {
			next.ServeHTTP(w, withCaller(r, caller{guardian: true}))
			return
		}
		gate.ServeHTTP(w, r)
	})
}

// Console serves the approval pages and the console. It belongs at Config.Console, outside Wrap.
func (h *Halfspan) Console() http.Handler { return h.console }

// Close records the last outcomes and disconnects. Shut the HTTP server down first.
func (h *Halfspan) Close() {
	h.endWaits()
	h.pruning.Wait()
	if h.stopWatch != nil {
		h.stopWatch()
	}
	if h.store != nil {
		h.store.Close()
	}
}
