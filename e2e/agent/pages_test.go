package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
)

// A hardPage is a page with one workflow, which ends by sending the text Hello.
type hardPage struct {
	name, body string
	// controls and steps are YAML. The control pay, and a click on it, need not be listed.
	controls, steps string
	want            string
	// says must be in the result.
	says   string
	writes int
}

const (
	payButton = `<button id=pay onclick="send('Hello')">Pay</button>`
	clickPay  = `{click: PAGE.pay, sends: PAGE}`
	fillText  = `{fill: PAGE.text, input: text}, ` + clickPay
	textField = `text: {label: Text}`
	prelude   = `<!doctype html><head><title>Hard</title></head><body><script>
const send = text => fetch("/send/PAGE", {method: "POST", body: new URLSearchParams({text})}).catch(() => {});
const relay = async file => send(await file.text());
</script>`
	react = `<div id=root></div><script src=/lib/react/umd/react.production.min.js></script><script src=/lib/react-dom/umd/react-dom.production.min.js></script><script>
const h = React.createElement;
ReactDOM.createRoot(root).render(h(() => {
  const [text, setText] = React.useState("old"), [kind, setKind] = React.useState("a"), [sure, setSure] = React.useState(false);
  return h("div", null,
    h("label", null, "Text", h("input", {value: text, onChange: e => setText(%s)})),
    h("select", {id: "kind", value: kind, onChange: e => setKind(e.target.value)}, h("option", null, "a"), h("option", null, "b")),
    h("input", {id: "sure", type: "checkbox", checked: sure, onChange: e => setSure(e.target.checked)}),
    h("button", {disabled: kind !== "b" || !sure, onClick: () => send(text)}, "Pay"));
}));</script>`
	reactControls = textField + `, kind: {css: "#kind"}, sure: {css: "#sure"}`
	reactSteps    = `{select: PAGE.kind, value: b}, {check: PAGE.sure}, ` + fillText
	uploadZone    = `{upload: PAGE.zone, input: file, sends: PAGE}`
	zone          = `zone: {css: "#zone"}`
)

