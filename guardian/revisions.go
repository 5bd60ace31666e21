package guardian

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"halfspan/store"
	"halfspan/workflows"
)

// standing is a site's shared document. Every decision checks that it is of this generation.
type standing struct {
	Generation int64 `json:"generation"`
	// Policy hashes the revision with the upstream and the published workflows.
	Policy  string `json:"policy"`
	Stopped bool   `json:"stopped,omitempty"`
}

func standingOf(tx *store.Tx, origin string) *standing {
	return store.Shared[standing](tx, "site "+origin)
}

var errSuperseded = errors.New("the site has a newer revision than this guardian could load")

// ErrOlderRevision means that a site file was once in force and has since been replaced.
var ErrOlderRevision = errors.New("a newer revision has replaced this site file")

// Publish makes file, with the named workflows, the newest revision of its site, and serves it.
// If it was replaced before and this is no rollback, the newest is served instead, and the error
// is ErrOlderRevision.
func (g *Guardian) Publish(ctx context.Context, file *workflows.Site, published []string, rollback bool) error {
	site := g.newSite(file, published)
	if err := site.connect(); err != nil {
		return err
	}
	if other := g.Site(file.Origin.Host); other != nil && other.origin != site.origin {
		return fmt.Errorf("%s and %s have the same host: give each site its own", other.origin, site.origin)
	}
	had, err := g.store.HadRevision(ctx, site.origin, file.Revision)
	if err != nil {
		return err
	}
	policy := file.Revision + " " + g.keys.Fingerprint(append([]string{file.Upstream.String()}, published...)...)
	err = g.administer(func(t *turn) error {
		now := standingOf(t.Tx, site.origin)
		if had && !rollback && !strings.HasPrefix(now.Policy, file.Revision) {
			return ErrOlderRevision
		}
		if now.Policy != policy {
			now.Generation, now.Policy = now.Generation+1, policy
			t.AddRevision(store.Revision{
				Site: site.origin, Generation: now.Generation, Revision: file.Revision,
				Source: file.Source, Upstream: file.Upstream.String(), Published: published,
			})
			t.record("revision", "", map[string]any{"site": site.origin, "generation": now.Generation, "revision": file.Revision, "published": published})
		}
		site.Generation = now.Generation
		site.subscribe(t)
		return nil
	})
	if errors.Is(err, ErrOlderRevision) {
		if loadErr := g.follow(ctx, site.origin, 0); loadErr != nil {
			return loadErr
		}
	} else if err == nil {
		g.install(site)
	}
	return err
}

// follow installs the site's newest revision, if that is past the given generation.
func (g *Guardian) follow(ctx context.Context, origin string, generation int64) error {
	site, err := g.storedSite(ctx, origin, generation)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if err := site.connect(); err != nil {
		return fmt.Errorf("generation %d of %s: %w", site.Generation, origin, err)
	}
	g.install(site)
	return nil
}

// storedSite reads the site's newest revision, if that is past the given generation.
func (g *Guardian) storedSite(ctx context.Context, origin string, past int64) (*Site, error) {
	newest, err := g.store.NewerRevision(ctx, origin, past)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("generation %d of %s", newest.Generation, origin)
	file, err := workflows.Parse(name, newest.Source, workflows.Options{Origin: origin, Upstream: newest.Upstream})
	if err != nil {
		return nil, err
	}
	site := g.newSite(file, newest.Published)
	site.Generation = newest.Generation
	return site, nil
}

func (g *Guardian) install(site *Site) {
	g.installing.Lock()
	defer g.installing.Unlock()
	sites := maps.Clone(*g.sites.Load())
	if old := sites[site.File.Origin.Host]; old == nil || old.Generation <= site.Generation {
		sites[site.File.Origin.Host] = site
		g.sites.Store(&sites)
		g.log.Info("serving", "site", site.origin, "generation", site.Generation, "workflows", len(site.published))
	}
}

// onNewest calls do, and again on the newest generation if this one turns out to be superseded,
// so that a reload drops no call.
func onNewest[Answer any](ctx context.Context, s *Site, do func(*Site) (Answer, error)) (Answer, error) {
	for {
		answer, err := do(s)
		if !errors.Is(err, errSuperseded) {
			return answer, err
		}
		err = errors.Join(err, s.g.follow(ctx, s.origin, s.Generation))
		newest := s.g.Site(s.File.Origin.Host)
		if newest.Generation == s.Generation {
			return answer, err
		}
		s = newest
	}
}

func (g *Guardian) followAll(ctx context.Context) (err error) {
	for _, site := range g.Sites() {
		err = errors.Join(err, g.follow(ctx, site.origin, site.Generation))
	}
	return err
}
