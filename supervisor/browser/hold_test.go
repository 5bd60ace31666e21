package browser

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"halfspan/workflows/page"
)

func TestHeldRequestIsExactAndCarriesItsHeader(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/done": "Done", "/": `<form method=post action=/pay enctype=multipart/form-data>
		<input type=file name=f hidden><input type=file name=none id=none><input name=memo value=é><button>Pay</button></form>`},
		controls{"file": {CSS: "[name=f]"}, "pay": button("Pay")})
	headers := make(chan string, 2)
	f.mux.HandleFunc("/pay", func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header.Get("Permit") + " " + r.Header.Get("Cookie")
		w.Header().Set("Halfspan-Refusal", "none")
		http.Redirect(w, r, "/done", http.StatusSeeOther)
	})
	f.mux.HandleFunc("/done", func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header.Get("Permit") })
	f.must(f.SetCookie(t.Context(), f.url, "marker", "m"))
	var held *Request
	var ended Response
	var cookies []*http.Cookie
	f.holdWith(func(r *Request) Verdict {
		if r.Method != http.MethodPost {
			return Verdict{Allow: true}
		}
		held = r
		cookies, _ = f.Cookies(t.Context(), f.url)
		return Verdict{Allow: true, Header: map[string]string{"Permit": "p"}, Ended: func(r Response) { ended = r }}
	})
	f.do(Step{Control: "file", Action: page.Upload, Files: []File{{Name: "a.bin", Content: []byte("\x00\xff\r\n")}}})
	if activity := f.click("pay"); activity != (Activity{Navigated: true, Writes: 1}) {
		t.Fatalf("activity = %+v", activity)
	}
	f.wantWrites(strings.TrimSpace("POST /pay " + string(held.Body)))
	if !held.Navigation || held.Header.Get("Cookie") != "marker=m" || !strings.Contains(string(held.Body), "\x00\xff\r\n") || len(cookies) != 1 {
		t.Errorf("held %+v with %v", held, cookies)
	}
	if first, second := <-headers, <-headers; first != "p marker=m" || second != "" {
		t.Errorf("the hops carried %q and %q", first, second)
	}
	if ended.Status != http.StatusSeeOther || ended.Header.Get("Halfspan-Refusal") != "none" {
		t.Errorf("ended = %+v", ended)
	}
}

func TestEveryWriteIsHeld(t *testing.T) {
	t.Parallel()
	const write = `fetch("/write/%s", {method: "POST", body: "x"})`
	site := pages{
		"/frame": `<script>` + fmt.Sprintf(write, "frame") + `</script>`,
		"/": `<form method=post action=/write/popup target=_blank><button onclick="start()">Go</button></form><script>start = () => {
			navigator.sendBeacon("/write/beacon", "x"); new Worker("/worker.js"); new SharedWorker("/shared.js");
			navigator.serviceWorker.register("/service.js");
			document.body.append(Object.assign(document.createElement("iframe"), {src: "OTHER/frame"})) }</script>`,
	}
	for _, kind := range []string{"worker", "shared", "service"} {
		site["/"+kind+".js"] = fmt.Sprintf(write, kind)
	}
	f := open(t, site, controls{"go": button("Go")})
	held := make(chan string, 16)
	f.holdWith(func(r *Request) Verdict {
		if r.Method == http.MethodPost {
			held <- r.URL.Path
		}
		return Verdict{Allow: r.Method == http.MethodGet}
	})
	f.click("go")
	seen := map[string]bool{}
	for len(seen) < 6 {
		seen[<-held] = true
	}
	f.wantNotice(Popup, "window")
	f.wantWrites()
}

func TestFailedWriteKeepsThePage(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<form method=post><button>Go</button></form>`}, controls{"go": button("Go")})
	f.SetRules(Rules{Origins: []string{f.url}})
	before := f.observe()
	if activity := f.click("go"); activity != (Activity{Writes: 1}) {
		t.Errorf("activity = %+v", activity)
	}
	f.must(f.observe().Changed(before, "go"))
	f.wantWrites()
}

