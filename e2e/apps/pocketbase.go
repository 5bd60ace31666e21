package apps

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"halfspan/e2e/rig"
)

// Colleague is PocketBase's second account, with the same password. A person needs one of their
// own in tests, since two sign-ins to one account in the same second get the same token.
const Colleague = "colleague@example.com"

const pocketBaseNotes = `migrate((app) => {
	app.save(new Collection({id: "notes0000000001", name: "notes", type: "base", fields: [{name: "title", type: "text", required: true}]}))
})`

// PocketBase is a running PocketBase, with an empty collection of notes. Its dashboard, at /_/, is a
// single-page application that sends a token in the Authorization header and sets no cookie.
type PocketBase struct {
	Server
	t testing.TB
}

// StartPocketBase starts PocketBase. It needs no origin, since its links are relative.
func StartPocketBase(t testing.TB, _ string) *PocketBase {
	t.Helper()
	program, folder, address := installed(t, inRepository(".tools/pocketbase/base"), "test-apps"), t.TempDir(), rig.FreeAddress(t)
	p := &PocketBase{Server{"http://" + address, User + "@example.com", Password}, t}
	writeFile(t, filepath.Join(folder, "2000000000_notes.js"), pocketBaseNotes)
	command := func(args ...string) *exec.Cmd {
		return exec.Command(program, append(args, "--dev=false", "--dir", filepath.Join(folder, "data"), "--migrationsDir", folder)...)
	}
	for _, account := range []string{p.User, Colleague} {
		run(t, command("superuser", "upsert", account, Password))
	}
	launch(t, command("serve", "--http", address), p.URL+"/api/health")
	return p
}

// JSON is a request with that JSON body.
func JSON(method, target, body string) rig.Request {
	return rig.Request{Method: method, Target: target, Body: body}.With("Content-Type", "application/json")
}

// SignIn signs the browser in to the account, and returns its token.
func (p *PocketBase) SignIn(browser rig.Browser, account string) string {
	p.t.Helper()
	var answer struct{ Token string }
	p.decode(browser.Send(JSON(http.MethodPost, "/api/collections/_superusers/auth-with-password", `{"identity":"`+account+`","password":"`+Password+`"}`)), &answer)
	return answer.Token
}

// Get reads from PocketBase's API directly, such as /api/settings or /api/collections/notes/records.
func (p *PocketBase) Get(target string, answer any) {
	p.t.Helper()
	direct := rig.NewBrowser(p.t, p.URL)
	p.decode(direct.Send(rig.Get(target).With("Authorization", p.SignIn(direct, Colleague))), answer)
}

func (p *PocketBase) decode(response rig.Response, answer any) {
	p.t.Helper()
	if response.Status != http.StatusOK {
		p.t.Fatalf("PocketBase answered %d: %.500s", response.Status, response.Body)
	}
	rig.Must(p.t, json.Unmarshal([]byte(response.Body), answer))
}
