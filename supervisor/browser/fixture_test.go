package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"halfspan/workflows/page"
)

var shared *Browser

// childVariable makes the test binary a process that only keeps a browser.
const childVariable = "HALFSPAN_TEST_KEEP_BROWSER"

func TestMain(m *testing.M) {
	var err error
	if shared, err = Launch(context.Background(), Options{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if os.Getenv(childVariable) != "" {
		fmt.Println(shared.process.Pid)
		_, _ = io.Copy(io.Discard, os.Stdin)
	} else {
		m.Run()
	}
	if err := shared.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type (
	pages    = map[string]string
	controls = map[string]page.Locator
)

// A fixture is a Tab on a site of its own. In its pages, OTHER is the same server as another site.
type fixture struct {
	testing.TB
	*Tab
	mux        *http.ServeMux
	url, other string
	scope      Scope

	mu       sync.Mutex
	received []string
}

func serve(t testing.TB, site pages) *fixture {
	t.Helper()
	f := &fixture{TB: t, mux: http.NewServeMux()}
	f.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		kind := "text/html; charset=utf-8"
		if strings.HasSuffix(r.URL.Path, ".js") {
			kind = "text/javascript"
		}
		w.Header().Set("Content-Type", kind)
		body := strings.ReplaceAll(site[r.URL.Path], "OTHER", f.other)
		if !strings.HasSuffix(r.URL.Path, ".js") {
			body = "<!doctype html>" + body
		}
		_, _ = io.WriteString(w, body)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.mu.Lock()
		f.received = append(f.received, strings.TrimSpace(r.Method+" "+r.RequestURI+" "+string(body)))
		f.mu.Unlock()
		f.mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.url, f.other = server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return f
}

func (f *fixture) openIn(b *Browser, named controls) *fixture {
	f.Helper()
	tab, err := b.NewTab(f.Context())
	f.must(err)
	f.Tab = tab
	f.Cleanup(func() { f.must(tab.Close()) })
	f.holdWith(func(*Request) Verdict { return Verdict{Allow: true} })
	f.scope = Scope{Origin: f.url, Routes: []page.Route{route(f, "home", "/", named)}}
	return f
}

func open(t testing.TB, site pages, named controls) *fixture {
	t.Helper()
	f := serve(t, site).openIn(shared, named)
	f.must(f.Navigate(t.Context(), f.url))
	return f
}

func route(t testing.TB, name, path string, named controls) page.Route {
	t.Helper()
	template, err := page.ParseTemplate(path)
	if err != nil {
		t.Fatal(err)
	}
	r := page.Route{Name: name, Path: template}
	for name, locator := range named {
		r.Controls = append(r.Controls, page.Control{Name: name, Locator: locator})
	}
	return r
}

func button(name string) page.Locator { return page.Locator{Role: "button", Name: name} }

func (f *fixture) holdWith(hold func(*Request) Verdict) {
	f.SetRules(Rules{Origins: []string{f.url, f.other}, Hold: func(_ context.Context, r *Request) Verdict { return hold(r) }})
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) observe() *Look {
	f.Helper()
	look, err := f.Observe(f.Context(), f.scope)
	f.must(err)
	return look
}

func (f *fixture) try(step Step) error {
	f.Helper()
	look, err := f.Wait(f.Context(), f.scope, Want{Control: step.Control, Action: step.Action})
	f.must(err)
	return f.Act(f.Context(), look, step)
}

func (f *fixture) do(step Step) Activity {
	f.Helper()
	f.must(f.try(step))
	activity, err := f.Settle(f.Context())
	f.must(err)
	return activity
}

func (f *fixture) click(control string) Activity {
	f.Helper()
	return f.do(Step{Control: control, Action: page.Click})
}

func (f *fixture) text() string {
	f.Helper()
	text, err := f.Text(f.Context())
	f.must(err)
	return text
}

func (f *fixture) wantText(want string) {
	f.Helper()
	if text := f.text(); !strings.Contains(text, want) {
		f.Fatalf("the page reads %q, without %q", text, want)
	}
}

// saw returns the requests that reached the server and begin with prefix.
func (f *fixture) saw(prefix string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.received), func(each string) bool { return !strings.HasPrefix(each, prefix) })
}

func (f *fixture) wantWrites(want ...string) {
	f.Helper()
	if got := f.saw("POST"); !slices.Equal(got, want) {
		f.Fatalf("the server saw %q, want %q", got, want)
	}
}

func (f *fixture) wantRefusal(err, kind error, cause string) {
	f.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		f.Fatalf("got %v, want %q with %q", err, kind, cause)
	}
}

func (f *fixture) wantNotice(kind NoticeKind, text string) {
	f.Helper()
	var notices []Notice
	ctx, cancel := context.WithTimeout(f.Context(), 10*time.Second)
	defer cancel()
	err := f.until(ctx, func() bool {
		notices = slices.Clone(f.notices)
		return slices.ContainsFunc(notices, func(n Notice) bool { return n.Kind == kind && strings.Contains(n.Text, text) })
	})
	if err != nil || len(f.Notices()) == 0 {
		f.Fatalf("no %s notice with %q in %v: %v; the server saw %q", kind, text, notices, err, f.saw(""))
	}
}