func TestSettleFollowsScriptedWrites(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/done": "Done", "/": `<button>Idle</button><button onclick="go()">Go</button><script>go = async () => {
		const post = path => fetch(path, {method: "POST"}), stop = new AbortController();
		fetch("/poll"); await Promise.all([post("/slow"), post("/quick")]);
		fetch("/poll", {method: "POST", signal: stop.signal}).catch(() => {}); await fetch("/polling", {method: "PUT"}); stop.abort();
		await post("/drop").catch(() => {}); location = "/done" }</script>`}, controls{"idle": button("Idle"), "go": button("Go")})
	polling, quick := make(chan struct{}), make(chan struct{})
	f.mux.HandleFunc("/poll", func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			close(polling)
		}
		<-r.Context().Done()
	})
	f.mux.HandleFunc("/polling", func(http.ResponseWriter, *http.Request) { <-polling })
	f.mux.HandleFunc("/quick", func(http.ResponseWriter, *http.Request) { close(quick) })
	f.mux.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	var answered, failed atomic.Int32
	f.holdWith(func(r *Request) Verdict {
		if r.URL.Path == "/slow" {
			<-quick // One blocked verdict must not hold up another.
		}
		if r.Method != http.MethodPost {
			return Verdict{Allow: true}
		}
		return Verdict{Allow: true, Ended: func(r Response) {
			map[bool]*atomic.Int32{true: &answered, false: &failed}[r.Err == nil].Add(1)
		}}
	})
	if activity := f.click("idle"); activity != (Activity{}) {
		t.Errorf("an idle click gave %+v", activity)
	}
	if activity := f.click("go"); activity != (Activity{Navigated: true, Writes: 5}) || answered.Load() != 2 || failed.Load() != 2 {
		t.Errorf("activity = %+v, %d answered, %d failed", activity, answered.Load(), failed.Load())
	}
	f.wantText("Done")
}

func TestBarredAddresses(t *testing.T) {
	t.Parallel()
	console := serve(t, nil)
	for name, c := range map[string]struct{ script, notice string }{
		"origin":   {`location = 'OTHER/secret'`, "not an origin"},
		"redirect": {`location = '/redirect'`, "not an origin"},
		"popup":    {`window.open('OTHER/secret')`, "not an origin"},
		"console":  {`fetch('` + console.url + `/secret')`, "console"},
		"protocol": {`fetch('/.halfspan/v1/secret')`, "own paths"},
		"download": {`link('/.halfspan/v1/secret', 'a.txt')`, "own paths"},
		"data":     {`link('data:text/html,secret')`, "data:"},
		"file":     {`link('file:///halfspan-test-absent')`, "file:"},
		"blob":     {`location = window.URL.createObjectURL(new Blob(['secret'], {type: 'text/html'}))`, "blob:"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := open(t, pages{"/": `<button onclick="` + c.script + `">Go</button><script>link = (href, download) => {
				const a = document.createElement("a"); a.href = href; if (download) a.download = download; document.body.append(a); a.click() }</script>`},
				controls{"go": button("Go")})
			f.mux.Handle("/redirect", http.RedirectHandler(f.other+"/secret", http.StatusFound))
			f.SetRules(Rules{Origins: []string{f.url, console.url}, Console: console.url})
			before := f.observe()
			f.click("go")
			f.wantNotice(Blocked, c.notice)
			f.must(f.observe().Changed(before, "go"))
			if all := slices.Concat(f.saw(""), console.saw("")); strings.Contains(fmt.Sprint(all), "secret") {
				t.Errorf("the servers saw %q", all)
			}
		})
	}
}

func TestDownloadIsReported(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<a href=/report>Get</a>`}, controls{"get": {Role: "link", Name: "Get"}})
	f.mux.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename=report.csv")
		fmt.Fprint(w, "a,b")
	})
	f.click("get")
	f.wantNotice(Download, "report.csv")
}

func FuzzReserved(f *testing.F) {
	for path, want := range map[string]bool{
		"/.halfspan": true, "/.HalfSpan/v1": true, "//.halfspan/v1": true, "/%2ehalfspan/v1": true, "/%252ehalfspan%2Fv1": true,
		"/a/..%2f.halfspan/v1": true, `/%5c.halfspan/`: true, "/.halfspan;x/v1": true, "/.halfspan/agent.json/../v1": true, "/%2ehalfspan/%": true,
		"/.halfspan/agent.json": false, "/.halfspan/agent.md": false, "/docs/.halfspan/": false, "/.halfspanner": false, "/100%": false,
	} {
		if reserved(path) != want {
			f.Errorf("reserved(%q) = %v", path, !want)
		}
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if !reserved("/.halfspan/v1/" + rest) {
			t.Errorf("%q leads out", rest)
		}
	})
}