// tryPages runs each page's workflow in one session, and counts what the application received.
func tryPages(t *testing.T, pages ...hardPage) {
	t.Parallel()
	var routes, operations, workflows string
	widget := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><button onclick="parent.postMessage('Hello', '*')">Pay</button>`)
	}))
	t.Cleanup(widget.Close)
	listed := strings.Replace(widget.URL, "127.0.0.1", "localhost", 1)
	app := http.NewServeMux()
	for _, p := range pages {
		named := strings.NewReplacer("PAGE", p.name).Replace
		if p.steps == "" {
			p.steps = clickPay
		}
		if !strings.Contains(p.controls, "pay:") {
			p.controls = "pay: {role: button, name: Pay}, " + p.controls
		}
		own := ""
		if p.steps == uploadZone {
			own = "inputs: {file: {type: file, max: 100}}, "
		}
		routes += named("  PAGE: {path: /PAGE, controls: {" + p.controls + "}}\n")
		operations += named("  PAGE: {request: POST /send/PAGE, inputs: {text: {type: string, max_length: 9}}, form: {text: {input: text}}, succeeds: {status: 200}}\n")
		workflows += named("  PAGE: {" + own + "steps: [" + p.steps + "]}\n")
		app.HandleFunc("GET /"+p.name, func(w http.ResponseWriter, r *http.Request) {
			other := "http://" + strings.Replace(r.Host, "127.0.0.1", "localhost", 1)
			fmt.Fprint(w, strings.NewReplacer("OTHER", other, "LISTED", listed).Replace(named(prelude+p.body)))
		})
	}
	app.Handle("GET /lib/", http.StripPrefix("/lib/", http.FileServer(http.Dir("../node_modules"))))
	app.HandleFunc("POST /send/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) })
	app.HandleFunc("POST /send/", func(http.ResponseWriter, *http.Request) {})
	app.HandleFunc("GET /export", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename=all.csv")
		fmt.Fprint(w, "a,b")
	})
	app.HandleFunc("GET /leave", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1), http.StatusFound)
	})
	app.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Home</h1>") })
	site := rig.Start(t, "site: Hard\norigin: http://127.0.0.1:8080\nupstream: http://127.0.0.1:9000\nother_origins: ['"+listed+"']\n"+
		"routes:\n"+routes+"operations:\n"+operations+"workflows:\n"+workflows, app)
	shared := newAgent(t, site.Origin, nil)
	shared.open()
	for _, p := range pages {
		t.Run(p.name, func(t *testing.T) {
			a := &agent{t: t, client: shared.client, session: shared.session}
			inputs := object{"text": "Hello"}
			if p.steps == uploadZone {
				inputs["file"] = object{"name": "a.txt", "text": "Hello"}
			}
			a.start("ok", p.name, inputs)
			a.propose(p.want, a.steps)
			if !strings.Contains(a.text, p.says) {
				t.Errorf("the agent was not told %q", p.says)
			}
			var bodies []string
			for _, r := range site.App.Received() {
				if r.Target == "/send/"+p.name {
					bodies = append(bodies, r.Body)
				}
			}
			if !slices.Equal(bodies, slices.Repeat([]string{"text=Hello"}, p.writes)) {
				t.Errorf("the application received %q, want %d writes", bodies, p.writes)
			}
		})
	}
}

const unusable = "refused control_unusable"

func TestHardControls(t *testing.T) {
	const cover = `<div style="position:fixed;inset:0;background:white"></div>`
	const onFill = `<label>Text <input onchange="%s"></label>` + payButton
	tryPages(t,
		hardPage{name: "covered", body: payButton + cover, want: unusable, says: "covered"},
		hardPage{name: "disabled", body: `<fieldset disabled>` + payButton, want: unusable, says: "disabled"},
		hardPage{name: "far", body: `<div style="height:9000px"></div>` + payButton, want: "done", writes: 1},
		hardPage{name: "doubled", body: fmt.Sprintf(onFill, "pay.after(pay.cloneNode(true))"), controls: textField, steps: fillText, want: unusable, says: "more than one"},
		hardPage{name: "renamed", body: payButton + `<script>pay.onpointerdown = () => { pay.textContent = "Pay 9999" }</script>`,
			controls: `pay: {css: "#pay"}`, want: "refused stale_observation", says: "renamed"},
		hardPage{name: "shadow", body: `<div id=host></div><script>host.attachShadow({mode: "open"}).innerHTML = ` + "`" + payButton + "`</script>", want: "done", writes: 1},
		hardPage{name: "frame", body: `<iframe srcdoc="<button onclick=&quot;parent.postMessage('Hello', '*')&quot;>Pay</button>"></iframe><script>onmessage = e => send(e.data)</script>`,
			controls: `box: {css: iframe}, pay: {role: button, name: Pay, frame: box}`, want: "done", writes: 1},
		hardPage{name: "crosssite", body: `<iframe src=LISTED></iframe><script>onmessage = e => send(e.data)</script>`,
			controls: `box: {css: iframe}, pay: {role: button, name: Pay, frame: box}`, want: "done", writes: 1},
		hardPage{name: "replaced", body: payButton + `<script>pay.onpointerdown = () => pay.replaceWith(pay.cloneNode(true))</script>`,
			want: "refused stale_observation", says: "replaced"},
		hardPage{name: "slow", body: payButton, want: "done", writes: 1},
		hardPage{name: "liar", body: payButton + cover + `<script>document.elementFromPoint = Document.prototype.elementFromPoint = () => pay;
			document.elementsFromPoint = () => [pay]; Document.prototype.querySelectorAll = () => []</script>`, want: unusable, says: "covered"},
	)
}

func TestHardFields(t *testing.T) {
	tryPages(t,
		hardPage{name: "react", body: fmt.Sprintf(react, "e.target.value"), controls: reactControls, steps: reactSteps, want: "done", writes: 1},
		hardPage{name: "stubborn", body: fmt.Sprintf(react, "e.target.value.slice(0, 3)"), controls: reactControls, steps: reactSteps, want: unusable, says: "reads back"},
		hardPage{name: "masked", body: `<label>Text <input id=text oninput="value = [...value.replaceAll('-', '')].join('-')"></label>
			<button onclick="send(text.value.replaceAll('-', ''))">Pay</button>`, controls: textField, steps: fillText, want: "done", writes: 1},
		hardPage{name: "changed", body: `<label>Text <input onchange="window.kept = value"></label><button onclick="send(window.kept)">Pay</button>`,
			controls: textField, steps: fillText, want: "done", writes: 1},
		hardPage{name: "editable", body: `<div id=text contenteditable>old</div><button onclick="send(text.innerText)">Pay</button>`,
			controls: `text: {css: "#text"}`, steps: fillText, want: "done", writes: 1},
		hardPage{name: "dropdown", body: `<div id=text onclick="list.hidden = false">Choose</div>
			<ul id=list hidden onclick="text.textContent = event.target.textContent; hidden = true"><li>Bye<li>Hello</ul><button onclick="send(text.innerText)">Pay</button>`,
			controls: `text: {css: "#text"}`, steps: `{select: PAGE.text, input: text}, ` + clickPay, want: "done", writes: 1},
		hardPage{name: "chooser", body: `<button id=zone>Browse</button><script>zone.onclick = () => {
			const input = Object.assign(document.createElement("input"), {type: "file", onchange: () => relay(input.files[0])}); input.click() }</script>`,
			controls: zone, steps: uploadZone, want: "done", writes: 1},
		hardPage{name: "dropzone", body: `<div id=zone onclick="far.click()">Drop here</div><input type=file hidden><input id=far type=file hidden onchange="relay(files[0])">`,
			controls: zone, steps: uploadZone, want: "done", writes: 1},
		hardPage{name: "droponly", body: `<div id=zone ondragover="return false" ondrop="relay(event.dataTransfer.files[0]); return false">Drop here</div>`,
			controls: zone, steps: uploadZone, want: "done", writes: 1},
		hardPage{name: "nozone", body: `<div id=zone>Plain</div>`, controls: zone, steps: uploadZone, want: unusable, says: "not a file input"},
	)
}

func TestHardScripts(t *testing.T) {
	const asks = `<button onclick="confirm('Sure?') && send('Hello')">Pay</button>`
	const first = `{click: PAGE.first}, ` + clickPay
	link := func(name, link, says string) hardPage {
		return hardPage{name: name, body: `<a id=first ` + link + `>Go</a>` + payButton, controls: `first: {css: "#first"}`, steps: first, want: "done", says: says, writes: 1}
	}
	tryPages(t,
		hardPage{name: "accepted", body: asks, steps: `{click: PAGE.pay, dialog: accept, sends: PAGE}`, want: "done", says: "dialog_accepted", writes: 1},
		hardPage{name: "dismissed", body: asks, want: "nothing_sent nothing_sent", says: "confirm: Sure?"},
		link("alerts", `onclick="alert('Note')"`, "alert: Note"),
		link("clings", `href=/ onclick="onbeforeunload = e => e.preventDefault()"`, "beforeunload"),
		link("popup", `href=/ target=_blank`, "another window"),
		link("download", `href=/export`, "all.csv"),
		link("outside", `href=OTHER`, "not an origin that the site lists"),
		link("redirect", `href=/leave`, "not an origin that the site lists"),
		link("blob", `onclick="location = window.URL.createObjectURL(new Blob(['x'], {type: 'text/html'}))"`, "blob: addresses"),
		link("data", `href="data:text/html,x"`, "data: addresses"),
		hardPage{name: "eager", body: `<script>send("Hello")</script><button id=first onclick="send('Hello')">Go</button>` + payButton,
			controls: `first: {css: "#first"}`, steps: first, want: "done", writes: 1},
		hardPage{name: "padded", body: `<form method=post action=/send/PAGE onsubmit="this.append(Object.assign(document.createElement('input'), {name: 'fee', value: 9}))">
			<input type=hidden name=text value=Hello><button>Pay</button></form>`, want: "refused request_mismatch"},
		hardPage{name: "banner", body: `<button id=first onclick="setTimeout(() => { note.hidden = false; note.id = 'late' }, 300)">Go</button>
			<button id=note hidden onclick="window.seen = 'Hello'">OK</button><button onclick="send(window.seen)">Pay</button>`,
			controls: `first: {css: "#first"}, late: {css: "#late"}`, steps: `{click: PAGE.first}, {click: PAGE.late, optional: true}, ` + clickPay, want: "done", writes: 1},
		hardPage{name: "arrived", body: payButton, want: "done", writes: 1},
		hardPage{name: "pushes", body: `<button id=first onclick="setTimeout(() => { history.pushState(null, '', '/arrived'); view.hidden = false }, 200)">Go</button><div id=view hidden>` + payButton,
			controls: `first: {css: "#first"}`, steps: `{click: PAGE.first, then: arrived}, {click: arrived.pay, sends: PAGE}`, want: "done", writes: 1},
		hardPage{name: "table", body: payButton + `<table>` + strings.Repeat(`<tr><td>Row<td><a href=/>Open</a>`, 2_000),
			controls: `open: {role: link, name: Open}`, want: "done", says: "(pay, open matches more than one element)", writes: 1},
	)
}
