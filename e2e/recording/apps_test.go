//go:build apps

package recording_test

import (
	"strings"
	"testing"

	"halfspan/e2e/apps"
	"halfspan/e2e/rig"
	"halfspan/supervisor/browser"
	"halfspan/workflows/page"
)

// Gitea and hledger-web write their address into pages, so each is recorded on one installation
// and verified on another, which knows the proxy's.

func TestGitea(t *testing.T) {
	o, origin := newOwner(t), freeOrigin(t)
	recorded, staging := apps.StartGitea(t, ""), apps.StartGitea(t, origin)
	for _, g := range []*apps.Gitea{recorded, staging} {
		g.API("POST", "/user/repos", apps.Object{"name": "notes", "auto_init": true}, nil)
	}
	o.start(recorded.URL+"/member/notes/issues/new", "open_issue")
	o.enter(page.Fill, "#user_name", apps.User)
	o.enter(page.Fill, "#password", apps.Password)
	o.click("form button.primary")
	o.enter(page.Fill, "#issue_title", "The printer jams")
	o.enter(page.Fill, "textarea[name=content]", "On the second floor.\nSince Monday.")
	o.do(browser.Step{Control: ".dz-hidden-input", Action: page.Upload, Files: []browser.File{{Name: "log.txt", Type: "text/plain", Content: []byte("jam")}}})
	o.look(".dz-success", page.Upload)
	o.click("#new-issue button.primary")
	o.look("#issue-title-display", page.Upload)
	o.save(apps.Password)
	o.verify(origin, staging.URL, staging.Secrets())
	var issue struct {
		Title  string
		Assets []struct{ Name string }
	}
	if staging.API("GET", "/repos/member/notes/issues/1", nil, &issue); issue.Title != "The printer jams" || len(issue.Assets) != 1 {
		t.Errorf("the issue is %+v", issue)
	}
}

func TestDokuWiki(t *testing.T) {
	o := newOwner(t)
	recorded, staging := apps.StartDokuWiki(t, ""), apps.StartDokuWiki(t, "")
	o.start(recorded.URL+"/doku.php?id=wiki:welcome", "edit_page")
	o.click("#dokuwiki__usertools .login a")
	o.enter(page.Fill, "[name=u]", apps.User)
	o.enter(page.Fill, "[name=p]", apps.Password)
	o.click("#dw__login button")
	o.click("#dokuwiki__pagetools .edit a") // An icon, whose words show under the pointer.
	o.enter(page.Fill, "#wiki__text", "====== Welcome ======\n\nAsk the team.")
	o.enter(page.Fill, "#edit__summary", "Shorten")
	o.click("#edbtn__save")
	o.save(apps.Password)
	o.verify(freeOrigin(t), staging.URL, staging.Secrets())
	if text := staging.Page("wiki:welcome"); !strings.HasSuffix(text, "Ask the team.") {
		t.Errorf("the page is %.100q", text)
	}
}

func TestHledger(t *testing.T) {
	o, origin := newOwner(t), freeOrigin(t)
	recorded, staging := apps.StartHledger(t, ""), apps.StartHledger(t, origin)
	o.start(recorded.URL+"/journal", "book")
	o.click("#addformlink")
	o.enter(page.Fill, "[name=date]", "2026-03-09")
	o.enter(page.Fill, "[name=description]", "Groceries")
	o.enter(page.Fill, "[placeholder='Account 1']", "expenses:food")
	o.enter(page.Fill, "[placeholder='Amount 1']", "12.50")
	o.enter(page.Fill, "[placeholder='Account 2']", "assets:checking")
	o.click("#addform [type=submit]")
	o.save()
	o.verify(origin, staging.URL, nil)
	if journal := staging.Journal(); strings.Count(journal, "2026-03-09 Groceries") != 1 {
		t.Errorf("the journal is:\n%s", journal)
	}
}

func TestPocketBase(t *testing.T) {
	o := newOwner(t)
	app := apps.StartPocketBase(t, "")
	o.start(app.URL+"/_/", "add_note")
	o.enter(page.Fill, "input[type=email]", app.User)
	o.enter(page.Fill, "input[type=password]", app.Password)
	o.click("button[type=submit]")
	o.look(".sidebar-list-item[title=notes]", page.Click)
	rig.Must(t, o.session.Tab.Navigate(t.Context(), app.URL+"/_/")) // Each load renews the token.
	o.click(".sidebar-list-item[title=notes]")
	o.look("td button", page.Click) // The empty list has loaded, with a second button of the same name.
	o.click(".page-header .btn-expanded")
	o.enter(page.Fill, ".overlay-panel .form-field.required textarea", "Call the printer")
	o.click(".overlay-panel .panel-footer [type=submit]")
	o.has(o.save(app.Password, "eyJ"), "header: Authorization", "renew_sign_in:")
	o.verify(freeOrigin(t), app.URL, app.Secrets())
	var notes struct{ Items []struct{ Title string } }
	if app.Get("/api/collections/notes/records", &notes); len(notes.Items) != 2 || notes.Items[1].Title != "Call the printer" {
		t.Errorf("the notes are %+v", notes)
	}
}
