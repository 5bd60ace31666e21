package browser

import (
	"context"
	"net/http"
	"strings"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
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
