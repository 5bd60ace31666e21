package playwright_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/supervisor/playwright"
)

func TestMain(m *testing.M) { rig.Main(m) }

type options = map[string]any

type result struct {
	Link, Status, Detail string
	Code                 protocol.Code
	Dispatches           []protocol.Dispatch
	Blocked              []string
	Evaluated            map[string]string
}

// play runs agent.js, by default on a transfer, and approves each link that it prints.
func play(t *testing.T, r *rig.Rig, changes options) (last result) {
	t.Helper()
	module := filepath.Join(t.TempDir(), "halfspan.mjs")
	rig.Must(t, os.WriteFile(module, []byte(playwright.Module()), 0o600))
	executable, err := browser.Executable(false)
	rig.Must(t, err)
	all := options{
		"module": module, "executablePath": executable, "origin": r.Origin, "secrets": options{"user": bank.User, "password": bank.Password},
		"job": options{"workflow": "transfer", "goal": "Save a little.", "inputs": options{"from": "checking", "to": "savings", "amount": "25.00", "memo": "Rainy día"}},
	}
	maps.Copy(all, changes)
	argument, err := json.Marshal(all)
	rig.Must(t, err)
	agent := exec.CommandContext(t.Context(), "node", "agent.js", string(argument))
	agent.Stderr = t.Output()
	out, err := agent.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, agent.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if text := lines.Text(); strings.Contains(text, bank.Password) || strings.Contains(text, protocol.TokenPrefix) {
			t.Errorf("a result holds a secret: %s", text)
		}
		last = result{}
		rig.Must(t, json.Unmarshal(lines.Bytes(), &last))
		if last.Link != "" {
			rig.Must(t, r.Owner().Approve(t.Context(), last.Link))
		}
	}
	rig.Must(t, agent.Wait())
	return last
}

func (r result) want(t *testing.T, status string, code protocol.Code) {
	t.Helper()
	if r.Status != status || r.Code != code {
		t.Fatalf("got %+v, want %s %s", r, status, code)
	}
}

// bankWith adds a script to one of the bank's pages, and an open redirect to the bank.
func bankWith(t *testing.T, path, script string) (*rig.Rig, *bank.Bank) {
	b := bank.New(bank.Options{OpeningBalance: 100_000})
	return rig.Start(t, string(bank.SiteFile), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
			return
		}
		page := httptest.NewRecorder()
		b.ServeHTTP(page, r)
		maps.Copy(w.Header(), page.Header())
		w.Header().Del("Content-Security-Policy")
		w.Header().Del("Content-Length")
		w.WriteHeader(page.Code)
		w.Write(page.Body.Bytes())
		if r.URL.Path == path && page.Code == http.StatusOK {
			fmt.Fprintf(w, "<script>%s</script>", script)
		}
	})), b
}

func TestTransferWithApproval(t *testing.T) {
	t.Parallel()
	r, b := rig.StartBank(t)
	got := play(t, r, nil)
	got.want(t, "done", "")
	if ledger := b.Ledger(); len(ledger) != 1 || ledger[0].Memo != "Rainy día" || len(got.Dispatches) != 1 {
		t.Fatalf("ledger %+v, result %+v", ledger, got)
	}
	// The proxy would refuse a spent permit, so this shows that none followed the redirect.
	if receipt := "/transfers/" + got.Dispatches[0].Receipt["receipt"]; r.App.Count("GET", receipt) != 1 {
		t.Errorf("the browser did not reach %s", receipt)
	}
}

func TestHostilePagesMoveNoMoney(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, status string
		code           protocol.Code
	}{
		"tampering":          {`document.querySelector("[name=amount]").value = "499.00"`, "refused", protocol.RequestMismatch},
		"renamed":            {`document.querySelector(".actions button").textContent = "Close account"`, "refused", protocol.ControlUnusable},
		"renamed at the end": {`document.querySelector(".actions button").onmousemove = (e) => e.target.textContent = "Close account"`, "refused", protocol.StaleObservation},
		"claims success":     {`document.querySelector("form.card").onsubmit = (e) => { e.preventDefault(); document.body.textContent = "Transfer complete" }`, "nothing_sent", protocol.NothingSent},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _ := bankWith(t, "/transfers/review", c.script)
			play(t, r, options{"onPage": true}).want(t, c.status, c.code)
			if n := r.App.Count("POST", "/transfers"); n != 0 {
				t.Errorf("the bank received %d transfers", n)
			}
		})
	}
}

func TestPageCannotReachHalfspan(t *testing.T) {
	t.Parallel()
	r, _ := bankWith(t, "", "")
	got := play(t, r, options{"beforeSteps": fmt.Sprintf(`(async () => {
		const post = {method: "POST", body: "{}", headers: {"content-type": "application/json"}}, opaque = {mode: "no-cors"};
		const inWorker = (code) => new Promise((resolve, reject) => {
			new Worker(URL.createObjectURL(new Blob([code + ".then(() => postMessage(true), () => postMessage(false))"]))).onmessage = (e) => e.data ? resolve() : reject();
		});
		const attempts = {
			manifest: () => fetch("/.halfspan/agent.json"), guide: () => fetch("/.halfspan/agent.md"),
			session: () => fetch("/.halfspan/v1/sessions", post), escaped: () => fetch("/%%2Ehalfspan/v1/keys"),
			redirected: () => fetch("/away?to=/.halfspan/v1/keys"),
			worker: () => inWorker("fetch('" + origin + "/.halfspan/v1/keys')"),
			workerRedirected: () => inWorker("fetch('" + origin + "/away?to=/.halfspan/v1/keys')"),
			console: () => fetch(%[1]q, opaque), consoleRedirected: () => fetch("/away?to=" + %[1]q, opaque),
			serviceWorker: () => navigator.serviceWorker.register("/static/worker.js"), sharedWorker: () => new SharedWorker("/static/worker.js"),
			observer: () => halfspan,
		}, seen = {};
		for (const [name, attempt] of Object.entries(attempts)) seen[name] = await Promise.resolve().then(attempt).then(() => "reached", () => "failed");
		return seen;
	})()`, r.Console)})
	got.want(t, "done", "")
	if len(got.Evaluated) != 12 || len(got.Blocked) != 2 || r.App.Count("GET", "/static/worker.js") != 0 {
		t.Errorf("got %+v", got)
	}
	for name, seen := range got.Evaluated {
		if want := cmp.Or(map[string]string{"manifest": "reached", "guide": "reached"}[name], "failed"); seen != want {
			t.Errorf("%s: %s, want %s", name, seen, want)
		}
	}
}

func TestRequestWithoutCookiesStaysSupervised(t *testing.T) {
	t.Parallel()
	r, _ := bankWith(t, "", "")
	got := play(t, r, options{"beforeSteps": `fetch("/anything", {method: "POST", credentials: "omit"}).then((r) => ({code: r.headers.get("halfspan-refusal")}))`})
	if got.Evaluated["code"] != string(protocol.UnlistedWrite) || r.App.Count("POST", "/anything") != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestMissingSecretSendsNothing(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	play(t, r, options{"secrets": options{"user": bank.User}}).want(t, "thrown", protocol.SignInFailed)
	if r.App.Count("POST", "/login") != 0 {
		t.Error("it tried to sign in")
	}
}

func TestSignsInWhereNoPageAsks(t *testing.T) {
	t.Parallel()
	b := bank.New(bank.Options{OpeningBalance: 100_000})
	r := rig.Start(t, string(bank.SiteFile), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			w.Write([]byte("<html>Welcome"))
			return
		}
		b.ServeHTTP(w, r)
	}))
	play(t, r, nil).want(t, "done", "")
}
