package approval

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
	"halfspan/store"
	"halfspan/workflows/limits"
)

//go:embed pages static
var files embed.FS

var problemTemplate = ParsePage(files, "pages/problem.html")

// A View is a page to show inside the console's layout.
type View struct {
	Template *template.Template // from ParsePage
	Title    string
	Data     any
}

// ParsePage joins an embedded file that defines "main" with the layout, and panics if it is
// malformed. The file shows outside text with {{template "text" .}} and a time with {{template "time" .}}.
func ParsePage(fsys fs.FS, name string) *template.Template {
	layout := template.New("layout.html").Funcs(template.FuncMap{
		"reveal":  Reveal,
		"words":   func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"minutes": func(d time.Duration) int { return int(d.Minutes()) },
	})
	return template.Must(template.Must(layout.ParseFS(files, "pages/layout.html")).ParseFS(fsys, name))
}

// Page adds a page for signed-in people. Anyone else is asked to sign in, and learns nothing.
func (c *Console) Page(pattern string, show func(*http.Request, store.Person) (View, error)) {
	c.openPage(pattern, func(r *http.Request, person *store.Person) (View, error) {
		if person == nil {
			return View{signInTemplate, "Sign in", nil}, nil
		}
		return show(r, *person)
	})
}

// Action adds a POST for signed-in people, whose answer is sent as JSON.
func (c *Console) Action(pattern string, act func(*http.Request, store.Person) (any, error)) {
	c.openAction(pattern, func(_ http.ResponseWriter, r *http.Request) (any, error) {
		person, err := c.signedIn(r)
		if err != nil {
			return nil, err
		}
		if person == nil {
			return nil, protocol.Refuse(protocol.InvalidToken, "You are signed out. Reload the page and sign in.")
		}
		return act(r, *person)
	})
}

func (c *Console) openPage(pattern string, show func(*http.Request, *store.Person) (View, error)) {
	c.router.Get(pattern, func(w http.ResponseWriter, r *http.Request) {
		var view View
		person, err := c.signedIn(r)
		if err == nil {
			err = checkTopLevel(r)
		}
		if err == nil {
			view, err = show(r, person)
		}
		if err == nil {
			err = render(w, http.StatusOK, view, person)
		}
		if err != nil {
			c.fail(w, r, err)
		}
	})
}

func (c *Console) openAction(pattern string, act func(http.ResponseWriter, *http.Request) (any, error)) {
	c.router.Post(pattern, func(w http.ResponseWriter, r *http.Request) {
		answer, err := act(w, r)
		if err != nil {
			c.fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // fails only when the client has left
	})
}

// render writes nothing unless the whole page is ready: half of the terms must never show.
func render(w http.ResponseWriter, status int, view View, person *store.Person) error {
	var page bytes.Buffer
	err := view.Template.Execute(&page, struct {
		View
		Person *store.Person
	}{view, person})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	w.Write(page.Bytes())
	return nil
}

func (c *Console) fail(w http.ResponseWriter, r *http.Request, err error) {
	problem := protocol.AsProblem(err)
	if problem == nil {
		// The pattern stands in for the path, which may hold an invitation.
		c.log.ErrorContext(r.Context(), "the console failed", "route", chi.RouteContext(r.Context()).RoutePattern(), "error", err)
		problem = protocol.Refuse(protocol.Unavailable, "The console cannot do this now. Reload the page in a moment.")
	}
	trace.Of(r.Context()).Name = fmt.Sprintf("%.16s %s", r.Method, chi.RouteContext(r.Context()).RoutePattern())
	trace.Refuse(r.Context(), w.Header(), problem.Code)
	if r.Method == http.MethodGet && render(w, problem.Status, View{problemTemplate, "Not available", problem}, nil) == nil {
		return
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.Status)
	// The usual next step speaks to an agent, so it is left out.
	_ = json.NewEncoder(w).Encode(protocol.Problem{Status: problem.Status, Code: problem.Code, Detail: problem.Detail})
}

// Decode reads the JSON body of an Action.
func Decode[Body any](r *http.Request) (body Body, err error) {
	raw, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return body, protocol.Refuse(protocol.TooLarge, "The console reads at most %d bytes.", limits.ConsoleBody)
	}
	if err != nil || json.Unmarshal(raw, &body) != nil {
		return body, protocol.Refuse(protocol.BadRequest, "The console could not read this. Reload the page and try again.")
	}
	return body, nil
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, files, "static/"+chi.URLParam(r, "file"))
}
