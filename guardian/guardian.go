// Package guardian loads a session, has decide judge it, and commits the result with its evidence.
// It alone signs permits. It knows nothing of browsers, or of how its callers speak HTTP.
package guardian

import (
	"context"
	"crypto/rand"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"halfspan/guardian/permit"
	"halfspan/store"
)

// Options are what a guardian is made of.
type Options struct {
	Store *store.Store
	Keys  *permit.Keys
	// Console is the origin of the approval pages.
	Console string
	Log     *slog.Logger
	// ModelKey, if set, gives a model provider's key in place of the environment.
	ModelKey func(provider string) string
	// Observer may be nil.
	Observer Observer
}

// A Guardian is one of any number that share a database.
type Guardian struct {
	store    *store.Store
	keys     *permit.Keys
	console  string
	log      *slog.Logger
	modelKey func(string) string
	observer Observer

	sites      atomic.Pointer[map[string]*Site] // by host
	installing sync.Mutex
	mirror     *mirror
	reviews    lines
	waiters    waiters
	rates      *rates
	unsigned   unsigned
	// recording counts the outcomes that are not yet committed.
	recording sync.WaitGroup
}

// New checks that the keys are the database's, and returns a guardian with no sites.
func New(ctx context.Context, o Options) (*Guardian, error) {
	if err := o.Store.AgreeOnKeys(ctx, o.Keys.Checks(), o.Keys.Agree); err != nil {
		return nil, err
	}
	g := &Guardian{store: o.Store, keys: o.Keys, console: o.Console, log: o.Log, modelKey: o.ModelKey, observer: o.Observer, mirror: newMirror(), rates: newRates()}
	if g.log == nil {
		g.log = slog.New(slog.DiscardHandler)
	}
	g.sites.Store(&map[string]*Site{})
	if _, err := g.loadKeyUse(ctx); err != nil {
		return nil, err
	}
	return g, nil
}

// PublicKeys verify the guardian's calls to the application.
func (g *Guardian) PublicKeys() []permit.PublicKey { return g.keys.PublicKeys() }

// newID returns 100 random bits behind a prefix that says what they name.
func newID(prefix string) string {
	// The time comes first, so that new rows go to the same few pages of an index of any size.
	return prefix + "_" + strconv.FormatInt(time.Now().Unix(), 36) + strings.ToLower(rand.Text()[:20])
}

// isID reports whether text from outside could be one, and so is fit to look up.
var isID = regexp.MustCompile(`^[a-z]_[\w-]{1,40}$`).MatchString
