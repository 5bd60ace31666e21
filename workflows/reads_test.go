package workflows_test

import (
	"strings"
	"testing"

	"halfspan/workflows/match"
)

// The application may ignore any of these consts.
const markedReads = preamble + `
routes:
  any: "/{page}"
  items: /items
  item: {path: /items, query: {view: one, id: "{id}"}}
  order: {path: "/orders/{id}", fragment: /details}
  front: /app/
public: ["/static/{file...}", /status]
websockets: [/feed]
operations:
  delete: {request: GET /delete, aliases: [/old/remove], query: {confirm: 1, id: &id {opaque: 9}}, permit: everyone}
  up: {request: GET /vote, query: {way: up, id: *id}, permit: everyone}
  down: {request: GET /vote, query: {way: down, id: *id}, permit: everyone}
  drop: {request: GET /items, query: {confirm: 1, id: *id}, permit: everyone}
  cancel: {request: "GET /orders/{id}", params: {id: *id}, query: {cancel: 1}, permit: everyone}
  flush: {request: GET /static/flush, query: {sure: 1}, permit: everyone}
  reset: {request: GET /status, query: {reset: 1}, permit: everyone}
  leave: {request: GET /feed, query: {sure: 1, leave: *id}, permit: everyone}
  ping: {request: GET /ping, headers: {X-Requested-With: fetch}, permit: everyone}
  ban: {request: GET /app/index.php, query: {sure: 1, ban: *id}, permit: everyone}
  wipe: {request: GET /tool, query: {do: {const: wipe, identifies: true}, id: *id}, permit: everyone}
`

func TestAReadWithoutAnOperationsConstPassesOnlyAsAListedPage(t *testing.T) {
	t.Parallel()
	site := parse(t, markedReads)
	for line, passes := range map[string]bool{
		"GET /delete?id=7": false, "GET /delete?confirm=0&id=7": false, "GET /delete": false, "HEAD /Delete.json?id=7": false,
		"GET /old/remove?id=7": false, "POST /delete?id=7": false, "GET /other?id=7": true,
		"GET /vote?id=7": false, "GET /vote?way=sideways&id=7": false,
		"GET /items": true, "GET /items?page=2": true, "GET /items?view=one&id=7": true,
		"GET /items?id=7": false, "GET /items?ID[]=7": false, "GET /items?view=two&id=7": false, "GET /items?view=one&view=two&id=7": false,
		"GET /orders/7": true, "GET /orders/7?tab=items": true,
		"GET /static/flush": false, "GET /static/a.css": true, "GET /status": true, "GET /ping": false,
		"GET /app/": true, "GET /app/?ban=7": false, "GET /app/index.php?ban=7": false,
		"GET /tool?do=show&id=7": true, "GET /tool?id=7": true,
	} {
		r := request(line, "", "")
		_, refusal := site.Identify(r)
		equal(t, line+" passes for an agent", refusal == nil, passes)
		refused := site.ScreenEveryone(r.Method, r.RawPath, r.RawQuery, r.Header) && site.CheckEveryone(r) != nil
		equal(t, line+" passes for anyone", !refused, passes)
	}
	checkCases(t, []requestCase{
		{"GET /delete?confirm=1&id=7", "", "", "delete"},
		{"GET /delete?id=7", "", "", "ambiguous: could be read as delete, and no route"},
		{"GET /feed", "Upgrade: websocket", "", "websocket"},
		{"GET /feed?leave=7", "Upgrade: websocket", "", "unlisted_write"},
	}, func(r match.Request) string { return identify(site, r) })
}

func TestPeopleAreNotHeldToAnAgentsOperations(t *testing.T) {
	t.Parallel()
	site := parse(t, replace(t, markedReads, "id: &id {opaque: 9}}, permit: everyone", "id: &id {opaque: 9}}"))
	equal(t, "the refusal", site.CheckEveryone(request("GET /delete?id=7", "", "")), nil)
}

func TestAWikiWithAGetOperationCanStillBeRead(t *testing.T) {
	t.Parallel()
	wiki := replace(t, read(t, "../e2e/apps/sites/dokuwiki.yaml"), "[revert, admin", "[admin")
	wiki = replace(t, wiki, "\noperations:\n", "\noperations:\n  revert: {request: GET /doku.php, query: {do: revert, id: *name, rev: *name, sectok: *token}}\n")
	site, trusting := parse(t, wiki), parse(t, strings.Replace(wiki, "do: revert", "do: {const: revert, identifies: true}", 1))
	const oldRevision = "GET /doku.php?id=a&rev=5"
	checkCases(t, []requestCase{
		{"GET /doku.php", "", "", "read"},
		{"GET /doku.php?id=a", "", "", "read"},
		{"GET /doku.php?id=a&do=edit", "", "", "read"},
		{"GET /doku.php?id=a&do=revisions", "", "", "read"},
		{"GET /doku.php?do=search&q=a", "", "", "read"},
		{"GET /lib/exe/taskrunner.php?id=a", "", "", "read"},
		{"GET /doku.php?id=a&rev=5&do=revert&sectok=t", "", "", "revert"},
		{"GET /doku.php?id=a&rev=5&sectok=t", "", "", "ambiguous: revert"},
		{oldRevision, "", "", "ambiguous: revert"},
	}, func(r match.Request) string { return identify(site, r) })
	equal(t, "an old revision, once do identifies", identify(trusting, request(oldRevision, "", "")), "read")
}

func TestABaselineIsAListedPage(t *testing.T) {
	t.Parallel()
	site := parse(t, preamble+`operations:
  drop: {request: GET /note, query: {sure: 1, id: {opaque: 9}}}
  edit: {request: POST /note, form: {text: {unchanged: true}}, baseline: {request: GET /note, query: {view: edit, id: {opaque: 9}}}}`)
	checkCases(t, []requestCase{{"GET /note?view=edit&id=7", "", "", "read"}, {"GET /note?id=7", "", "", "ambiguous"}},
		func(r match.Request) string { return identify(site, r) })
}
