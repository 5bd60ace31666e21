package browser

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// ErrDamagedSignIn stands in for the decoder's message, which would quote the secret.
var ErrDamagedSignIn = errors.New("the saved sign-in is damaged; sign in again")

// FollowSignIn is ExportSignIn for a sign-in that is kept: it has only the cookies of origins, and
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
