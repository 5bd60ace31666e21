package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/supervisor"
)

func openBoard(t *testing.T, b *board) *agent {
	a := newAgent(t, rig.Start(t, boardSite, b).Origin, nil)
	a.call("ok", "open_site", object{})
	return a
}

func (b *board) expect(t *testing.T, writes ...string) {
	t.Helper()
	if got := b.written(); !slices.Equal(got, writes) {
		t.Fatalf("the application saw %q, want %q", got, writes)
	}
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	b := &board{}
	a := openBoard(t, b)

	a.start("ok", "post", object{"text": ""})
	if r := a.propose("nothing_sent nothing_sent", a.steps); len(r.Untrusted.Alerts) == 0 {
		t.Error("the browser's own message is missing")
	}
	a.start("ok", "post", object{"text": "reject", "code": "canary-7731"})
	if r := a.propose("failed dispatch_failed", a.steps); !slices.Equal(r.Untrusted.Alerts, []string{"Code [redacted] is wrong."}) {
		t.Errorf("alerts: %q", r.Untrusted.Alerts)
	}
	a.neverHeard("canary-7731")
	b.expect(t)

	a.start("ok", "nudge", object{})
	if r := a.propose("responded", a.steps); r.HTTPStatus != http.StatusOK {
		t.Errorf("HTTP status: %d", r.HTTPStatus)
	}
	a.start("ok", "attach", object{"file": object{"name": "a.txt", "base64": "aGk="}})
	a.propose("done", a.steps)
	a.start("refused invalid_input", "attach", object{"file": "/etc/hostname"})

	a.start("ok", "post", object{"text": "drop"})
	a.propose("uncertain uncertain_dispatch", a.steps)
	a.call("uncertain uncertain_dispatch", "await_decision", object{"timeout_seconds": 0.05})
	b.expect(t, "/nudges", "a.txt: hi", "drop")
}

func TestUnexpectedPage(t *testing.T) {
	t.Parallel()
	a := openBoard(t, &board{})
	a.start("ok", "wander", object{})
	a.propose("unexpected_page wrong_page", a.steps)
}

func TestStepsInParts(t *testing.T) {
	t.Parallel()
	b := &board{script: `document.querySelector("button").remove()`}
	a := openBoard(t, b)
	a.propose("refused no_open_task", []supervisor.ProposedStep{{Step: "post"}})
	inputs := object{"text": "Hello", "code": "canary-7731"}
	task := a.start("ok", "post", inputs).Task
	steps, stale := a.steps, a.observation

	a.propose("refused wrong_step", steps[3:])
	r := a.propose("done", steps[:2])
	if r.Remaining != 2 || r.Results[0].Status != supervisor.Skipped || !strings.Contains(r.Detail, "NOT finished") {
		t.Fatalf("after two steps: %+v", r)
	}
	a.observation = stale
	a.propose("refused stale_observation", steps[2:])

	// None of these may cost the task its half-filled form.
	if again := a.start("ok", "post", inputs); again.Task != task || len(again.Steps) != 2 {
		t.Fatalf("started again: %+v", again)
	}
	a.start("refused invalid_input", "post", object{"text": strings.Repeat("x", 81)})
	a.call("refused wrong_step", "read_page", object{"route": "archive"})
	a.call("ok", "observe", object{})
	a.propose("refused arguments_differ", []supervisor.ProposedStep{{Step: "code", Arguments: protocol.Inputs{"code": []byte(`"other"`)}}})
	a.propose("refused effects_differ", []supervisor.ProposedStep{steps[2], {Step: "post"}})
	b.expect(t)

	if r := a.propose("done", steps[3:]); r.Receipt["note"] != "1" || r.Remaining != 0 {
		t.Fatalf("at the end: %+v", r)
	}
	a.propose("refused already_dispatched", steps[3:])
	a.call("done", "await_decision", object{})
	if r := a.call("ok", "read_page", object{"offset": 5}); r.Untrusted.Text != "[redacted]" {
		t.Errorf("page text: %q", r.Untrusted.Text)
	}
	a.neverHeard("7731")
	a.start("refused repeated_task", "post", inputs)
	b.expect(t, "Hellocanary-7731")
}

