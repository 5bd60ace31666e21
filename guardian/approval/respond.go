package approval

import (
	"embed"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"

	"halfspan/guardian/pages"
	"halfspan/guardian/protocol"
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
	layout := pages.New("layout.html").Funcs(template.FuncMap{"minutes": func(d time.Duration) int { return int(d.Minutes()) }})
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
			err = pages.CheckTopLevel(r)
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

func render(w http.ResponseWriter, status int, view View, person *store.Person) error {
	return pages.Write(w, status, view.Template, struct {
		View
		Person *store.Person
	}{view, person})
}

func (c *Console) fail(w http.ResponseWriter, r *http.Request, err error) {
	route, problem := chi.RouteContext(r.Context()).RoutePattern(), protocol.AsProblem(err)
	if problem == nil {
		c.Log.ErrorContext(r.Context(), "the console failed", "route", route, "error", err)
		problem = protocol.Refuse(protocol.Unavailable, "The console cannot do this now. Reload the page in a moment.")
	}
	pages.NoteRefusal(w, r, route, problem)
	if r.Method != http.MethodGet || render(w, problem.Status, View{problemTemplate, "Not available", problem}, nil) != nil {
		// The usual next step speaks to an agent, so it is left out.
		(&protocol.Problem{Status: problem.Status, Code: problem.Code, Detail: problem.Detail}).Write(w)
	}
}

// Decode reads the JSON body of an Action.
func Decode[Body any](r *http.Request) (body Body, err error) {
	err = decode(r, &body)
	return body, err
}

// decode reads the one JSON object into each of parts.
func decode(r *http.Request, parts ...any) error {
	raw, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return protocol.Refuse(protocol.TooLarge, "The console reads at most %d bytes.", limits.ConsoleBody)
	}
	if err != nil || slices.ContainsFunc(parts, func(part any) bool { return json.Unmarshal(raw, part) != nil }) {
		return protocol.Refuse(protocol.BadRequest, "The console could not read this. Reload the page and try again.")
	}
	return nil
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, files, "static/"+chi.URLParam(r, "file"))
}
