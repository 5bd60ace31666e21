package browser

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"halfspan/workflows/page"
)

func TestChangedButtonIsNotClicked(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, cause string }{
		"renamed":      {`pay.innerText = 'Pay 9999'`, "renamed"},
		"restyled":     {`pay.className = 'more'`, "renamed"},
		"replaced":     {`pay.replaceWith(pay.cloneNode(true))`, "was replaced"},
		"doubled":      {`pay.after(pay.cloneNode(true))`, "now matches 2"},
		"reloaded":     {`location.reload()`, "page that has been replaced"},
		"on hover":     {`pay.onmouseover = () => pay.innerText = 'Pay 9999'`, "renamed"},
		"on the press": {`pay.onmousedown = () => pay.innerText = 'Pay 9999'`, "renamed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := open(t, pages{"/": `<style>.more::after{content:"00"}</style><button onclick="` + c.script + `">Change</button>
				<form method=post><button id=pay aria-label=Pay>Pay 10</button></form>`}, controls{"change": button("Change"), "pay": button("Pay")})
			seen := f.observe()
			f.click("change")
			f.wantRefusal(f.Act(t.Context(), seen, Step{Control: "pay", Action: page.Click}), ErrChanged, c.cause)
			_, err := f.Settle(t.Context())
			f.must(err)
			f.wantWrites()
		})
	}
}

func TestOnlyAnIconMayShowWordsUnderThePointer(t *testing.T) {
	t.Parallel()
	const icon = `<img alt="" width=20 height=20 style="display:inline-block;width:20px;height:20px">`
	for name, c := range map[string]struct {
		button  string
		locator page.Locator
		clicked bool
	}{
		"icon":                {`<button>` + icon + `<i>Edit</i>`, page.Locator{CSS: "button"}, true},
		"icon with a title":   {`<button title="Edit [e]">` + icon + `<i>Edit</i>`, button("Edit [e]"), true},
		"words that grow":     {`<button>Pay 10<i>00</i>`, page.Locator{CSS: "button"}, false},
		"words from a script": {`<button onmouseover="this.lastChild.innerText = 'Delete'">` + icon + `<i>Edit</i>`, page.Locator{CSS: "button"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := open(t, pages{"/": `<style>i{display:none} button:hover i{display:inline}</style><form method=post style="margin:99px">` + c.button + `</button></form>`}, controls{"it": c.locator})
			if c.clicked {
				f.click("it")
				f.wantWrites("POST /")
			} else {
				f.wantRefusal(f.try(Step{Control: "it", Action: page.Click}), ErrChanged, "renamed")
				f.wantWrites()
			}
		})
	}
}

// A sheet that a script adds does not hold up the parser. This one comes well after the page is parsed.
func TestAPageIsNotReadyWithoutItsStyleSheets(t *testing.T) {
	t.Parallel()
	f := serve(t, pages{"/": `<form method=post><button class=wide name=wide>Pay</button><button class=narrow name=narrow>Pay</button></form>
		<script>document.head.append(Object.assign(document.createElement("link"), {rel: "stylesheet", href: "/late.css"}));
		addEventListener("DOMContentLoaded", () => setTimeout(() => fetch("/parsed"), 500))</script>`})
	parsed := make(chan struct{})
	f.mux.HandleFunc("/parsed", func(http.ResponseWriter, *http.Request) { close(parsed) })
	f.mux.HandleFunc("/late.css", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-parsed:
		case <-r.Context().Done():
		}
		w.Header().Set("Content-Type", "text/css")
		_, _ = io.WriteString(w, ".narrow{display:none}")
	})
	f.openIn(shared, controls{"narrow": {CSS: ".narrow"}})
	f.must(f.Navigate(t.Context(), f.url))
	if !f.observe().Observation.Control("narrow").Hidden {
		t.Error("the page was observed before its style sheet came")
	}
}

func TestObstacles(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<form method=post><button disabled>Off</button>
		<p style="position:relative"><button>Under</button><span style="position:absolute;inset:-5px"></span></p>
		<div style="height:40px;overflow:auto"><p style="height:200px"></p><button type=button onclick="this.after('clipped')">Clipped</button></div>
		<p style="height:4000px"></p><button name=far>Far</button></form>`},
		controls{"off": button("Off"), "under": button("Under"), "far": button("Far"), "clipped": button("Clipped")})
	seen := f.observe()
	f.wantRefusal(f.Act(t.Context(), seen, Step{Control: "off", Action: page.Click}), ErrUnusable, "disabled")
	f.wantRefusal(f.Act(t.Context(), seen, Step{Control: "under", Action: page.Click}), ErrUnusable, "covered")
	f.click("clipped")
	f.wantText("clipped")
	f.click("far")
	f.wantWrites("POST / far=")
}

