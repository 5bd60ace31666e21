package workflows_test

import (
	"net/http"
	"strings"
	"testing"

	"halfspan/workflows"
	"halfspan/workflows/match"
)

const (
	transferBody = "csrf=t&from=checking&to=savings&amount=25.00&memo=Rainy+day"
	orderBody    = `{"order":{"price":25,"gift":false,"version":2,"address":{"b":1.50,"a":"x"}},"name":"A B","tags":[{"name":"t"}]}`
	orderHeaders = "Content-Type: application/json|X-Mode: live"
	saveBody     = "id=start&prefix=.%26&wikitext=a%0D%0Ab&do%5Bsave%5D=1"
	issueHeaders = "Content-Type: multipart/form-data; boundary=B"
	attachment   = `{"name":"a.txt","type":"text/plain","size":3,"sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}`
)

var issueBody = strings.NewReplacer("\n", "\r\n", "@", "--B\r\nContent-Disposition: form-data; name=").Replace(`@"_csrf"

t
@"title"

Hi
@"label_ids"

1,6
@"file"; filename="a.txt"
Content-Type: text/plain

abc
@"ref"


--B--
`)

// request reads "METHOD /target". Headers are joined by |, and a body is a form unless they say otherwise.
func request(line, headers, body string) match.Request {
	method, target, _ := strings.Cut(line, " ")
	path, query, _ := strings.Cut(target, "?")
	r := match.Request{Method: method, RawPath: path, RawQuery: query, Header: http.Header{}, Body: []byte(body)}
	for header := range strings.SplitSeq(headers, "|") {
		if name, value, ok := strings.Cut(header, ": "); ok {
			r.Header[name] = append(r.Header[name], value)
		}
	}
	if body != "" && r.Header["Content-Type"] == nil {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return r
}

func identify(site *workflows.Site, r match.Request) string {
	found, refusal := site.Identify(r)
	switch {
	case refusal != nil:
		return string(refusal.Kind) + ": " + refusal.Cause
	case found.Operation != nil:
		return found.Operation.Name + " " + found.User
	}
	return map[workflows.Kind]string{workflows.Read: "read", workflows.PublicRead: "public", workflows.WebSocket: "websocket"}[found.Kind]
}

type requestCase struct{ line, headers, body, want string }

func checkCases(t *testing.T, cases []requestCase, judge func(match.Request) string) {
	t.Helper()
	for _, c := range cases {
		got := judge(request(c.line, c.headers, c.body))
		kind, cause, _ := strings.Cut(c.want, ": ")
		if !strings.HasPrefix(got, kind) || !strings.Contains(got, cause) || strings.Contains(got, "canary") {
			t.Errorf("%s %s %.150q:\n got %s\nwant %s", c.line, c.headers, c.body, got, c.want)
		}
	}
}

var disguisedPaths = []string{
	"/add/", "//add", "/ADD", "/./add", "/x/../add", "/x%2F..%2Fadd", "/x/%2e%2e/add", "/x/..;/add", `/\add`, "/%5Cadd", "/%61dd",
	"/%2561dd", "/add;x=1", "/add%3Bx", "/add.json", "/add%20", "/add.", "/add%00", "/index.php/add", "/a%2Fb/../add",
}

func TestIdentifyBank(t *testing.T) {
	t.Parallel()
	site := parse(t, read(t, bankFile)+"\nlimits: {body: 64KB}")
	const post, form = "POST /transfers", "Content-Type: application/x-www-form-urlencoded"
	amount := func(text string) string { return strings.Replace(transferBody, "25.00", text, 1) }
	checkCases(t, []requestCase{
		{post, "sec-fetch-mode: navigate|Traceparent: 1|X_Forwarded_For: 1|" + form + "; charset=UTF-8", transferBody, "transfer"},
		{"POST /login", "", "csrf=t&user=a&password=canary", "submit_login"},
		{"GET /static/a/b.css", "", "", "public"},
		{"GET /transfers?method=card", "X-Any: 1", "", "read"},
		{"POST /payees", "", "a=1", "unlisted_write"},
		{"DELETE /transfers", "", "", "unlisted_write"},
		{"GET /ws", "Upgrade: websocket", "", "unlisted_write"},
		{"PUT /transfers", "", transferBody, "ambiguous: method is POST"},
		{"GET /accounts?_method=DELETE", "", "", "ambiguous: _method"},
		{"GET /accounts", "X_HTTP_Method_Override: DELETE", "", "ambiguous: overrides"},
		{"GET /accounts", "X-Original-URL: /x", "", "ambiguous: overrides"},
		{"GET /accounts", "", "a=1", "ambiguous: no body"},
		{"GET /static/../accounts", "", "", "ambiguous: dot segment"},
		{post, "", transferBody + "&_method=PUT", `mismatch: "_method"`},
		{post, "", transferBody + "&amount=25.00", `ambiguous: "amount" of transfer is repeated`},
		{post, "", transferBody + "&admin=canary", `mismatch: "admin"`},
		{post, "", transferBody + ";amount=9", "ambiguous: pair"},
		{post, "", transferBody + "%zz", "ambiguous: pair"},
		{post, "", transferBody + "%ff", "ambiguous: UTF-8"},
		{post, "", transferBody[7:], `mismatch: "csrf" of transfer is missing`},
		{post, "", strings.Replace(transferBody, "=t&", "="+strings.Repeat("canary", 11)+"&", 1), "mismatch: 64 bytes"},
		{post, "", strings.Replace(transferBody, "savings", "canary", 1), `mismatch: "to"`},
		{post + "?amount=25.00", "", transferBody, `mismatch: query field "amount"`},
		{post, "", amount("1e2"), "mismatch: plain digits"},
		{post, "", amount("%2B25"), "mismatch: plain digits"},
		{post, "", amount("025"), "mismatch: plain digits"},
		{post, "", amount("1,000"), "mismatch: plain digits"},
		{post, "", amount("25.000"), "mismatch: decimal places"},
		{post, "", amount("500.01"), "mismatch: 0.01 to 500.00"},
		{post, "Content-Encoding: gzip", transferBody, "ambiguous: Content-Encoding"},
		{post, form + "; charset=utf-16", transferBody, "ambiguous: charset"},
		{post, form + "|" + form, transferBody, "ambiguous: more than one"},
		{post, "Content-Type: text/plain", transferBody, "mismatch: Content-Type"},
		{post, "X-Act-As: canary", transferBody, `mismatch: "X-Act-As"`},
		{post, "Connection: keep-alive, cookie", transferBody, "ambiguous: Connection"},
		{post, "", transferBody + strings.Repeat("&", 20_000), "too_large: fields"},
		{post, "", transferBody + strings.Repeat("x", 64<<10), "too_large: bytes"},
	}, func(r match.Request) string { return identify(site, r) })
}

func TestIdentifyApplications(t *testing.T) {
	t.Parallel()
	site := parse(t, read(t, appsFile))
	const edit, newIssue, put = "POST /doku.php?id=start&do=edit", "POST /member/notes/issues/new", "PUT /api/orders/7"
	order := func(old, with string) string { return replace(t, orderBody, old, with) }
	issue := func(old, with string) string { return replace(t, issueBody, old, with) }
	cases := []requestCase{
		{"POST /doku.php?id=a&do=login", "", "id=a&do=login&u=member&p=canary", "wiki_login member"},
		{edit, "", saveBody, "wiki_save"},
		{edit, "", "id=start&prefix=&wikitext=a&do[preview]=1", "wiki_preview"},
		{edit, "", saveBody + "&do[preview]=1", "mismatch: is not listed"},
		{edit, "", replace(t, saveBody, "%0D", ""), "mismatch: line ends"},
		{"POST /doku.php?id=other&do=edit", "", saveBody, "ambiguous: differs between"},
		{"GET /doku.php?id=a&do=revert&rev=5", "", "", "wiki_revert"},
		{"GET /doku.php?id=revert&do=show", "", "", "read"},
		{"GET /doku.php?do=media", "", "", "read"},
		{"HEAD /doku.php?id=a&do=revert&rev=5", "", "", "ambiguous"},
		{"GET /doku.php/x?id=a&do=revert&rev=5", "", "", "ambiguous"},
		{"GET /doku.php?id=a&do=show&do=revert&rev=5", "", "", "ambiguous"},
		{"GET /doku.php?id=a&do[revert]=1&rev=5", "", "", "mismatch"},
		{"GET /doku.php?id=a&do=Re-Vert&rev=5", "", "", "mismatch"},
		{"GET /doku.php?id=a;%44O=revert", "", "", "ambiguous"},
		{"OPTIONS /doku.php?DO[]=media&delete=x", "", "", "forbidden"},
		{"GET /Admin", "", "", "forbidden"},
		{"POST /ajax.php", "", "call=lock", "wiki_call"},
		{"POST /ajax.php", "", "call=purge", "ambiguous: both"},
		{"POST /ajax.php", "", "call=PURGE", "ambiguous: could be read as wiki_purge"},
		{"GET /events", "Upgrade: websocket|Connection: Upgrade", "", "websocket"},
		{"POST /member/notes/issues/4/comments", "X-Tenant-Hint: 1", "content=a", "comment"},
		{"POST /member/notes/issues/4/comments", "", "content=a&status=close", "close"},
		{"POST /member/notes/issues/labels?issue_ids=4", "", "action=detach&id=1", `mismatch: "action"`},
		{newIssue, issueHeaders, issueBody, "new_issue"},
		{"POST /member/notes.git/issues/new", issueHeaders, issueBody, "ambiguous"},
		{newIssue, issueHeaders, "x\r\n" + issueBody, "ambiguous: malformed"},
		{newIssue, issueHeaders, issueBody + "x", "ambiguous: malformed"},
		{newIssue, issueHeaders, issue("Hi", "Hi\n--B\nx"), "ambiguous: malformed"},
		{newIssue, issueHeaders + "; boundary=C", issueBody, "ambiguous: Content-Type"},
		{newIssue, issueHeaders, issue(`"title"`, "\"title\"\r\nContent-Transfer-Encoding: base64"), "ambiguous: transfer encoding"},
		{newIssue, issueHeaders, issue(`"title"`, `"title"; name="x"`), "ambiguous: Content-Disposition"},
		{newIssue, issueHeaders, issue(`"title"`, `"title"; filename="x"`), "mismatch: wrong type"},
		{newIssue, issueHeaders, issue("text/plain", "image/png"), "mismatch: text/*"},
		{put, orderHeaders, orderBody, "order"},
		{put, orderHeaders, orderBody + "{}", "ambiguous: one well-formed"},
		{put, orderHeaders, order(`"a":"x"`, `"a":"x","\u0041":1`), "ambiguous: twice"},
		{put, orderHeaders, order("25", "1e2"), `mismatch: "order.price"`},
		{put, orderHeaders, order("false", `"false"`), "mismatch: wrong type"},
		{put, orderHeaders, order(`"version":2`, `"version":"2"`), "mismatch: fixed value"},
		{put, orderHeaders, order(`"x"`, strings.Repeat("[", 40)+strings.Repeat("]", 40)), "too_large: deeper"},
		{put, orderHeaders + "|Connection: x-mode", orderBody, "ambiguous: Connection"},
		{put, orderHeaders + "|X_Mode: test", orderBody, "ambiguous: X_mode"},
	}
	for _, path := range disguisedPaths {
		cases = append(cases, requestCase{"POST " + path, "", "account=a&account=b&amount=5+USD", "ambiguous"})
	}
	checkCases(t, cases, func(r match.Request) string { return identify(site, r) })
}

// Each request passes for its task, and fails once any one of the task's values is another.
func TestCheck(t *testing.T) {
	t.Parallel()
	site := parse(t, read(t, appsFile))
	for _, c := range []struct{ line, headers, body, inputs, item string }{
		{"POST /add", "", "account=a&account=b&account=&amount=25.0+USD&amount=&amount=", `{"to":"a","from":"b","amount":25}`, ""},
		{"POST /member/notes/issues/new", issueHeaders, issueBody, `{"title":"Hi","labels":["bug","docs"],"attachment":` + attachment + "}", ""},
		{"POST /member/notes/issues/4/comments", "", "status=close", `{"number":4}`, ""},
		{"POST /member/notes/issues/labels?issue_ids=4", "", "action=attach&id=6", `{"number":4,"labels":["bug","docs"]}`, "docs"},
		{"POST /doku.php?id=start&do=edit", "", saveBody, `{"page":"start","text":"a\nb"}`, ""},
		{"PUT /api/orders/7", orderHeaders, orderBody, `{"id":7,"price":"25.00","gift":false,"tags":"t","first":"A","last":"B"}`, ""},
		{"PUT /api/note", "Content-Type: text/plain;charset=UTF-8", "a=b", `{"text":"a=b"}`, ""},
	} {
		found, refusal := site.Identify(request(c.line, c.headers, c.body))
		if refusal != nil {
			t.Fatal(c.line, refusal)
		}
		values := bind(t, found.Operation.Inputs, c.inputs)
		var baseline match.Hashes
		if b := found.Operation.Baseline; b != nil {
			baseline = served(t, site, ".&amp;", "1.5")[b.Key(values)]
			equal(t, "no baseline passes", found.Check(values, "", nil) == nil, false)
			equal(t, "a changed field passes", found.Check(values, "", served(t, site, "x", "2")[b.Key(values)]) == nil, false)
		}
		equal(t, c.line, found.Check(values, c.item, baseline), nil)
		if c.item != "" {
			equal(t, "another item passes", found.Check(values, "bug", nil) == nil, false)
		}
		for _, in := range found.Operation.Inputs {
			changed := bind(t, found.Operation.Inputs, c.inputs)
			changed[in.Name] = match.Value{Text: "true"}
			equal(t, c.line+" passes with another "+in.Name, found.Check(changed, c.item, baseline) == nil, false)
		}
	}
}

func TestListOrder(t *testing.T) {
	t.Parallel()
	for modifier, passes := range map[string][]bool{"": {true, false, false, false}, "any_order: true,": {true, true, false, false}} {
		site := parse(t, replace(t, read(t, appsFile), `{input: labels, join`, "{"+modifier+" input: labels, join"))
		found, refusal := site.Identify(request("POST /member/notes/issues/new", issueHeaders, issueBody))
		equal(t, "the refusal", refusal, nil)
		for i, labels := range []string{`["bug","docs"]`, `["docs","bug"]`, `["bug"]`, `["bug","docs","bug"]`} {
			values := bind(t, found.Operation.Inputs, `{"title":"Hi","labels":`+labels+`,"attachment":`+attachment+"}")
			equal(t, modifier+labels, found.Check(values, "", nil) == nil, passes[i])
		}
	}
}

func served(t *testing.T, site *workflows.Site, prefix, number string) map[string]match.Hashes {
	t.Helper()
	kept := map[string]match.Hashes{}
	for _, c := range []struct{ line, media, body string }{
		{"GET /doku.php?id=start&do=edit", "text/html", `<form><input name=q></form><form><input type=hidden name=prefix value="` + prefix + `"></form>`},
		{"GET /api/orders/7", "application/json", `{"data": {"address": {"a": "x", "b": ` + number + `}}}`},
	} {
		for _, baseline := range site.BaselineReads(request(c.line, "", "")) {
			hashes, err := baseline.Extract(http.Header{"Content-Type": {c.media}}, []byte(c.body))
			if err != nil {
				t.Fatal(err)
			}
			kept[baseline.Key] = hashes
		}
	}
	return kept
}

func TestEveryone(t *testing.T) {
	t.Parallel()
	site := parse(t, read(t, appsFile))
	const booking, comments = "account=a&account=b&amount=4000+USD", "POST /member/notes/issues/4/comments"
	cases := []requestCase{
		{"POST /add", "X-Extension: 1", booking, "passes"},
		{"GET /add", "", "", "passes"},
		{"POST /other/../x", "", "a=1", "passes"},
		{"POST /add", "", replace(t, booking, "4000", "5000.01"), "mismatch: up to 5000.00"},
		{"POST /add", "", replace(t, booking, "4000", "9,000"), "mismatch"},
		{"POST /add", "", booking + "&amount=9000+USD", "mismatch"},
		{"POST /add?amount=9000", "", booking, "mismatch"},
		{"POST /add", "", replace(t, booking, "=b", "=a"), "rule_failed: Use two accounts."},
		{"PUT /add", "Content-Type: application/json", "{}", "ambiguous"},
		{"GET /add?_method=post", "", "", "ambiguous"},
		{"POST /x", "X-Rewrite-Url: /add", booking, "ambiguous"},
		{comments, "", "content=short", "passes"},
		{comments, "", "content=far+too+long", "mismatch"},
		{comments, "", "content=far+too+long&status=close", "passes"},
		{comments, "", "content=far+too+long&status=", "mismatch"},
		{"POST /doku.php?id=start&do=edit", "", saveBody, "permit_required"},
		{"POST /index.php?do=show", "", "DO=Save", "permit_required"},
		{"POST /doku.php", "", "wikitext=x", "permit_required"},
		{"POST /doku.php", "Content-Encoding: gzip", "x", "permit_required"},
		{"POST /doku.php", "Content-Type: text/plain", `{"do":"save"}`, "permit_required"},
		{"POST /doku.php?id=start&do=edit", "", "id=start&prefix=&wikitext=a&do[preview]=1", "passes"},
		{"POST /doku.php", "", "id=start&do=profile&fullname=save", "passes"},
	}
	for _, path := range disguisedPaths {
		cases = append(cases, requestCase{"POST " + path, "", booking, "ambiguous"})
	}
	checkCases(t, cases, func(r match.Request) string {
		refusal := site.CheckEveryone(r)
		switch {
		case refusal == nil:
			return "passes"
		case !site.ScreenEveryone(r.Method, r.RawPath, r.RawQuery, r.Header):
			return "missed by the screen"
		}
		return string(refusal.Kind) + ": " + refusal.Cause
	})
}

func TestGuards(t *testing.T) {
	t.Parallel()
	site := parse(t, read(t, appsFile))
	for line, want := range map[string]bool{"GET /doku.php?do=show": false, "HEAD /Doku.php/x?do=revert": true, "GET /admin/x": true, "POST /add/": true} {
		equal(t, line, site.Guards(request(line, "", "")), want)
	}
}

func TestAScriptAnswersForItsWholeFolder(t *testing.T) {
	t.Parallel()
	site, err := workflows.Parse("site.yaml", []byte(`{site: Wiki, origin: "http://a.test", upstream: "http://b.test",
forbidden: [{request: /wiki/page.php, query: {do: purge}}],
routes: {mover: {path: /wiki/page.php, query: {do: move}}},
operations: {revert: {request: GET /wiki/page.php, query: {do: revert}},
  save: {request: POST /wiki/page.php, form: {do: save}}, move: {request: POST /wiki/page.php, form: {do: move}}}}`), workflows.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for target, refused := range map[string]bool{
		"/wiki/?do=purge": true, "/wiki/any/page?do=pur0ge": true, "/wiki/any?do=revert": true,
		"/wiki/page.php?do=save": true, "/wiki/page.php?do=move": false,
		"/wiki/any?do=show": false, "/wiki/any": false, "/shop/?do=purge": false,
	} {
		path, query, _ := strings.Cut(target, "?")
		if _, refusal := site.Identify(match.Request{Method: http.MethodGet, RawPath: path, RawQuery: query}); (refusal != nil) != refused {
			t.Errorf("%s: got %v", target, refusal)
		}
	}
}
