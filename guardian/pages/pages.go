// Package pages is how the console and the consent page show things to a person: outside text stays
// text, a page goes out whole or not at all, and no frame or script gets hold of it. It does not
// know who is looking.
package pages

import (
	"bytes"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
)

const textTemplate = `{{define "text"}}<bdi dir="ltr">{{range reveal .}}{{.Text}}` +
	`{{with .Name}}<mark title="A character that would not show">{{.}}</mark>{{end}}{{if .Break}}<br>{{end}}` +
	`{{else}}<i>empty</i>{{end}}</bdi>{{end}}`

// New begins a template, which must show all outside text with {{template "text" .}}.
func New(name string) *template.Template {
	return template.Must(template.New(name).Funcs(template.FuncMap{
		"reveal": reveal,
		"words":  func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"period": func(d time.Duration) string { return withoutZeroUnits.Replace(d.String()) },
	}).Parse(textTemplate))
}

var withoutZeroUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// Protect sets the headers of every answer. allowed is the part of the content security policy that
// says what a page may load, which is otherwise nothing.
func Protect(header http.Header, allowed string) {
	header.Set("Content-Security-Policy", "default-src 'none'; "+allowed+
		"; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
	header.Set("Cache-Control", "no-store")
	header.Set("Cross-Origin-Opener-Policy", "same-origin") // A script cannot reach into a window that it opened here.
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Robots-Tag", "noindex")
}

// Write sends nothing unless the whole page is ready: half of the terms must never show.
func Write(w http.ResponseWriter, status int, page *template.Template, data any) error {
	var whole bytes.Buffer
	if err := page.Execute(&whole, data); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	w.Write(whole.Bytes())
	return nil
}

// NoteRefusal marks the answer as a refusal, and has it logged. The route stands in for the address,
// which may hold an invitation.
func NoteRefusal(w http.ResponseWriter, r *http.Request, route string, problem *protocol.Problem) {
	trace.Of(r.Context()).Name = fmt.Sprintf("%.16s %s", r.Method, route)
	trace.Refuse(r.Context(), w.Header(), problem.Code)
	problem.Mark(w.Header())
}

// CheckTopLevel keeps a page out of frames and out of scripts' reach.
func CheckTopLevel(r *http.Request) error {
	// Node's fetch sends only Sec-Fetch-Mode, and other programs neither. They get no more than a browser.
	if destination := r.Header.Get("Sec-Fetch-Dest"); destination != "" && destination != "document" {
		return protocol.Refuse(protocol.CrossSite, "This page cannot be framed or fetched by a script. Open it in its own tab.")
	}
	return nil
}

var crossOrigin http.CrossOriginProtection

// CheckSameOrigin refuses a POST that another origin's page made.
func CheckSameOrigin(r *http.Request) error {
	if crossOrigin.Check(r) != nil {
		return protocol.Refuse(protocol.CrossSite, "Another site cannot answer for you. Nothing has changed.")
	}
	return nil
}
