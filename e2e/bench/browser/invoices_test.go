//go:build bench && linux

package browser_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"halfspan/e2e/rig"
)

// An invoices is a site of one page: a form of notes, a letter, and a table in which each row has a Pay button.
type invoices struct{ rows, fields, paragraphs int }

func (v invoices) String() string {
	return fmt.Sprintf("%d rows, %d fields, %d kB", v.rows, v.fields, len(v.html())/1000)
}

func (v invoices) lastRow() string { return fmt.Sprint("Customer ", v.rows) }

// late is an invoice far down the table.
func (v invoices) late() int { return v.rows * 3 / 4 }

func (v invoices) html() string {
	var html strings.Builder
	html.WriteString(`<!doctype html><meta charset=utf-8><title>Invoices</title><h1>Invoices</h1><form method=post action=/pay>`)
	for i := range v.fields {
		fmt.Fprintf(&html, `<p><label for=n%[1]d>Note %[1]d</label> <input id=n%[1]d name=n%[1]d>`, i)
	}
	html.WriteString(strings.Repeat("<p>"+strings.Repeat("Payment is due within <b>thirty days</b> of the date shown. ", 8), v.paragraphs))
	html.WriteString("<table>")
	for i := 1; i <= v.rows; i++ {
		fmt.Fprintf(&html, `<tr><td>Invoice %[1]d<td><a href=/customers/%[1]d>Customer %[1]d</a><td>%[1]d.00<td><button name=invoice value=%[1]d>Pay</button>`, i)
	}
	return html.String() + "</table></form><button>Export</button>"
}

func (v invoices) siteFile() string {
	var controls, inputs, form, steps strings.Builder
	for i := range v.fields {
		fmt.Fprintf(&controls, "      n%[1]d: {label: Note %[1]d}\n", i)
		fmt.Fprintf(&inputs, "      n%d: {type: string, max_length: 100}\n", i)
		fmt.Fprintf(&form, "      n%[1]d: {input: n%[1]d}\n", i)
		fmt.Fprintf(&steps, "      - {fill: list.n%[1]d, input: n%[1]d}\n", i)
	}
	return fmt.Sprintf(`site: Invoices
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:9000
routes:
  list:
    path: /
    controls:
%[1]s      export: {role: button, name: Export}
      pay: {role: button, name: Pay, row: Invoice %[5]d}
  paid:
    path: /paid
operations:
  pay:
    request: POST /pay
    effects: [moves_money]
    inputs:
%[2]s    form:
%[3]s      invoice: "%[5]d"
    approval: {terms: {Invoice: "%[5]d"}}
    succeeds: {status: 303}
workflows:
  pay:
    description: Pay one invoice, with notes.
    steps:
%[4]s      - {click: list.pay, sends: pay}
`, &controls, &inputs, &form, &steps, v.late())
}

func (v invoices) start(t *testing.T) *rig.Rig {
	t.Helper()
	html, app := v.html(), http.NewServeMux()
	app.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, html) })
	app.HandleFunc("GET /paid", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<p>Paid") })
	app.Handle("POST /pay", http.RedirectHandler("/paid", http.StatusSeeOther))
	return rig.Start(t, v.siteFile(), app)
}
