package server

import (
	"context"
	"fmt"
	"os"
	"sync"

	"halfspan/proxy/lockfile"
	"halfspan/workflows/limits"
)

// Follow reloads c's site files, locks and certificate when they change, and at each signal.
// It returns when ctx ends.
func (s *Server) Follow(ctx context.Context, c Config, drafts bool, signals <-chan os.Signal) {
	var sources []*source
	for _, file := range c.Sites {
		sources = append(sources, s.siteSource(file, drafts))
	}
	if c.TLS != nil && c.TLS.files != nil {
		sources = append(sources, c.TLS.files)
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	for _, source := range sources {
		source.asked = make(chan struct{}, 1)
		watching.Go(func() { source.watch(ctx, s.log) })
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		for _, source := range sources {
			select {
			case source.asked <- struct{}{}:
			default:
			}
		}
	}
}

func (s *Server) siteSource(first SiteFile, drafts bool) *source {
	load := func() (func(context.Context) error, error) {
		files, err := Load([]string{first.Path}, drafts)
		if err != nil {
			return nil, err
		}
		// Listeners, certificates and passkeys were all set up for these.
		site := files[0].Site
		if *site.Origin != *first.Site.Origin {
			return nil, fmt.Errorf("its origin is now %s: restart halfspan serve to change an origin", site.Origin)
		}
		if site.Console != nil && *site.Console != *s.console {
			return nil, fmt.Errorf("its console is now %s: restart halfspan serve to change the console", site.Console)
		}
		return func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, limits.Chore)
			defer cancel()
			return s.Publish(ctx, files, false)
		}, nil
	}
	return &source{paths: []string{first.Path, lockfile.Path(first.Path)}, loaded: first.stamp, load: load}
}
