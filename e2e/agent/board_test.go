package agent_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// boardSite describes a notice board that has no sign-in, company check or approval.
const boardSite = `
site: Notice Board
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:9000
routes:
  compose:
    path: /compose
    controls:
      text: {label: Text}
      code: {label: Door code}
      file: {label: Attachment}
      banner: {role: button, name: Dismiss}
      post: {css: "#post"}
      attach: {role: button, name: Attach}
      nudge: {role: button, name: Nudge}
      away: {role: link, name: Away}
  note:
    path: /notes/{id}
  archive:
    path: /archive
operations:
  post:
    request: POST /notes
    effects: [publishes]
    inputs:
      text: {type: string, max_length: 80}
      code: {type: string, max_length: 20, default: "", sensitive: true}
    form: {text: {input: text}, code: {input: code}}
    succeeds: {status: 303, location: "/notes/{note}"}
    fails: {status: 422}
  attach:
    request: POST /files
    effects: [publishes]
    inputs:
      file: {type: file, max: 1000}
    multipart: {file: {file: file}}
    succeeds: {status: 303}
  nudge:
    request: POST /nudges
workflows:
  post:
    start: compose
    steps:
      - {id: banner, click: compose.banner, optional: true}
      - {id: text, fill: compose.text, input: text}
      - {id: code, fill: compose.code, input: code}
      - {id: post, click: compose.post, sends: post}
  attach:
    start: compose
    steps:
      - {id: choose, upload: compose.file, input: file}
      - {id: attach, click: compose.attach, sends: attach}
  nudge:
    start: compose
    steps:
      - {id: nudge, click: compose.nudge, sends: nudge}
  wander:
    start: compose
    steps:
      - {id: away, click: compose.away, then: note}
`

const composePage = `<!doctype html><html><head><title>Compose</title></head><body>
<button type="button" onclick="this.remove()">Dismiss</button>
<form id="note" method="post" action="/notes">
<label>Text <input name="text" required></label> <label>Door code <input name="code"></label> <button id="post">Post</button>
</form>
<form method="post" action="/files" enctype="multipart/form-data">
<label>Attachment <input type="file" name="file"></label> <button>Attach</button>
</form>
<button onclick="fetch('/nudges', {method: 'POST'})">Nudge</button> <a href="/archive">Away</a>
<script>%s</script>`

// A board is the application behind boardSite. Some notes make it misbehave.
type board struct {
	// script runs on the compose page.
	script string
	// extra answers the paths that a test adds.
	extra http.HandlerFunc

	mu     sync.Mutex
	writes []string
}

func (b *board) written() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.writes)
}

func (b *board) write(entry string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.writes = append(b.writes, entry)
	return len(b.writes)
}

func (b *board) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	switch route := r.Method + " " + r.URL.Path; {
	case route == "GET /compose":
		fmt.Fprintf(w, composePage, b.script)
	case route == "POST /notes":
		b.post(w, r)
	case route == "POST /files":
		file, header, err := r.FormFile("file")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		content, _ := io.ReadAll(file)
		http.Redirect(w, r, fmt.Sprint("/notes/", b.write(header.Filename+": "+string(content))), http.StatusSeeOther)
	case route == "GET /clear":
		w.Header().Set("Clear-Site-Data", `"cookies"`)
	case route == "GET /archive":
		for i := range 2_000 {
			fmt.Fprintf(w, "<p>Old note %d</p>", i)
		}
	case strings.HasPrefix(route, "GET /notes/"):
		fmt.Fprintf(w, "<p>%s</p>", html.EscapeString(strings.Join(b.written(), ", ")))
	case r.Method == http.MethodPost:
		b.write(r.URL.Path)
	case b.extra != nil:
		b.extra(w, r)
	default:
		fmt.Fprint(w, "<h1>Notice Board</h1>")
	}
}

func (b *board) post(w http.ResponseWriter, r *http.Request) {
	switch text := r.PostFormValue("text"); text {
	case "reject":
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprintf(w, `<p role="alert">Code %s is wrong.</p>`, html.EscapeString(r.PostFormValue("code")))
	case "drop":
		b.write(text)
		panic(http.ErrAbortHandler)
	default:
		http.Redirect(w, r, fmt.Sprint("/notes/", b.write(text+r.PostFormValue("code"))), http.StatusSeeOther)
	}
}
