package guardian

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"halfspan/guardian/company"
	"halfspan/guardian/notify"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review"
	"halfspan/guardian/upstream"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/login"
)

// A Site is one generation of a site's policy, with the guardian that applies it. It never changes.
type Site struct {
	File       *workflows.Site
	Generation int64
	Upstream   *upstream.Upstream
	Login      login.Carriers

	g         *Guardian
	origin    string
	published map[string]*workflows.Workflow
	company   company.Client
	receipts  *company.Mailbox
	// apiSecret is the application's own credential, which agents never hold.
	apiSecret string
	// reconciled names the operations that have a reconcile call.
	reconciled []string
	panel      *review.Panel // nil where rules alone decide
	receivers  []*notify.Receiver
}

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
	site, err := g.newSite(file, published)
	if err != nil {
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
	newest, err := g.store.NewerRevision(ctx, origin, generation)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	name := fmt.Sprintf("generation %d of %s", newest.Generation, origin)
	file, err := workflows.Parse(name, newest.Source, workflows.Options{Origin: origin, Upstream: newest.Upstream})
	if err != nil {
		return err
	}
	site, err := g.newSite(file, newest.Published)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	site.Generation = newest.Generation
	g.install(site)
	return nil
}

func (g *Guardian) newSite(file *workflows.Site, published []string) (*Site, error) {
	application, err := upstream.New(file)
	if err != nil {
		return nil, err
	}
	site := &Site{
		File: file, Upstream: application, Login: login.Carriers{Cookies: file.Login.Cookies, Header: file.Login.Header},
		g: g, origin: file.Origin.String(), published: map[string]*workflows.Workflow{},
		company: company.Client{Transport: application, Sign: g.keys.SignWithEach},
	}
	for name, op := range file.Operations {
		if op.Reconcile != nil {
			site.reconciled = append(site.reconciled, name)
		}
	}
	if api := file.API; api != nil && api.CredentialEnv != "" {
		if site.apiSecret = os.Getenv(api.CredentialEnv); site.apiSecret == "" {
			return nil, fmt.Errorf("api.credential needs its secret: set %s", api.CredentialEnv)
		}
	}
	if file.ReceiptsSecretEnv != "" {
		if site.receipts, err = company.NewMailbox(file.ReceiptsSecretEnv); err != nil {
			return nil, err
		}
	}
	if err := site.openReceivers(); err != nil {
		return nil, err
	}
	if file.Review != nil {
		if site.panel, err = review.NewWithKey(file.Review, g.modelKey); err != nil {
			return nil, err
		}
	}
	for _, name := range published {
		if workflow := file.Workflow(name); workflow != nil {
			site.published[name] = workflow
		}
	}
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

// Site returns the newest generation of the site with this host, in lower case, or nil.
func (g *Guardian) Site(host string) *Site { return (*g.sites.Load())[host] }

// Sites returns the sites that this guardian serves, in order of origin.
func (g *Guardian) Sites() []*Site {
	return slices.SortedFunc(maps.Values(*g.sites.Load()), func(a, b *Site) int { return strings.Compare(a.origin, b.origin) })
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

func (s *Site) workflow(name string) (*workflows.Workflow, error) {
	if workflow := s.published[name]; workflow != nil {
		return workflow, nil
	}
	names := strings.Join(slices.Sorted(maps.Keys(s.published)), ", ")
	return nil, protocol.Refuse(protocol.UnknownWorkflow, "No workflow %.80q is published. These are: [%.1000s].", name, names)
}

// AttachCredential gives an API agent's dispatch the application's own credential, if it has one.
func (s *Site) AttachCredential(header http.Header) {
	if s.apiSecret != "" {
		header.Set(s.File.API.CredentialHeader, s.apiSecret)
	}
}