func TestReadingBeforeTheFirstStep(t *testing.T) {
	t.Parallel()
	b := &board{}
	a := openBoard(t, b)
	a.start("ok", "post", object{"text": "Hello"})
	first := a.call("ok", "read_page", object{"route": "archive"})
	rest := a.call("ok", "read_page", object{"offset": first.NextOffset})
	if first.NextOffset == 0 || rest.Untrusted.Text == "" || strings.Contains(rest.Untrusted.Text, "Old note 0\n") {
		t.Errorf("paging: %d of %d", first.NextOffset, first.Total)
	}
	if r := a.call("ok", "read_page", object{"find": "NOTE 1999"}); r.Untrusted.Text != "Old note 1999" {
		t.Errorf("found %q", r.Untrusted.Text)
	}
	a.call("refused bad_request", "read_page", object{"route": "note", "params": object{"id": ".."}})
	a.call("refused not_found", "read_page", object{"route": "/compose"})
	a.propose("done", a.steps)
	b.expect(t, "Hello")
}

func TestRenamedControlIsLeftAlone(t *testing.T) {
	t.Parallel()
	rename, renamed := make(chan struct{}), make(chan struct{})
	b := &board{
		script: `fetch("/rename").then(() => { post.textContent = "Post to everyone"; fetch("/renamed") })`,
		extra: func(_ http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/rename":
				select {
				case <-rename:
				case <-r.Context().Done():
				}
			case "/renamed":
				close(renamed)
			}
		},
	}
	a := openBoard(t, b)
	a.start("ok", "post", object{"text": "Hello"})
	close(rename)
	<-renamed
	a.propose("refused stale_observation", a.steps)
	b.expect(t)
	a.propose("done", a.steps)
}

func TestPageScripts(t *testing.T) {
	t.Parallel()
	var elsewhere atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { elsewhere.Add(1) }))
	t.Cleanup(func() {
		if other.Close(); elsewhere.Load() != 0 {
			t.Error("a write reached another origin")
		}
	})
	const send = `const send = (to, more) => fetch(to, {method: "POST", body: new URLSearchParams(new FormData(note)), ...more}).catch(() => {});`
	instead := func(script string) string {
		return send + `note.onsubmit = async e => { e.preventDefault(); ` + script + ` }`
	}
	for name, c := range map[string]struct {
		script, want string
		writes       []string
	}{
		"changes the text":  {`note.onsubmit = () => { note.text.value = "Other" }`, "refused request_mismatch", nil},
		"sends twice":       {instead(`await send("/notes"); send("/notes")`), "done", []string{"Hello"}},
		"sends two at once": {instead(`send("/notes"); send("/notes")`), "done", []string{"Hello"}},
		"sends late":        {instead(`setTimeout(() => send("/notes"), 300)`), "done", []string{"Hello"}},
		"sends elsewhere":   {`note.action = "/other"`, "refused unlisted_write", nil},
		"clears the marker": {instead(`await fetch("/clear"); document.cookie = "theme=dark"; await send("/other"); send("/notes")`), "done", []string{"Hello"}},
		"sends on the side": {instead(fmt.Sprintf(`
			await send("/other", {credentials: "omit"});
			await send(%q, {mode: "no-cors"});
			if (!await fetch("/.halfspan/ready").catch(() => {})) send("/notes")`, other.URL)), "done", []string{"Hello"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := &board{script: c.script}
			a := openBoard(t, b)
			a.start("ok", "post", object{"text": "Hello"})
			a.propose(c.want, a.steps)
			b.expect(t, c.writes...)
		})
	}
}
