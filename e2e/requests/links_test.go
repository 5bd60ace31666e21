package requests_test

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/proxy/coding"
)

var links = regexp.MustCompile(`<link [^>]*"/.halfspan/agent.json"><link [^>]*"/.halfspan/agent.md">`)

const strictPolicy = "default-src 'none'; script-src 'nonce-a'"

func servePage(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	w.Header().Set("Content-Encoding", r.FormValue("coding"))
	w.Header().Set("Content-Security-Policy", strictPolicy)
	w.Header().Set("Cache-Control", "public, s-maxage=600")
	w.Header().Set("Cdn-Cache-Control", "max-age=600")
	c, _ := coding.Of(w.Header())
	out, err := c.NewWriter(w)
	if err != nil {
		panic(err)
	}
	defer out.Close()
	_, _ = io.WriteString(out, r.FormValue("page"))
}

func decoded(t *testing.T, response rig.Response) string {
	t.Helper()
	c, _ := coding.Of(response.Header)
	in, err := c.NewReader(strings.NewReader(response.Body))
	rig.Must(t, err)
	defer in.Close()
	page, err := io.ReadAll(in)
	rig.Must(t, err)
	return string(page)
}

func TestLinksGoOnlyAfterAHeadThatPrecedesEveryScript(t *testing.T) {
	t.Parallel()
	s := open(t, servePage)
	a := s.agent()
	for _, want := range []string{ // The links go at the bar.
		"<!doctype html><html><head>|<title>a</title></head>" + strings.Repeat("text", 25_000), "\ufeff<!doctype html><HEAD lang='a>b'>|</HEAD>",
		"<!-- <head> --><head>|</head>", "<title>a</title><header>b</header>", "<script>'<head>'</script><head></head>", "<body><head>", "",
	} {
		page := strings.Replace(want, "|", "", 1)
		for _, name := range []string{"identity", "gzip", "deflate", "br", "zstd"} {
			r := rig.Get("/page?" + url.Values{"coding": {name}, "page": {page}}.Encode())
			agents, persons := s.send(from(a, r)), s.send(r)
			equal(t, "an agent's page in "+name, links.ReplaceAllString(decoded(t, agents), "|"), want)
			equal(t, "its Link headers", len(agents.Header["Link"]), 2)
			equal(t, "its policy", agents.Header.Get("Content-Security-Policy"), strictPolicy)
			equal(t, "its caching", agents.Header.Get("Cache-Control")+agents.Header.Get("Cdn-Cache-Control"), "private, no-cache")
			equal(t, "a person's page in "+name, decoded(t, persons)+persons.Header.Get("Link"), page)
			equal(t, "requests received", s.App.Count(r.Method, r.Target), 2)
		}
	}
}
