package workflows_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"halfspan/workflows"
)

const browserHeaders = "Accept: */*|Accept-Encoding: gzip, br|Accept-Language: en|User-Agent: Mozilla/5.0|Cookie: sid=abc|Origin: http://a.test|" +
	"Referer: http://a.test/new|Sec-Fetch-Mode: cors|Sec-Fetch-Site: same-origin|X-Forwarded-For: 192.0.2.1|Content-Length: 256"

// crowded is a site with count of each kind of entry, on paths of their own and at one script.
func crowded(t testing.TB, count int) *workflows.Site {
	t.Helper()
	each := func(line string) (lines string) {
		for i := range count {
			lines += "  " + strings.ReplaceAll(line, "#", fmt.Sprint(i)) + "\n"
		}
		return lines
	}
	return parse(t, preamble+
		"routes:\n"+each("r#: {path: /things#/new}")+
		"public:\n"+each(`- "/assets#/{rest...}"`)+
		"forbidden:\n"+each(`- "/admin#/{rest...}"`)+each("- {request: /wiki/page.php, query: {do: purge#}}")+
		"operations:\n"+each("o#: {request: POST /api/things#/edit, permit: everyone}")+
		each("s#: {request: POST /wiki/page.php, permit: everyone, inputs: {text: string}, form: {do: save#, text: {input: text}}}")+`
  note: {request: POST /api/notes, inputs: {text: string}, json: {text: {input: text}}, succeeds: {status: 200, json: {id: "{id}", state: saved}}}
  transfer:
    request: POST /transfers
    inputs: {from: {enum: [checking, savings]}, to: {enum: [checking, savings]}, amount: {type: decimal, max: 500}, memo: string}
    form: {csrf: {opaque: 64}, from: {input: from}, to: {input: to}, amount: {input: amount}, memo: {input: memo}}
    rules: {require: inputs.from != inputs.to}
  issue:
    request: POST /issues
    inputs: {title: string, labels: {items: integer}, file: file}
    multipart: {_csrf: {opaque: 64}, title: {input: title}, label_ids: {input: labels, join: ","}, file: {file: file}, ref: ""}
`)
}

func bySize(b *testing.B, name string, run func(*testing.B, *workflows.Site)) {
	for _, count := range []int{5, 500} {
		b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
			b.ReportAllocs()
			run(b, crowded(b, count))
		})
	}
}

var noteBody = `{"text":"` + strings.Repeat("word ", 49) + `"}`

func BenchmarkIdentify(b *testing.B) {
	for _, c := range []struct{ name, line, headers, body, want string }{
		{"json", "POST /api/notes", "|Content-Type: application/json", noteBody, "note "},
		{"form", "POST /transfers", "", transferBody, "transfer "},
		{"multipart", "POST /issues", "|" + issueHeaders, issueBody, "issue "},
		{"script", "POST /wiki/page.php", "", "do=save3&text=Hello", "s3 "},
		{"read", "GET /wiki/start?rev=2", "", "", "read"},
	} {
		bySize(b, c.name, func(b *testing.B, site *workflows.Site) {
			r := request(c.line, browserHeaders+c.headers, c.body)
			if got := identify(site, r); got != c.want {
				b.Fatal(got)
			}
			for b.Loop() {
				_, _ = site.Identify(r)
			}
		})
	}
}

func BenchmarkScreenEveryone(b *testing.B) {
	for _, c := range []struct {
		name, line string
		want       bool
	}{{"other", "GET /api/things3/view?page=2", false}, {"script", "POST /wiki/page.php", true}, {"script-read", "GET /wiki/page.php?do=show", false}} {
		bySize(b, c.name, func(b *testing.B, site *workflows.Site) {
			r := request(c.line, strings.TrimSuffix(browserHeaders, "|Content-Length: 256"), "")
			for b.Loop() {
				if site.ScreenEveryone(r.Method, r.RawPath, r.RawQuery, r.Header) != c.want {
					b.Fatal("screened wrongly")
				}
			}
		})
	}
}

func BenchmarkCall(b *testing.B) {
	site := crowded(b, 5)
	note, transfer := site.Operations["note"], site.Operations["transfer"]
	given := map[string]json.RawMessage{"text": json.RawMessage(`"` + strings.Repeat("word ", 49) + `"`)}
	values, _ := note.Bind(given)
	sent, _ := site.Identify(request("POST /transfers", "", transferBody))
	for name, run := range map[string]func() bool{
		"bind":   func() bool { _, err := note.Bind(given); return err == nil },
		"render": func() bool { _, err := note.Render(values); return err == nil },
		"rules":  func() bool { return transfer.CheckRules(sent.Values, nil, "", "") == nil },
		"judge": func() bool {
			verdict, _ := note.Judge(200, nil, []byte(`{"id":7,"state":"saved","note":`+noteBody+`}`))
			return verdict == workflows.Succeeded
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if !run() {
					b.Fatal("it was refused")
				}
			}
		})
	}
}
