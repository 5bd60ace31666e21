package browser

import (
	"net/http"
	"testing"

	"halfspan/workflows/page"
)

func BenchmarkStartToFirstPage(b *testing.B) {
	f := serve(b, pages{"/": "<button>Go</button>"})
	for b.Loop() {
		browser, err := Launch(b.Context(), Options{})
		f.must(err)
		f.openIn(browser, controls{"go": button("Go")}).must(f.Navigate(b.Context(), f.url))
		f.observe()
		b.StopTimer()
		f.must(browser.Close())
		b.StartTimer()
	}
}

// BenchmarkSignInAndTransfer goes through five pages and six fields in a new Tab.
func BenchmarkSignInAndTransfer(b *testing.B) {
	f := serve(b, pages{
		"/":         `<form method=post action=/to/accounts><input id=a><input id=b type=password><button id=go>Sign in</button></form>`,
		"/accounts": `<a id=go href=/new>New transfer</a>`,
		"/new": `<form method=post action=/review><select id=c><option>x<option>y</select><select id=d><option>x<option>y</select>
			<input id=a><input id=b><button id=go>Review</button></form>`,
		"/review": `<form method=post action=/to/receipt><button id=go>Confirm</button></form>`,
	})
	f.mux.HandleFunc("/to/{page}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/"+r.PathValue("page"), http.StatusSeeOther)
	})
	named := controls{}
	for _, id := range []string{"a", "b", "c", "d", "go"} {
		named[id] = page.Locator{CSS: "#" + id}
	}
	actions := map[string]page.Action{"a": page.Fill, "b": page.Fill, "c": page.Select, "d": page.Select, "go": page.Click}
	for b.Loop() {
		b.StopTimer()
		f.openIn(shared, nil).must(f.Navigate(b.Context(), f.url))
		f.scope.Routes = []page.Route{route(b, "any", "/{rest...}", named)}
		b.StartTimer()
		for _, id := range []string{"a", "b", "go", "go", "c", "d", "a", "b", "go", "go"} {
			f.do(Step{Control: id, Action: actions[id], Value: "y"})
		}
		b.StopTimer()
		f.must(f.Close())
		b.StartTimer()
	}
}

func BenchmarkObserveLongTable(b *testing.B) {
	f := open(b, pages{"/": longTable()}, tableControls)
	for b.Loop() {
		f.observe()
	}
}
