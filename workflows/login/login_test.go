package login_test

import (
	"net/http"
	"slices"
	"testing"

	"halfspan/workflows/login"
)

// Whatever surrounds it, a cookie that an ordinary server reads as the login is found.
func FuzzPresented(f *testing.F) {
	carriers := login.Carriers{Cookies: []string{"sid"}}
	for _, seed := range []string{"a=b; sid=s3cret", `sid="s3cret"`, "sid=other; sid=s3cret", " sid =s3cret ;", "a=b, sid=s3cret", "sid=%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		header := http.Header{"Cookie": {line}}
		found := slices.Contains(carriers.Presented(header), login.Credential{Name: "sid", Value: "s3cret"})
		for _, cookie := range (&http.Request{Header: header}).CookiesNamed("sid") {
			if cookie.Value == "s3cret" && !found {
				t.Errorf("missed the login in %q", line)
			}
		}
	})
}

func TestHalfspansOwnCookiesAreNoLogin(t *testing.T) {
	header := http.Header{"Cookie": {"halfspan_session=marker; halfspan_clearance=pass; sid=s3cret"}}
	if got := (login.Carriers{Cookies: []string{"*"}}).Only(header).Get("Cookie"); got != "sid=s3cret" {
		t.Errorf("got %q", got)
	}
}
