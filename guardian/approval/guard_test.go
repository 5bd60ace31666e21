package approval_test

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"

	"halfspan/guardian/approval"
	"halfspan/guardian/protocol"
	"halfspan/store"
)

func TestOnlyAPersonsOwnTabIsServed(t *testing.T) {
	f := newFixture(t)
	owner, link := f.enrolled(store.Owner), f.ask("Pay", "January")
	for _, c := range []struct {
		method, header, value string
		want                  int
	}{
		{"GET", "Sec-Fetch-Dest", "document", 200},
		{"GET", "Sec-Fetch-Dest", "iframe", 403},
		{"GET", "Sec-Fetch-Dest", "empty", 403},
		{"GET", "Host", "bank.example", 421},
		{"GET", "Cookie", protocol.MarkerCookie + "=x", 403},
		{"GET", "Cookie", "a=b; " + protocol.MarkerCookie + `="\`, 403},
		{"GET", protocol.PermitHeader, "", 403},
		{"POST", protocol.PermitHeader, "x", 403},
		{"POST", "Sec-Fetch-Site", "same-site", 403},
		{"POST", "Origin", "http://localhost:1", 403},
	} {
		target := link
		if c.method == http.MethodPost {
			target += "/deny"
		}
		request, err := http.NewRequestWithContext(t.Context(), c.method, target, nil)
		must(t, err)
		request.Header.Set(c.header, c.value)
		request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
		response, err := owner.Client.Do(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, err)
		response.Body.Close()
		if showsTerms := strings.Contains(string(body), "123.45"); response.StatusCode != c.want || showsTerms != (c.want == 200) {
			t.Errorf("%v: status %d, terms shown: %v", c, response.StatusCode, showsTerms)
		}
		if h := response.Header; h.Get("Cache-Control") != "no-store" || h.Get("Referrer-Policy") != "no-referrer" ||
			!strings.Contains(h.Get("Content-Security-Policy"), "frame-ancestors 'none'") {
			t.Errorf("%v: headers %v", c, h)
		}
	}
	f.wantStatus(link, protocol.ApprovalPending)
}

func TestOriginsWherePasskeysWork(t *testing.T) {
	t.Parallel()
	for origin, cause := range map[string]string{
		"http://localhost:8081":              "",
		"HTTPS://Approvals.Example.com:443/": "",
		"http://127.0.0.1:8081":              "IP address",
		"https://[::1]":                      "IP address",
		"http://approvals.example.com":       "must use https",
		"https://example.com/console":        "only a scheme and a host",
		"localhost:8081":                     "only a scheme and a host",
	} {
		_, err := approval.New(approval.Options{Origin: origin})
		if (err == nil) != (cause == "") || err != nil && !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", origin, err, cause)
		}
	}
}
