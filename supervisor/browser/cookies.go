package browser

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"
)

// SetCookie gives origin a session cookie that page scripts cannot read.
func (t *Tab) SetCookie(ctx context.Context, origin, name, value string) error {
	cookie := &network.CookieParam{Name: name, Value: value, URL: origin, Path: "/", HTTPOnly: true, SameSite: network.CookieSameSiteLax}
	if strings.HasPrefix(origin, "https:") {
		// It must go wherever a login cookie could.
		cookie.Secure, cookie.SameSite = true, network.CookieSameSiteNone
	}
	return t.setCookies(ctx, cookie)
}

func (t *Tab) setCookies(ctx context.Context, cookies ...*network.CookieParam) error {
	return do(ctx, t.browser.root, storage.SetCookies, storage.SetCookiesParams{Cookies: cookies, BrowserContextID: t.context})
}

// Cookies returns the cookies that the browser would send to address (an origin means its "/").
func (t *Tab) Cookies(ctx context.Context, address string) ([]*http.Cookie, error) {
	found, err := call(ctx, t.page.session, network.GetCookies, network.GetCookiesParams{URLs: []string{address}})
	cookies := make([]*http.Cookie, len(found.Cookies))
	for i, c := range found.Cookies {
		cookies[i] = &http.Cookie{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HttpOnly: c.HTTPOnly} //nolint:gosec // As the site set it.
	}
	return cookies, err
}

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

// ExportSignIn returns the Tab's cookies, but for the named ones, and the storage of the page
// that it shows. The result is a secret.
func (t *Tab) ExportSignIn(ctx context.Context, except ...string) ([]byte, error) {
	cookies, err := t.exportCookies(ctx, except)
	if err != nil {
		return nil, err
	}
	shown, err := t.exportStorage(ctx)
	if err != nil {
		return nil, err
	}
	return jsonv2.Marshal(signIn{cookies, shown}, chromedp.DefaultMarshalOptions)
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

// ImportSignIn restores what ExportSignIn returned. Call it before the first Navigate.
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
