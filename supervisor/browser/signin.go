package browser

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"
)

// ErrDamagedSignIn stands in for the decoder's message, which would quote the secret.
var ErrDamagedSignIn = errors.New("the saved sign-in is damaged; sign in again")

type signIn struct {
	Cookies []*network.CookieParam `json:"cookies"`
	Storage originStorage          `json:"storage"`
}

type originStorage struct {
	Origin  string      `json:"origin"`
	Local   [][2]string `json:"local"`
	Session [][2]string `json:"session"`
}

// A pendingRestore is a script that fills an origin's storage, until the page first opens there.
type pendingRestore struct {
	origin  string
	script  cdppage.ScriptIdentifier
	reached bool
}

func (t *Tab) exportCookies(ctx context.Context, except []string) (cookies []*network.CookieParam, err error) {
	all, err := call(ctx, t.browser.root, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: t.context})
	if err != nil {
		return nil, err
	}
	for _, c := range all.Cookies {
		if slices.Contains(except, c.Name) {
			continue
		}
		cookies = append(cookies, &network.CookieParam{
			Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly,
			SameSite: c.SameSite, Expires: cdp.TimeSinceEpoch(max(c.Expires, 0)), PartitionKey: c.PartitionKey,
		})
	}
	return cookies, nil
}

func (t *Tab) exportStorage(ctx context.Context) (originStorage, error) {
	return inPage(ctx, t, func(ctx context.Context, top *world) (originStorage, error) {
		return ask[originStorage](ctx, top, "storage", nil)
	})
}

// ImportSignIn restores what FollowSignIn returned. Call it before the first Navigate.
func (t *Tab) ImportSignIn(ctx context.Context, saved []byte) error {
	var s signIn
	if decode(saved, &s) != nil {
		return ErrDamagedSignIn
	}
	if err := t.setCookies(ctx, s.Cookies...); err != nil {
		return fmt.Errorf("restoring the saved sign-in: %w", err)
	}
	if len(s.Storage.Local)+len(s.Storage.Session) == 0 {
		return nil
	}
	argument, err := jsonv2.Marshal(s.Storage, chromedp.DefaultMarshalOptions)
	if err != nil {
		return err
	}
	added, err := call(ctx, t.page.session, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{
		// Injected scripts run in no set order, so this one brings an observer of its own.
		Source: ObserverScript() + ".restore(" + string(argument) + ")", WorldName: worldName + "-restore",
	})
	if err == nil {
		t.locked(func() { t.restore = &pendingRestore{origin: s.Storage.Origin, script: added.Identifier} })
	}
	return err
}

// withdrawRestore removes the script once it has run, or it would undo a later sign-out.
func (a *attachment) withdrawRestore() {
	if t := a.tab; a == t.page && t.restore != nil && t.restore.reached {
		post(t.page.session, cdppage.RemoveScriptToEvaluateOnNewDocument, cdppage.RemoveScriptToEvaluateOnNewDocumentParams{Identifier: t.restore.script})
		t.restore = nil
	}
}

// FollowSignIn returns a secret: the cookies of origins, but for the named ones, and
// the storage of the first. Where the page cannot show that storage, having left the origin or
// been closed, it stays as in earlier, which may be nil. The result is nil if it would hold nothing.
func (t *Tab) FollowSignIn(ctx context.Context, earlier []byte, origins []string, except ...string) ([]byte, error) {
	var s signIn
	if earlier != nil && decode(earlier, &s) != nil {
		return nil, ErrDamagedSignIn
	}
	cookies, err := t.exportCookies(ctx, except)
	if err != nil {
		return nil, err
	}
	s.Cookies = slices.DeleteFunc(cookies, func(c *network.CookieParam) bool {
		return !slices.ContainsFunc(origins, func(origin string) bool { return belongsTo(c, origin) })
	})
	if shown, err := t.exportStorage(ctx); err == nil && shown.Origin == origins[0] {
		s.Storage = shown
	}
	return s.encode()
}

func belongsTo(c *network.CookieParam, origin string) bool {
	address, err := url.Parse(origin)
	if err != nil {
		return false
	}
	host := address.Hostname()
	return strings.Trim(c.Domain, "[]") == host || (strings.HasPrefix(c.Domain, ".") && strings.HasSuffix("."+host, c.Domain))
}

// MergeSignIn applies to kept what changed from before to after. It leaves each cookie or key
// that someone else has changed meanwhile, so a Tab with a stale login cannot undo a rotation.
func MergeSignIn(kept, before, after []byte) ([]byte, error) {
	var k, b, a signIn
	for into, saved := range map[*signIn][]byte{&k: kept, &b: before, &a: after} {
		if len(saved) > 0 && decode(saved, into) != nil {
			return nil, ErrDamagedSignIn
		}
	}
	k.Cookies = merge(k.Cookies, b.Cookies, a.Cookies, cookieEntry)
	k.Storage.Local = merge(k.Storage.Local, b.Storage.Local, a.Storage.Local, storageEntry)
	k.Storage.Session = merge(k.Storage.Session, b.Storage.Session, a.Storage.Session, storageEntry)
	if k.Storage.Origin == "" {
		k.Storage.Origin = a.Storage.Origin
	}
	return k.encode()
}

func cookieEntry(c *network.CookieParam) (key, value string) {
	return c.Domain + ";" + c.Path + ";" + c.Name, c.Value
}

func storageEntry(pair [2]string) (key, value string) { return pair[0], pair[1] }

func merge[E any](kept, before, after []E, entry func(E) (key, value string)) []E {
	merged, known, theirs := map[string]E{}, map[string]string{}, map[string]bool{}
	for _, e := range before {
		key, value := entry(e)
		known[key], theirs[key] = value, true // It is theirs if they have removed it.
	}
	for _, e := range kept {
		key, value := entry(e)
		earlier, had := known[key]
		if theirs[key] = !had || earlier != value; theirs[key] {
			merged[key] = e
		}
	}
	for _, e := range after {
		if key, _ := entry(e); !theirs[key] {
			merged[key] = e
		}
	}
	var entries []E
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		entries = append(entries, merged[key])
	}
	return entries
}

func (s signIn) encode() ([]byte, error) {
	if len(s.Cookies)+len(s.Storage.Local)+len(s.Storage.Session) == 0 {
		return nil, nil
	}
	return jsonv2.Marshal(s, chromedp.DefaultMarshalOptions)
}
