//go:build apps

package apps_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"halfspan/e2e/apps"
	"halfspan/e2e/rig"
)

// A forge is Gitea behind Halfspan. It starts with member/notes, which has three issues, and two scratch repositories.
type forge struct {
	*apps.Site
	gitea *apps.Gitea
}

type giteaIssue struct {
	Title, Body, State string
	Labels             []struct{ Name string }
	Assets             []struct{ Name, UUID string }
}

func startForge(t *testing.T, oldNew ...string) forge {
	site, gitea := apps.Serve(t, "gitea.yaml", apps.StartGitea, oldNew...)
	seedGitea(gitea)
	return forge{site, gitea}
}

func seedGitea(gitea *apps.Gitea) {
	gitea.API(http.MethodPost, "/user/repos", apps.Object{"name": "notes", "auto_init": true, "issue_labels": "Default"}, nil)
	for _, name := range []string{"scratch-1", "scratch-2"} {
		gitea.API(http.MethodPost, "/user/repos", apps.Object{"name": name}, nil)
	}
	for _, title := range []string{"First", "Second", "Third"} {
		gitea.API(http.MethodPost, "/repos/member/notes/issues", apps.Object{"title": title}, nil)
	}
}

// issues are in the order of their numbers.
func (f forge) issues() (issues []giteaIssue) {
	f.gitea.API(http.MethodGet, "/repos/member/notes/issues?state=all&limit=50", nil, &issues)
	slices.Reverse(issues)
	return issues
}

func (f forge) comments(number int) (texts []string) {
	var comments []struct{ Body string }
	f.gitea.API(http.MethodGet, fmt.Sprintf("/repos/member/notes/issues/%d/comments", number), nil, &comments)
	for _, comment := range comments {
		texts = append(texts, comment.Body)
	}
	return texts
}

func (f forge) repositories() (names []string) {
	var repositories []struct{ Name string }
	f.gitea.API(http.MethodGet, "/user/repos", nil, &repositories)
	for _, repository := range repositories {
		names = append(names, repository.Name)
	}
	return slices.Sorted(slices.Values(names))
}

func TestGiteaOpensAnIssue(t *testing.T) {
	t.Parallel()
	f := startForge(t)
	agent := f.Open()
	const log = "row 99\nrow 100\r\n\x00stopped"
	done := agent.Do("done", "open_issue", apps.Object{
		"title": `Export stops at "100" <rows> & more`, "text": "Steps:\n\n- export\n- wait, à bientôt", "labels": []string{"question", "bug"},
		"attachment": apps.Object{"name": "export.txt", "type": "text/plain", "base64": base64.StdEncoding.EncodeToString([]byte(log))},
	})
	if done.Receipt["issue"] != "4" || done.Observation.Route != "issue" || len(done.Untrusted.Notices) > 0 {
		t.Errorf("the result: %+v", done)
	}
	agent.Do("done", "open_issue", apps.Object{"title": "Plain", "text": ""})

	want := fmt.Sprintf("[{Export stops at \"100\" <rows> & more Steps:\r\n\r\n- export\r\n- wait, à bientôt open [{bug} {question}] [{export.txt %s}]} {Plain  open [] []}]", done.Receipt["attachment"])
	if got := fmt.Sprint(f.issues()[3:]); got != want {
		t.Fatalf("Gitea has %q, want %q", got, want)
	}
	if got := f.gitea.Attachment(done.Receipt["attachment"]); got != log {
		t.Errorf("the attachment is %q", got)
	}
}

func TestGiteaCommentsInARow(t *testing.T) {
	t.Parallel()
	f := startForge(t)
	agent := f.Open()
	if done := agent.Do("done", "comment", apps.Object{"number": 2, "text": "This still happens."}); done.Receipt["comment"] == "" {
		t.Errorf("the receipt: %v", done.Receipt)
	}
	if got := fmt.Sprint(f.comments(1), f.comments(2), f.comments(3), f.issues()[1].State); got != "[] [This still happens.] []open" {
		t.Errorf("Gitea has %s", got)
	}
}

func TestGiteaCommentCannotClose(t *testing.T) {
	t.Parallel()
	f := startForge(t, "{role: button, name: Comment,", "{role: button, name: Close with Comment,")
	f.Open().Do("refused request_mismatch", "comment", apps.Object{"number": 2, "text": "Closing."})
	if state, comments := f.issues()[1].State, f.comments(2); state != "open" || len(comments) > 0 {
		t.Errorf("the issue is %s, with the comments %q", state, comments)
	}
}

func TestGiteaDeletesWithAPasskey(t *testing.T) {
	t.Parallel()
	f := startForge(t)
	agent := f.Open()
	agent.Start("refused invalid_input", "delete_repository", apps.Object{"repository": "notes"})
	started := agent.Start("ok", "delete_repository", apps.Object{"repository": "scratch-2"})
	agent.Propose("refused approval_required", started.Steps)
	terms, err := f.Owner().Terms(t.Context(), started.Approval.URL)
	rig.Must(t, err)
	if got := fmt.Sprint(terms, f.repositories()); got != "[{Delete for ever member/scratch-2}] [notes scratch-1 scratch-2]" {
		t.Fatalf("before the approval: %s", got)
	}
	agent.Approve(started)
	agent.Propose("done", started.Steps)
	if got := f.repositories(); !slices.Equal(got, []string{"notes", "scratch-1"}) {
		t.Errorf("Gitea has %q", got)
	}
}
