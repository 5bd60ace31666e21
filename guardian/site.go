package guardian

import (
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

// newSite can plan tasks, and needs none of the site's secrets for that. It can serve after connect.
func (g *Guardian) newSite(file *workflows.Site, published []string) *Site {
	site := &Site{
		File: file, Login: login.Carriers{Cookies: file.Login.Cookies, Header: file.Login.Header},
		g: g, origin: file.Origin.String(), published: map[string]*workflows.Workflow{},
	}
	for _, name := range published {
		if workflow := file.Workflow(name); workflow != nil {
			site.published[name] = workflow
		}
	}
	for name, op := range file.Operations {
		if op.Reconcile != nil {
			site.reconciled = append(site.reconciled, name)
		}
	}
	return site
}

// connect reads the secrets for the application, the receivers of notifications and the model.
func (s *Site) connect() (err error) {
	if s.Upstream, err = upstream.New(s.File); err != nil {
		return err
	}
	s.company = company.Client{Transport: s.Upstream, Sign: s.g.keys.SignWithEach}
	if api := s.File.API; api != nil && api.CredentialEnv != "" {
		if s.apiSecret = os.Getenv(api.CredentialEnv); s.apiSecret == "" {
			return fmt.Errorf("api.credential needs its secret: set %s", api.CredentialEnv)
		}
	}
	if s.File.ReceiptsSecretEnv != "" {
		if s.receipts, err = company.NewMailbox(s.File.ReceiptsSecretEnv); err != nil {
			return err
		}
	}
	if s.File.Review != nil {
		if s.panel, err = review.NewWithKey(s.File.Review, s.g.modelKey); err != nil {
			return err
		}
	}
	return s.openReceivers()
}

// Site returns the newest generation of the site with this host, in lower case, or nil.
func (g *Guardian) Site(host string) *Site { return (*g.sites.Load())[host] }

// Sites returns the sites that this guardian serves, in order of origin.
func (g *Guardian) Sites() []*Site {
	return slices.SortedFunc(maps.Values(*g.sites.Load()), func(a, b *Site) int { return strings.Compare(a.origin, b.origin) })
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
