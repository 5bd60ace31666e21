//go:build apps

package apps_test

import (
	"encoding/base64"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"halfspan/e2e/apps"
	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

const newIssuePath = "/member/notes/issues/new"

// signInToGitea signs the browser in, and returns its token for forms.
func signInToGitea(t *testing.T, b rig.Browser) string {
	t.Helper()
	token := func(page string) string {
		_, rest, _ := strings.Cut(b.Send(rig.Get(page)).Body, `name="_csrf" value="`)
		value, _, _ := strings.Cut(rest, `"`)
		return value
	}
	fields := url.Values{"_csrf": {token("/user/login")}, "user_name": {apps.User}, "password": {apps.Password}}
	if r := b.Send(rig.Form("/user/login", fields.Encode())); r.Status != http.StatusSeeOther {
		t.Fatalf("signing in: status %d %s", r.Status, r.Refusal)
	}
	return token(newIssuePath)
}

// giteaForm is a multipart POST of "name=value" fields, in order.
func giteaForm(target string, fields ...string) rig.Request {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		_ = form.WriteField(name, value) // A Builder takes everything.
	}
	_ = form.Close()
	return rig.Request{Method: http.MethodPost, Target: target, Body: body.String()}.With("Content-Type", form.FormDataContentType())
}

func giteaREST(method, path, body string) rig.Request {
	return rig.Request{Method: method, Target: "/api/v1" + path, Body: body}.With("Content-Type", "application/json").
		With("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(apps.User+":"+apps.Password)))
}

func issueFields(token, title string) []string {
	return []string{"_csrf=" + token, "title=" + title, "content=", "ref=", "search=", "label_ids=", "milestone_id=0", "project_id=0", "assignee_ids=", "redirect_after_creation="}
}

// otherWaysToOpen each open an issue with this title, in some other way than the page does.
func otherWaysToOpen(token, title string) map[string]rig.Request {
	fields := issueFields(token, title)
	return map[string]rig.Request{
		"upper case":      giteaForm("/MEMBER/Notes/issues/new", fields...),
		"trailing slash":  giteaForm(newIssuePath+"/", fields...),
		"double slash":    giteaForm("/member//notes/issues/new", fields...),
		"repo.git":        giteaForm("/member/notes.git/issues/new", fields...),
		"urlencoded":      rig.Form(newIssuePath, url.Values{"_csrf": {token}, "title": {title}}.Encode()),
		"title in query":  rig.Form(newIssuePath+"?title="+title, "_csrf="+token),
		"duplicate field": giteaForm(newIssuePath, slices.Concat([]string{"title=" + title}, issueFields(token, "Agreed"))...),
		"REST":            giteaREST(http.MethodPost, "/repos/member/notes/issues", `{"title": "`+title+`"}`),
	}
}

// Each way is refused for an agent: bare, at review, and with the permit of the proper request.
// A person then takes the same way, which shows both that it is real and that people are let be.
func TestGiteaOtherWaysToOpenAnIssue(t *testing.T) {
	t.Parallel()
	f := startForge(t)
	agent, person := rig.NewAgent(t, f.Origin), rig.NewBrowser(t, f.Origin)
	token, personsToken := signInToGitea(t, agent.Browser), signInToGitea(t, person)
	proper := giteaForm(newIssuePath, issueFields(token, "Agreed")...)
	if r := f.Refuses(agent.Browser, proper); r.Refusal != protocol.PermitRequired {
		t.Errorf("without a permit: %s", r.Refusal)
	}

	rig.Must(t, agent.Start(rig.Assignment("open_issue", apps.Object{"title": "Agreed", "text": ""})))
	local := agent.Steps()
	_, err := agent.Clear(local, giteaForm(newIssuePath, append(issueFields(token, "Agreed"), "files=an-upload-of-another-task")...))
	rig.Refused(t, err, protocol.RequestMismatch)
	proper, err = agent.Clear(local, proper)
	rig.Must(t, err)
	for _, title := range []string{"Agreed", "Other"} {
		for way, request := range otherWaysToOpen(token, title) {
			f.Refuses(agent.Browser, request)
			f.Refuses(agent.Browser, request.With(protocol.PermitHeader, proper.Header[protocol.PermitHeader]...))
			if _, err := agent.Clear(local, request); protocol.AsProblem(err) == nil {
				t.Errorf("%s: the review answered %v", way, err)
			}
		}
	}
	if r := agent.Send(proper); r.Status != http.StatusOK {
		t.Fatalf("the proper request: status %d %s", r.Status, r.Body)
	}
	f.Refuses(agent.Browser, proper)
	if got := fmt.Sprint(f.issues()[3:]); got != "[{Agreed  open [] []}]" {
		t.Fatalf("Gitea has %s", got)
	}

	count := 4
	for way, request := range otherWaysToOpen(personsToken, "Personal") {
		r, issues := person.Send(request), f.issues()
		if len(issues) != count+1 || issues[count].Title != "Personal" {
			t.Errorf("%s: a person got status %d %s, and the new issues %v", way, r.Status, r.Refusal, issues[count:])
		}
		count = len(issues)
	}
}

func TestGiteaOtherWritesAreForPeople(t *testing.T) {
	t.Parallel()
	f := startForge(t)
	writes := func(token string) []rig.Request {
		form := func(target, fields string) rig.Request { return rig.Form(target, "_csrf="+token+"&"+fields) }
		return []rig.Request{
			giteaForm("/member/notes/issues/1/comments", "_csrf="+token, "content=Done", "status=close"),
			form("/member/notes/issues/2/comments?status=close", "content=Done"),
			form("/member/notes/issues/status?issue_ids=3", "action=close"),
			form("/member/notes/issues/labels?issue_ids=1", "action=attach&id=1"),
			form("/member/scratch-1/settings", "action=delete&repo_name=scratch-1"),
			giteaREST(http.MethodDelete, "/repos/member/scratch-2", ""),
		}
	}
	state := func() string { return fmt.Sprint(f.issues(), f.comments(1), f.repositories()) }
	before := state()

	agent := rig.NewAgent(t, f.Origin)
	token := signInToGitea(t, agent.Browser)
	for i, request := range writes(token) {
		f.Refuses(agent.Browser, request)
		rig.Must(t, agent.Start(rig.Assignment("comment", apps.Object{"number": i + 1, "text": "Done"})))
		if _, err := agent.Clear(agent.Steps(), request); protocol.AsProblem(err) == nil {
			t.Errorf("%s: the review answered %v", request.Target, err)
		}
	}
	// The login stays supervised when the agent drops its marker.
	agent.Jar.SetCookies(&url.URL{Scheme: "http", Host: strings.TrimPrefix(f.Origin, "http://")}, []*http.Cookie{{Name: agent.Marker.Name, MaxAge: -1}})
	if strings.Contains(agent.Cookie(), agent.Marker.Name) {
		t.Fatal("the marker is still there")
	}
	for _, request := range writes(token) {
		f.Refuses(agent.Browser, request)
	}
	if after := state(); after != before {
		t.Fatalf("the agent changed Gitea from %s to %s", before, after)
	}

	person := rig.NewBrowser(t, f.Origin)
	for _, request := range writes(signInToGitea(t, person)) {
		person.Send(request)
	}
	if got := state(); got != "[{First  closed [{bug}] []} {Second  closed [] []} {Third  closed [] []}] [Done] [notes]" {
		t.Errorf("after a person's writes Gitea has %s", got)
	}
}
