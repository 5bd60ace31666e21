package classify

import (
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"halfspan/workflows"
)

func behindEdge(tb testing.TB, secret string) (*Classifier, error) {
	tb.Helper()
	tb.Setenv("EDGE_SECRET", secret)
	return New(&workflows.Site{Edge: &workflows.Edge{
		SecretHeader: "X-Secret", SecretEnv: "EDGE_SECRET", Networks: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")},
		ClientIPHeader: "Cf-Connecting-Ip", ScoreHeader: "Cf-Bot-Score", VerifiedHeader: "Cf-Verified-Bot",
		CategoryHeader: "X-Category", AssistantCategories: []string{"AI Assistant"},
	}})
}

func request(peer, headers string) *http.Request {
	r := &http.Request{RemoteAddr: peer + ":1", Header: http.Header{}}
	for pair := range strings.SplitSeq(headers, ";") {
		name, value, _ := strings.Cut(pair, "=")
		r.Header.Add(name, value)
	}
	return r
}

func TestEdge(t *testing.T) {
	if _, err := behindEdge(t, ""); err == nil {
		t.Error("an empty secret was accepted")
	}
	c, err := behindEdge(t, "s")
	if err != nil {
		t.Fatal(err)
	}
	const edge, stranger = "192.0.2.1", "198.51.100.1"
	for _, tc := range []struct {
		peer, headers string
		agent         bool
		address, left string
	}{
		{edge, "X-Secret=s;Cf-Bot-Score=1", true, edge, "Cf-Bot-Score"},
		{edge, "X-Secret=s;Cf-Bot-Score=99, 1", true, edge, "Cf-Bot-Score"},
		{edge, "X-Secret=s;Cf-Bot-Score=2;Cf_Bot_Score=1", false, edge, "Cf-Bot-Score"},
		{edge, "X-Secret=s;Cf-Verified-Bot=true;X-Category=AI Assistant", true, edge, "Cf-Verified-Bot X-Category"},
		{edge, "X-Secret=s;Cf-Verified-Bot=false;X-Category=AI Assistant", false, edge, "Cf-Verified-Bot X-Category"},
		{edge, "X-Secret=s;Cf-Connecting-Ip=203.0.113.1, 203.0.113.2", false, "203.0.113.2", "Cf-Connecting-Ip"},
		{edge, "X-Secret=x;Cf-Bot-Score=1;Cf-Connecting-Ip=203.0.113.1;Cf-Ray=1", false, edge, "Cf-Ray"},
		{stranger, "X-Secret=s;Cf-Bot-Score=1;X_Amzn_Waf_Bot=1;Fastly-Client-Ip=1", false, stranger, ""},
	} {
		r := request(tc.peer, tc.headers)
		signs := c.Take(r)
		left := strings.Join(slices.Sorted(maps.Keys(r.Header)), " ")
		if signs.Any() != tc.agent || signs.Address.String() != tc.address || left != tc.left {
			t.Errorf("%+v: got %+v, leaving %q", tc, signs, left)
		}
	}
}

func TestPresetHeadersGoWithoutAnEdge(t *testing.T) {
	t.Parallel()
	c, err := New(&workflows.Site{})
	if err != nil {
		t.Fatal(err)
	}
	r := request("192.0.2.1", "Cf-Bot-Score=1;X_Verified_Bot=true;X-Amzn-Waf-Bot-Category=ai")
	if signs := c.Take(r); signs.Any() || len(r.Header) > 0 {
		t.Errorf("got %+v, leaving %v", signs, r.Header)
	}
}

func BenchmarkTakeUnknown(b *testing.B) {
	c, err := behindEdge(b, "s")
	if err != nil {
		b.Fatal(err)
	}
	r := request("192.0.2.1", "Accept=*/*;User-Agent=x;Cookie=a=b;Cf-Bot-Score=80;Cf-Connecting-Ip=203.0.113.1")
	secret := []string{"s"}
	b.ReportAllocs()
	for b.Loop() {
		r.Header["X-Secret"] = secret
		c.Take(r)
	}
}
