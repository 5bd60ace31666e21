// Package rig starts Halfspan in front of a test's own application, on real PostgreSQL.
package rig

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/guardian"
	"halfspan/guardian/api"
	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/console"
	"halfspan/guardian/permit"
	"halfspan/proxy"
	"halfspan/store"
	"halfspan/store/storetest"
	"halfspan/workflows"
)

// A Rig is one guardian, with its proxy and console, in the test's own process.
type Rig struct {
	Origin, Console, DatabaseURL string
	App                          *App
	Guardian                     *guardian.Guardian
	Store                        *store.Store
	Keys                         *permit.Keys

	t     testing.TB
	owner func() *softkey.Owner
}

// Start serves the site file, with all its workflows, in front of app. The file's origin and
// upstream are replaced.
func Start(t testing.TB, siteFile string, app http.Handler) *Rig {
	t.Helper()
	return StartOn(t, storetest.URL(t), siteFile, app)
}

// StartOn is Start on a database of the test's own.
func StartOn(t testing.TB, databaseURL, siteFile string, app http.Handler) *Rig {
	t.Helper()
	site, pages := httptest.NewUnstartedServer(nil), httptest.NewUnstartedServer(nil)
	r := &Rig{
		t: t, App: NewApp(t, app), DatabaseURL: databaseURL, Origin: "http://" + site.Listener.Addr().String(),
		Console: "http://" + strings.Replace(pages.Listener.Addr().String(), "127.0.0.1", "localhost", 1),
	}
	var err error
	r.Keys, err = permit.LoadKeys(filepath.Join(t.TempDir(), "keys.json"))
	Must(t, err)
	r.Store, err = store.Open(t.Context(), databaseURL)
	Must(t, err)
	t.Cleanup(r.Store.Close)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	r.Guardian, err = guardian.New(t.Context(), guardian.Options{Store: r.Store, Keys: r.Keys, Console: r.Console, Log: log, ModelKey: func(string) string { return "test-key" }})
	Must(t, err)
	Must(t, r.Publish(siteFile))
	stop, err := r.Guardian.Watch(t.Context())
	Must(t, err)
	t.Cleanup(stop)

	options := approval.Options{Origin: r.Console, Guardian: r.Guardian, Store: r.Store, Log: log}
	pages.Config.Handler, err = console.New(options)
	Must(t, err)
	site.Config.Handler = proxy.New(r.Guardian, api.New(t.Context(), r.Guardian, log).Serve, log)
	for _, server := range []*httptest.Server{site, pages} {
		server.Start()
		t.Cleanup(server.Close)
	}
	r.owner = sync.OnceValue(func() *softkey.Owner {
		invitation, err := approval.Invite(context.Background(), options, approval.Invitee{})
		Must(t, err)
		owner := softkey.New()
		Must(t, owner.Enrol(context.Background(), invitation.URL))
		return owner
	})
	return r
}

// StartBank starts the staging bank behind its own site file, after any edits to that file's text.
func StartBank(t testing.TB, oldNew ...string) (*Rig, *bank.Bank) {
	t.Helper()
	b := bank.New(bank.Options{OpeningBalance: 10_000_000})
	return Start(t, strings.NewReplacer(oldNew...).Replace(string(bank.SiteFile)), b), b
}

// Publish makes siteFile the newest revision.
func (r *Rig) Publish(siteFile string) error {
	site, err := workflows.Parse("site.yaml", []byte(siteFile), workflows.Options{Origin: r.Origin, Upstream: r.App.URL})
	if err != nil {
		return err
	}
	var names []string
	for _, workflow := range site.Workflows {
		names = append(names, workflow.Name)
	}
	return r.Guardian.Publish(r.t.Context(), site, names, false)
}

// Owner is an enrolled owner with a software passkey.
func (r *Rig) Owner() *softkey.Owner { return r.owner() }

// Evidence returns every record, as JSON Lines.
func (r *Rig) Evidence() string {
	return storetest.Value[string](r.t, r.DatabaseURL, `SELECT coalesce(string_agg(lines, '' ORDER BY session_id, seq), '') FROM evidence`)
}

// FreeAddress returns a loopback address that nothing listens on. Its port is below those that the
// system hands out, so that no other test's listener or connection is given it meanwhile.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for tries := 1; ; tries++ {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 11_000+rand.IntN(20_000))) //nolint:gosec // A port is no secret.
		if err == nil {
			defer listener.Close()
			return listener.Addr().String()
		} else if tries == 10 {
			t.Fatal(err)
		}
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
