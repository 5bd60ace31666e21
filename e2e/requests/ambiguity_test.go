package requests_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// onlyExact checks that no variant of exact gets a permit, passes with exact's permit, or passes
// for a person, while the same oddity passes unchanged on a path that has no rules.
func (s shop) onlyExact(workflow string, exact rig.Request, variants ...rig.Request) {
	s.t.Helper()
	a := s.agent()
	rig.Must(s.t, a.Start(task(workflow)))
	local := a.Steps()
	permitted, err := a.Clear(local, exact)
	rig.Must(s.t, err)
	elsewhere := strings.NewReplacer("shop", "blog", "SHOP", "BLOG", "order", "other", "attach", "other", "purge", "other")
	for _, variant := range variants {
		if _, err := a.Clear(local, variant); protocol.AsProblem(err) == nil {
			s.t.Errorf("%s: review answered %v, want a refusal", describe(variant), err)
		}
		s.refuses(from(a, variant), "")
		s.refuses(from(a, variant).With(protocol.PermitHeader, permitted.Header.Get(protocol.PermitHeader)), "")
		s.refuses(variant, "")
		s.passes(at(variant, elsewhere.Replace(variant.Target)))
	}
	s.passes(from(a, permitted))
	if workflow != "purge" {
		s.passes(exact)
	}
}

func TestDisguisedPaths(t *testing.T) {
	t.Parallel()
	var variants []rig.Request
	for _, target := range []string{
		"/shop/./pay", "/x/../shop/pay", "/x/%2e%2e/shop/pay", "//shop/pay", "/shop//pay", "/shop%2Fpay", "/shop%2fpay", "/shop%5Cpay",
		`/shop\pay`, "/shop%252Fpay", "/shop/%70ay", "/shop/%2570ay", "/shop/pay;a=1", "/shop;a/pay", "/x/..;/shop/pay", "/SHOP/Pay", "/shop/pay/",
	} {
		variants = append(variants, at(pay, target))
	}
	open(t, answerOK).onlyExact("pay", pay, variants...)
}

func TestMethodOverrides(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	s.onlyExact("pay", pay,
		pay.With("X-HTTP-Method-Override", "DELETE"), pay.With("X-HTTP-Method", "DELETE"), pay.With("X-Method-Override", "DELETE"),
		pay.With("X_HTTP_Method_Override", "DELETE"), saying(pay, "amount=100&_method=DELETE"), at(pay, "/shop/pay?_method=DELETE"),
		rig.Get("/shop/pay?amount=5000").With("X-HTTP-Method-Override", "POST"), rig.Get("/shop/pay?amount=5000&_method=POST"))
	s.onlyExact("purge", purge, rig.Request{Method: http.MethodHead, Target: "/purge"})
}

func TestAmbiguousJSON(t *testing.T) {
	t.Parallel()
	var variants []rig.Request
	for _, body := range []string{
		`{"order":{"amount":100},"order":{"amount":100}}`, `{"order":{"amount":9000,"amount":100}}`, `{"order":{"amount":100,"Amount":9000}}`,
		`{"order":{"amount":100,"\u0061mount":9000}}`, `{"ORDER":{"amount":100}}`, order.Body + "{}", order.Body + "x", `{"order":{"amount":1e2}}`,
	} {
		variants = append(variants, saying(order, body))
	}
	open(t, answerOK).onlyExact("order", order, variants...)
}

func TestAmbiguousFields(t *testing.T) {
	t.Parallel()
	open(t, answerOK).onlyExact("pay", pay,
		saying(pay, "amount=100&amount=100"), saying(pay, "amount=100&amount[]=9000"), at(pay, "/shop/pay?amount=9000"), at(pay, "/shop/pay?extra=1"),
		saying(pay, "amount=100&csrf=%zz"), saying(pay, "csrf=a;amount=9000&amount=100"), at(pay, "/shop/pay?ref=%zz"), at(pay, "/shop/pay?ref=a;amount=9000"))
}

func TestAmbiguousEncodings(t *testing.T) {
	t.Parallel()
	s, form := open(t, answerOK), pay.Header.Get("Content-Type")
	s.onlyExact("pay", pay, pay.With("Content-Encoding", "gzip"), pay.With("Content-Type", form+"; charset=utf-16"),
		pay.With("Content-Type", form, "application/json"), pay.With("Content-Type", form, form))
	s.onlyExact("attach", attach, multipart("Content-Transfer-Encoding: quoted-printable\r\n"), multipart("Content-Type: text/plain; charset=utf-16\r\n"))
}

func TestConnectionNamingABoundHeader(t *testing.T) {
	t.Parallel()
	exact := pay.With("X-Tenant", "a")
	s := open(t, answerOK)
	s.onlyExact("pay", exact, exact.With("Connection", "x-tenant"), exact.With("Connection", "keep-alive, Content-Type"))
	_, permitted := s.permitted("pay", exact)
	s.refuses(permitted.With("Connection", "Cookie"), "")
}

func TestABodyOverTheLimitIsRefusedBeforeItEnds(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	body := "amount=100&csrf=" + strings.Repeat("a", 210_000)
	announced := pay.With("Content-Length", fmt.Sprint(len(body)))
	unfinished := saying(pay, fmt.Sprintf("%x\r\n%s\r\n", len(body), body)).With("Transfer-Encoding", "chunked")
	for _, r := range []rig.Request{announced, unfinished} {
		s.refuses(r, protocol.TooLarge)
		s.refuses(from(s.agent(), r), protocol.TooLarge)
	}
	s.passes(rig.Form("/blog", body))
	s.passes(from(s.agent(), rig.Form("/wiki", "do=preview&text="+body[16:140_000])))
}

func TestLimitsOnDepthAndFields(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	a := s.agent()
	draft := func(doc string) rig.Request { return from(a, jsonTo(http.MethodPost, "/draft", `{"doc":`+doc+`}`)) }
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	values := func(n int) string { return "[" + strings.Repeat("1,", n-1) + "1]" }
	s.passes(draft(nested(limits.JSONDepth - 1)))
	s.refuses(draft(nested(limits.JSONDepth)), protocol.TooLarge)
	s.passes(draft(values(limits.Fields - 2)))
	s.refuses(draft(values(limits.Fields)), protocol.TooLarge)
	s.refuses(saying(order, nested(50_000)), protocol.TooLarge)
	many := saying(pay, pay.Body+strings.Repeat("&a=1", limits.Fields))
	s.refuses(many, protocol.TooLarge)
	s.refuses(from(a, many), protocol.TooLarge)
}
