package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"halfspan/workflows/page"
)

func TestLocators(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		locator page.Locator
		count   int
	}{
		"hidden twin":  {button("Save"), 1},
		"doubled":      {button("Delete"), 2},
		"exact":        {button("Sav"), 0},
		"icon":         {button("Close"), 1},
		"input button": {button("Send it"), 1},
		"label":        {page.Locator{Label: "Amount"}, 1},
		"starred":      {page.Locator{Label: "Amount *"}, 1},
		"wrapping":     {page.Locator{Label: "From"}, 1},
		"labelledby":   {page.Locator{Role: "textbox", Name: "Memo"}, 1},
		"placeholder":  {page.Locator{Placeholder: "Search"}, 1},
		"test id":      {page.Locator{TestID: "box"}, 1},
		"text":         {page.Locator{Text: "Two words"}, 1},
		"form":         {page.Locator{Role: "form", Name: "Pay"}, 1},
		"within":       {page.Locator{Role: "button", Within: "form"}, 1},
		"shadow":       {button("Deep"), 1},
		"row":          {page.Locator{Role: "button", Name: "Delete", Row: "${inputs.who}"}, 1},
		"div row":      {page.Locator{CSS: ".card", Row: "${inputs.who}"}, 1},
		"in div row":   {page.Locator{Role: "button", Name: "Pin", Within: "div row"}, 1},
		"next door":    {page.Locator{Role: "button", Name: "Edit", Within: "div row"}, 0},
		"no row":       {page.Locator{Role: "button", Name: "Edit", Row: "${inputs.who}"}, 0},
		"css":          {page.Locator{CSS: `[data-who="${item}"]`}, 1},
		"css escaped":  {page.Locator{CSS: `[data-who="${inputs.sly}"]`}, 0},
		"unbound":      {page.Locator{Role: "button", Row: "${inputs.none}"}, 0},
		"bad css":      {page.Locator{CSS: "[["}, 0},
	}
	named := controls{}
	for name, c := range cases {
		named[name] = c.locator
	}
	f := open(t, pages{"/": `<style>.must::after{content:" *"}</style>
		<button hidden>Save</button><button> Save </button><button><svg width=9 height=9 aria-label=Close></svg></button>
		<form aria-label=Pay><input name=id><input name=getAttribute><input name=parentNode><input name=childNodes><input name=matches>
		<label class=must for=a>Amount</label><input id=a><input type=submit value="Send it"></form><img name=querySelectorAll>
		<label>From <select><option>One</select></label><span id=m>Memo</span><textarea aria-labelledby=m></textarea>
		<input placeholder=Search><p data-testid=box><span>Two <b>words</b></span></p><div id=host></div>
		<table><tr data-who='a"b'><td>Ann<td><button>Delete</button><tr><td>Anna<td><button>Delete</button></table>
		<div class=card><b>Ann</b><button>Pin</button></div><div class=card><b>Anna</b><button>Pin</button><button>Edit</button></div>
		<script>host.attachShadow({mode:"open"}).innerHTML="<button>Deep</button>";
		Document.prototype.querySelectorAll = Element.prototype.querySelectorAll = () => [];
		Element.prototype.getAttribute = () => "Save"; window.halfspan = {look: () => ({})}</script>`}, named)
	f.scope.Variables = map[string]string{"inputs.who": "Ann", "item": `a"b`, "inputs.sly": `x"], button, [a="`}
	seen := f.observe().Observation
	for name, c := range cases {
		if got := seen.Control(name); got.Count != c.count || got.Hidden || got.Covered {
			t.Errorf("%s: got %+v, want %d usable", name, got, c.count)
		}
	}
}

func TestMarkersChooseTheRoute(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<h1>Edit</h1><p>Draft</p>`}, nil)
	marked := func(text string) page.Route {
		r := route(t, text, "/", nil)
		r.Marker = &page.Locator{Text: text}
		return r
	}
	f.scope.Routes = append(f.scope.Routes, marked("Preview"), marked("Edit"))
	if got := f.observe().Observation.Route; got != "Edit" {
		t.Errorf("route = %q", got)
	}
	f.scope.Routes = append(f.scope.Routes, marked("Draft"))
	if _, err := f.Observe(t.Context(), f.scope); !errors.Is(err, ErrAmbiguousRoute) {
		t.Errorf("a tie gave %v", err)
	}
	f.must(f.Navigate(t.Context(), f.other))
	if got := f.observe().Observation.Route; got != "" {
		t.Errorf("another origin is route %q", got)
	}
}

func longTable() string {
	var html strings.Builder
	html.WriteString("<input aria-label=Filter><table>")
	for i := range 2000 {
		fmt.Fprintf(&html, `<tr><td>Invoice %d<td><a href=/i/%d>Customer %d</a><td>%d.00<td><button onclick="out.innerText='paid %d'">Pay</button>`, i, i, i, i, i)
	}
	return html.String() + "</table><button>Export</button><p id=out>"
}

var tableControls = controls{
	"filter": {Label: "Filter"}, "export": button("Export"), "pay": {Role: "button", Name: "Pay", Row: "Invoice 1500"},
}

func TestLongTable(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": longTable()}, tableControls)
	if encoded, _ := json.Marshal(f.observe().Observation); len(encoded) > 500 {
		t.Errorf("the observation has %d bytes", len(encoded))
	}
	f.click("pay")
	f.wantText("\nInvoice 1999 Customer 1999 1999.00 Pay\nExport\npaid 1500")
}

func TestNoValueLeavesThePage(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<form method=post><input type=password aria-label=Password value=canary1><textarea>canary2</textarea>
		<div contenteditable>canary3</div><input type=email aria-label=Mail value=canary4><p hidden>canary5</p><button>Go</button></form>
		<p role=alert>Try again</p><p class=flash>Saved</p><p role=alert hidden>canary6</p>`},
		controls{"go": button("Go"), "password": {Label: "Password"}, "gone": {Label: "Pass word"}})
	f.must(f.Navigate(t.Context(), f.url+"/?token=canary7#canary8"))
	if activity := f.click("go"); activity != (Activity{Invalid: true}) {
		t.Errorf("activity = %+v", activity)
	}
	f.wantWrites()
	alerts, err := f.Alerts(t.Context(), ".flash")
	f.must(err)
	if got := strings.Join(alerts, "|"); got != "Mail: Please enter a valid email.|Try again|Saved" {
		t.Errorf("alerts = %q", got)
	}
	nearest, err := f.Nearest(t.Context(), f.observe(), "gone")
	f.must(err)
	if len(nearest) == 0 || nearest[0].Label != "Password" {
		t.Errorf("nearest = %+v", nearest)
	}
	if all, _ := json.Marshal([]any{f.observe(), f.text(), nearest, f.Notices()}); strings.Contains(string(all), "canary") {
		t.Errorf("a canary is in %s", all)
	}
}

func TestWaitFollowsScripts(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<button onclick="setTimeout(() => { history.pushState(0, '', '/next'); setTimeout(draw, 50) }, 50)">Go</button>
		<script>draw = () => document.body.innerHTML = '<button onclick="setTimeout(() => location = \'/late\', 50)">On</button>'</script>`},
		controls{"go": button("Go")})
	f.scope.Routes = append(f.scope.Routes, route(t, "next", "/next", controls{"on": button("On")}), route(t, "late", "/late", nil))
	f.click("go")
	f.click("on")
	look, err := f.Wait(t.Context(), f.scope, Want{Route: "late"})
	f.must(err)
	if look.Observation.Route != "late" {
		t.Errorf("route = %q", look.Observation.Route)
	}
}