func TestFill(t *testing.T) {
	t.Parallel()
	values := map[string]string{
		"plain": "é 😀 <b>", "controlled": "new", "card": "41111111", "keyed": "1234", "area": "a\nb", "rich": "Rich text", "day": "2027-01-02", "cleared": "",
	}
	named := controls{"go": button("Go"), "short": {CSS: "#short"}, "cents": {CSS: "#cents"}}
	for name := range values {
		named[name] = page.Locator{CSS: "#" + name}
	}
	f := open(t, pages{"/": `<form method=post onsubmit="r.value = rich.innerText + state + changes">
		<input id=plain name=p value=old onchange="changes++"><input id=controlled><input id=card name=c><input id=keyed name=k>
		<textarea id=area name=a>old</textarea><div id=rich contenteditable>old</div><input id=day type=date name=d>
		<input id=cleared name=e value=old><input id=r type=hidden name=r><button>Go</button></form><input id=short maxlength=3>
		<input id=cents oninput="this.value = (this.value.replace(/\D/g, '') / 100).toFixed(2)">
		<script>var state = "", changes = 0;
		controlled.oninput = e => { if (e.isTrusted) state = controlled.value; controlled.value = state };
		card.oninput = () => card.value = card.value.replace(/\D/g, "").replace(/(\d{4})(?=\d)/g, "$1 ");
		keyed.onbeforeinput = e => e.preventDefault(); keyed.onkeydown = e => { e.preventDefault(); keyed.value += e.key }</script>`}, named)
	for name, value := range values {
		f.do(Step{Control: name, Action: page.Fill, Value: value})
	}
	for _, name := range []string{"short", "cents"} {
		err := f.try(Step{Control: name, Action: page.Fill, Value: "2500"})
		if f.wantRefusal(err, ErrValue, "reads back"); strings.Contains(err.Error(), "25") {
			t.Errorf("%v quotes the value", err)
		}
	}
	f.click("go")
	f.wantWrites("POST / p=%C3%A9+%F0%9F%98%80+%3Cb%3E&c=4111+1111&k=1234&a=a%0D%0Ab&d=2027-01-02&e=&r=Rich+textnew1")
}

func TestSelectCheckAndPress(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<form method=post><select name=s aria-label=One onchange="h.value += 'changed'"><option>-<option value=b>Bee</select>
		<select name=m multiple aria-label=Many><option selected>x<option>y<option>z</select><input type=hidden id=h name=h>
		<div role=combobox aria-label=Colour id=box onclick="setTimeout(() => list.hidden = false, 30)">None</div>
		<label><input type=checkbox name=c style="display:none">Agree</label><label><input type=checkbox name=n checked>News</label>
		<p ondblclick="h.value += 'twice'">Cell</p><input aria-label=Last></form>
		<ul id=list role=listbox hidden onclick="box.innerText = event.target.innerText; h.value += box.innerText; this.hidden = true">
		<li role=option>Red<li role=option>Green</ul>`},
		controls{"one": {Label: "One"}, "many": {Label: "Many"}, "colour": {Label: "Colour"}, "agree": {Label: "Agree"}, "news": {Label: "News"}, "cell": {Text: "Cell"}, "last": {Label: "Last"}})
	f.wantRefusal(f.try(Step{Control: "one", Action: page.Select, Value: "Wasp"}), ErrValue, "no such option")
	f.wantRefusal(f.try(Step{Control: "last", Action: page.Press, Value: "Entre"}), ErrValue, "key")
	for _, step := range []Step{
		{Control: "one", Action: page.Select, Value: "Bee"},
		{Control: "many", Action: page.Select, Values: []string{"y", "z"}},
		{Control: "colour", Action: page.Select, Value: "Green"},
		{Control: "agree", Action: page.Check},
		{Control: "agree", Action: page.Check},
		{Control: "news", Action: page.Check, Value: "false"},
		{Control: "cell", Action: page.DoubleClick},
		{Control: "last", Action: page.Press, Value: "Enter"},
	} {
		f.do(step)
	}
	f.wantWrites("POST / s=b&m=y&m=z&h=changedGreentwice&c=on")
}

func TestFramesAndShadowRoots(t *testing.T) {
	t.Parallel()
	for name, origin := range map[string]string{"same site": "", "cross site": "OTHER"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := open(t, pages{
				"/":      `<p style="height:1500px"></p><iframe title=Outer style="margin-left:200px;border:9px solid" height=300 src="` + origin + `/outer"></iframe>`,
				"/outer": `<p style="height:60px"></p><iframe src=/inner></iframe>`,
				"/inner": `<div id=host></div><script>host.attachShadow({mode:"open"}).innerHTML =
					"<form method=post action=/done><label>Card <input name=card></label><button>Pay</button></form>"</script>`,
				"/done": "Thank you",
			}, controls{
				"outer": {CSS: "iframe"}, "inner": {CSS: "iframe", Frame: "outer"}, "form": {CSS: "form", Frame: "inner"},
				"card": {Label: "Card", Within: "form"}, "pay": {Role: "button", Name: "Pay", Frame: "inner"},
			})
			f.do(Step{Control: "card", Action: page.Fill, Value: "42"})
			f.click("pay")
			f.wantWrites("POST /done card=42")
			f.wantText("Thank you")
		})
	}
}

func TestDialogs(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<form method=post action=/done onsubmit="alert('Hello'); return confirm('Sure?') && !!(a.value = prompt('Why?', 'because'))">
		<input id=a name=a><button>Go</button></form><a href=/away>Away</a><script>onbeforeunload = e => e.preventDefault()</script>`},
		controls{"go": button("Go"), "away": {Role: "link", Name: "Away"}})
	f.click("go")
	f.wantNotice(DialogDismissed, "confirm: Sure?")
	if f.click("away").Navigated {
		t.Error("the page was left against its question")
	}
	f.wantNotice(DialogDismissed, "beforeunload")
	f.do(Step{Control: "go", Action: page.Click, AcceptDialogs: true})
	f.wantNotice(DialogAccepted, "prompt: Why?")
	f.wantWrites("POST /done a=because")
}

func FuzzParseKey(f *testing.F) {
	for _, seed := range []string{"Enter", "control+shift+a", "+", "Shift++", "", "Space"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if key, _, ok := parseKey(name); ok && key == 0 {
			t.Errorf("%q is taken for no key", name)
		}
	})
}
