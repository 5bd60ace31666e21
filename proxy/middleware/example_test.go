package middleware_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/proxy/middleware"
	"halfspan/store/localpg"
)

const siteFile = `
site: Notes
origin: ORIGIN
upstream: ORIGIN
operations:
  add_note:
    request: POST /notes
    inputs: {title: string}
    form: {title: {input: title}}
`

// A person's write reaches the application. An agent's does not, without a permit.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "halfspan-example-")
	check(err)
	defer os.RemoveAll(dir)
	database, err := localpg.Start(ctx, dir) // An application would bring its own PostgreSQL.
	check(err)
	defer func() { check(database.Stop()) }()

	server := httptest.NewUnstartedServer(nil)
	origin, path := "http://"+server.Listener.Addr().String(), filepath.Join(dir, "site.yaml")
	check(os.WriteFile(path, []byte(strings.ReplaceAll(siteFile, "ORIGIN", origin)), 0o600))

	h, err := middleware.Open(ctx, middleware.Config{
		SiteFile: path, DatabaseURL: database.URL(), KeyFile: filepath.Join(dir, "keys.json"),
		Console: "http://localhost:8081", Log: slog.New(slog.DiscardHandler),
	})
	check(err)
	defer h.Close()
	server.Config.Handler = h.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println("the application saves", r.FormValue("title"))
	}))
	server.Start()
	defer server.Close()

	post := func(title string, cookie *http.Cookie) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, origin+"/notes", strings.NewReader("title="+title))
		check(err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.AddCookie(cookie)
		response, err := http.DefaultClient.Do(request)
		check(err)
		defer response.Body.Close()
		fmt.Printf("%s: %d %q\n", title, response.StatusCode, response.Header.Get(protocol.RefusalHeader))
	}
	post("milk", &http.Cookie{Name: "sid", Value: "ann"})
	agent, err := protocol.NewClient(origin, nil).Open(ctx)
	check(err)
	post("eggs", agent.Marker)

	// Output:
	// the application saves milk
	// milk: 200 ""
	// eggs: 403 "permit_required"
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
