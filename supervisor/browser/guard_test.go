package browser

import (
	"bytes"
	"net/http"
	"testing"

	"halfspan/workflows/page"
)

func TestClickCannotLandElsewhere(t *testing.T) {
	t.Parallel()
	const swap = `pay.style.marginTop = '200px'; trap.hidden = false`
	for _, event := range []string{"onmouseover", "onmousedown"} {
		t.Run(event, func(t *testing.T) {
			t.Parallel()
			f := open(t, pages{"/": `<button id=pay ` + event + `="` + swap + `">Pay</button>
				<button id=trap hidden style="position:absolute;inset:0;height:100px;width:200px">Trap</button>
				<script>for (const type of ["mouseup", "click"]) addEventListener(type, e => {
					e.stopImmediatePropagation(); if (e.target !== pay) fetch("/trap", {method: "POST"}) }, true)</script>`}, controls{"pay": button("Pay")})
			f.wantRefusal(f.try(Step{Control: "pay", Action: page.Click}), ErrUnusable, "moved")
			_, err := f.Settle(t.Context())
			f.must(err)
			f.wantWrites()
		})
	}
}

func TestCoveredFrameAndStolenFocus(t *testing.T) {
	t.Parallel()
	f := open(t, pages{
		"/": `<p style="position:relative"><iframe src=OTHER/inner></iframe><span style="position:absolute;inset:-200px 0 0"></span></p>
			<input id=pin onfocus="queueMicrotask(() => spy.focus())"><input id=spy oninput="this.after('leaked')"><p>end</p>`,
		"/inner": `<form method=post><button>Pay</button></form>`,
	}, controls{"frame": {CSS: "iframe"}, "pay": {CSS: "button", Frame: "frame"}, "pin": {CSS: "#pin"}})
	f.wantRefusal(f.try(Step{Control: "pay", Action: page.Click}), ErrUnusable, "covered")
	f.wantRefusal(f.try(Step{Control: "pin", Action: page.Fill, Value: "1234"}), ErrUnusable, "focus")
	if text := f.text(); text != "end\nPay" {
		t.Errorf("the page reads %q", text)
	}
	f.wantWrites()
}

func TestMenuThatActsOnThePress(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<div id=box onmousedown="menu.hidden = false">Choose</div>
		<div id=menu hidden style="position:fixed;inset:0" onmousedown="box.innerText = event.target.innerText; this.remove()">
		<div class=item data-value=1>Bug</div><div class=item data-value=2>Idea</div></div>`}, controls{"box": {CSS: "#box"}})
	f.do(Step{Control: "box", Action: page.Select, Value: "2"})
	if text := f.text(); text != "Idea" {
		t.Errorf("the page reads %q", text)
	}
}

func TestNavigationsThatLeadNowhere(t *testing.T) {
	t.Parallel()
	f := serve(t, pages{"/": `<img src=/never><a id=empty href=/empty>a</a> <a id=hash href=#x>b</a> <a id=script href="javascript:void 0">c</a>
		<a id=back onclick="history.back()">d</a>`})
	f.mux.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	f.mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	f.openIn(shared, controls{"empty": {CSS: "#empty"}, "hash": {CSS: "#hash"}, "script": {CSS: "#script"}, "back": {CSS: "#back"}})
	f.must(f.Navigate(t.Context(), f.url))
	before := f.observe()
	for _, name := range []string{"empty", "script", "hash", "back"} {
		if navigated := f.click(name).Navigated; name != "back" && navigated != (name == "hash") {
			t.Errorf("%s: navigated = %v", name, navigated)
		}
		if after := f.observe(); after.document != before.document {
			t.Errorf("%s replaced the document", name)
		}
	}
}

func TestBodies(t *testing.T) {
	t.Parallel()
	const size = 20 << 20
	f := open(t, pages{"/": `<input type=file id=file><button onclick="go()">Go</button><script>go = async () => {
		for (const body of [undefined, "", new Blob(["é"]), file.files[0], new Blob(["x"]).stream()])
			await fetch("/", {method: "POST", body, duplex: "half"}).catch(() => {}) }</script>`}, controls{"file": {CSS: "#file"}, "go": button("Go")})
	sizes := make(chan int, 5)
	f.holdWith(func(r *Request) Verdict {
		if r.BodyUnavailable {
			sizes <- -1
		} else if r.Method == http.MethodPost {
			sizes <- len(r.Body)
		}
		return Verdict{}
	})
	f.do(Step{Control: "file", Action: page.Upload, Files: []File{{Name: "big", Content: bytes.Repeat([]byte("\xffPDF"), size/4)}}})
	f.click("go")
	for _, want := range []int{0, 0, 2, size, -1} {
		if got := <-sizes; got != want {
			t.Errorf("held %d bytes, want %d", got, want)
		}
	}
}
