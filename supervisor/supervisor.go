// Package supervisor does an agent's tasks in a browser or through an API, one permitted step at a
// time. It is a client of the guardian, which does not trust it: it holds no key, and what it
// reports of a write is the guardian's record.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

// Options configure a Supervisor.
type Options struct {
	// Sites are the addresses of the only sites that may be opened.
	Sites   []string
	Secrets Secrets
	// Logins holds the sign-ins that sessions start with.
	Logins Logins
	Headed bool
}

// A Supervisor runs sessions in one shared browser. It is safe for concurrent use, and does one
// call at a time in each session. Every answer, a refusal too, is a Result.
type Supervisor struct {
	sites     map[string]*url.URL // by origin
	secrets   Secrets
	logins    Logins
	transport *http.Transport
	tabs      *tabSource
	// once sends API requests.
	once     *http.Transport
	consents consents

	mu       sync.Mutex
	sessions map[string]agentSession
	opening  int
}

// New starts the browser in the background, if a site needs it, and returns at once.
// Call Close to end it.
func New(options Options) (*Supervisor, error) {
	if len(options.Sites) == 0 {
		return nil, errors.New("no site was given: name at least one address")
	}
	sites, needsBrowser := map[string]*url.URL{}, false
	for _, site := range options.Sites {
		address, err := parseAddress(site)
		if err != nil {
			return nil, err
		}
		sites[originOf(address)] = address
		needsBrowser = needsBrowser || !options.Secrets.useAPI(originOf(address))
	}
	if err := browser.CheckDisplay(); needsBrowser && options.Headed && err != nil {
		return nil, err
	}
	return &Supervisor{
		logins:  options.Logins,
		sites:   sites,
		secrets: options.Secrets,
		transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			ForceAttemptHTTP2:     true,
			MaxIdleConnsPerHost:   limits.Sessions,
			IdleConnTimeout:       limits.Wait,
			TLSHandshakeTimeout:   limits.SessionOpen,
			ResponseHeaderTimeout: limits.GuardianAnswer,
		},
		tabs:     startTabs(options.Headed, needsBrowser),
		once:     onceTransport(),
		sessions: map[string]agentSession{},
	}, nil
}

// Sites lists the origins that may be opened.
func (v *Supervisor) Sites() []string { return slices.Sorted(maps.Keys(v.sites)) }

// Close ends every session and the browser, and removes the browser's profile.
func (v *Supervisor) Close() error {
	v.mu.Lock()
	var sessions []*session
	var closing sync.WaitGroup
	for _, open := range v.sessions {
		if s, inBrowser := open.(*session); inBrowser {
			sessions = append(sessions, s)
		} else {
			closing.Go(func() { _ = open.close(context.Background()) }) // What is left open expires.
		}
	}
	v.sessions = map[string]agentSession{}
	v.mu.Unlock()

	for _, s := range sessions {
		select {
		case s.turn <- struct{}{}:
			closing.Go(func() { _ = s.keepLogin(context.Background()); <-s.turn }) // Nobody is left to tell.
		default: // The call under way keeps it.
		}
	}
	closing.Wait()
	for _, s := range sessions {
		closing.Go(func() { _ = s.leave(context.Background()) }) // A session that is left open expires.
	}
	err := v.tabs.close()
	closing.Wait()
	v.transport.CloseIdleConnections()
	return err
}

// EndWaits ends the session's waits for a decision, those to come too, so that it can be closed.
func (v *Supervisor) EndWaits(id string) {
	if s := v.find(id); s != nil {
		s.shared().endWaits()
	}
}

// CloseSession discards the session's page and cookies, once a step under way has finished.
func (v *Supervisor) CloseSession(ctx context.Context, id string) Result {
	v.EndWaits(id)
	return v.in(ctx, id, func(s agentSession) Result {
		v.mu.Lock()
		delete(v.sessions, id)
		v.mu.Unlock()
		r := Result{Status: Closed, Next: "Call open_site if there is more to do."}
		if s, inBrowser := s.(*session); inBrowser {
			_ = s.keepLogin(ctx) // A failure has been told with the calls before.
			s.kept = nil
		}
		if err := s.close(ctx); err != nil {
			r.Detail = "The site was not told, so its record of the session will expire."
		}
		return r
	})
}

func (v *Supervisor) find(id string) agentSession {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.sessions[id]
}

// in runs call alone in its session. Nothing leaves it unredacted.
func (v *Supervisor) in(ctx context.Context, id string, call func(agentSession) Result) Result {
	defer v.tabs.busy()()
	s := v.find(id)
	if s != nil {
		select {
		case s.shared().turn <- struct{}{}:
			defer func() { <-s.shared().turn }()
		case <-ctx.Done():
			return Failure(ctx.Err())
		}
	}
	if s == nil || v.find(id) == nil {
		return Failure(refuse(protocol.SessionEnded, "Call open_site for a new session.", "No open session has this id."))
	}
	return s.conclude(ctx, call(s))
}

// site returns the address to open, which is on a permitted site.
func (v *Supervisor) site(text string) (*url.URL, error) {
	choose := "Give one of these addresses: " + strings.Join(v.Sites(), ", ")
	if text == "" && len(v.sites) == 1 {
		return v.sites[v.Sites()[0]], nil
	}
	if text == "" {
		return nil, refuse(protocol.BadRequest, choose, "There are several sites.")
	}
	address, err := parseAddress(text)
	if err != nil || v.sites[originOf(address)] == nil {
		return nil, refuse(protocol.UnknownHost, choose, "That address is not on a site that was given with --site.")
	}
	return address, nil
}

// parseAddress never quotes text, which may hold a password or a token.
func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("a site's address must start with http:// or https://, as in https://bank.example")
	}
	if address.User != nil {
		return nil, fmt.Errorf("the address of %s holds a user name: put it in the secrets file", address.Host)
	}
	return address, nil
}

// originOf writes an origin as browsers do.
func originOf(address *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), defaultPort)
}
