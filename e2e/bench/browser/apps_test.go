//go:build bench && linux

package browser_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"halfspan/e2e/apps"
	"halfspan/e2e/rig"
	"halfspan/supervisor"
)

// A job is a workflow on a real application, with a check of what the application then holds.
type job struct {
	name, workflow string
	inputs         arguments
	isDone         func(receipt map[string]string) bool
}

// longText is nearly the most that the site files allow.
func longText(round int) string {
	return strings.Repeat("The export stops after one hundred rows.\n", 450) + fmt.Sprint("Round ", round)
}

func TestGitea(t *testing.T) {
	site, gitea := apps.Serve(t, "gitea.yaml", apps.StartGitea, "count: 20,", "count: 2000,")
	gitea.API(http.MethodPost, "/user/repos", apps.Object{"name": "notes", "auto_init": true, "issue_labels": "Default"}, nil)
	holds := func(path, text string) bool {
		var got struct{ Body string }
		gitea.API(http.MethodGet, "/repos/member/notes/issues/"+path, nil, &got)
		return strings.ReplaceAll(got.Body, "\r", "") == text
	}
	issue := func(name, text string) job {
		inputs := arguments{"title": name, "text": text, "labels": []string{"bug", "question"}, "attachment": arguments{"name": "export.txt", "text": text}}
		return job{name, "open_issue", inputs, func(receipt map[string]string) bool { return holds(receipt["issue"], text) }}
	}
	timeJobs(t, "Gitea", site, gitea.Secrets(), func(round int) []job {
		text, scratch := fmt.Sprint("Round ", round), fmt.Sprint("scratch-", round)
		gitea.API(http.MethodPost, "/user/repos", apps.Object{"name": scratch}, nil)
		return []job{
			issue("open_issue, with two labels and a file", text),
			issue("open_issue, the same with 18 kB of text", longText(round)),
			{"comment", "comment", arguments{"number": 2*round + 1, "text": text}, func(receipt map[string]string) bool {
				return holds("comments/"+receipt["comment"], text)
			}},
			{"delete_repository", "delete_repository", arguments{"repository": scratch}, func(map[string]string) bool {
				var left []struct{ Name string }
				gitea.API(http.MethodGet, "/user/repos", nil, &left)
				return len(left) == 1
			}},
		}
	})
}

func TestDokuWiki(t *testing.T) {
	site, wiki := apps.Serve(t, "dokuwiki.yaml", apps.StartDokuWiki, "text: {multiline: true,", "text: {multiline: true, max_length: 20000,")
	edit := func(name, page, text string) job {
		return job{name, "edit_page", arguments{"page": page, "text": text, "summary": "Edit"}, func(map[string]string) bool { return wiki.Page(page) == text }}
	}
	timeJobs(t, "DokuWiki", site, wiki.Secrets(), func(round int) []job {
		return []job{
			edit("edit_page", "wiki:welcome", fmt.Sprint("Round ", round)),
			edit("edit_page, with 18 kB of text", "playground:playground", longText(round)),
		}
	})
}

// timeJobs does each round's jobs in one session of a new server.
func timeJobs(t *testing.T, application string, site *apps.Site, secrets map[string]string, jobs func(round int) []job) {
	encoded, err := json.Marshal(supervisor.Secrets{site.Origin: secrets})
	rig.Must(t, err)
	secretsFile := filepath.Join(t.TempDir(), "secrets.yaml")
	rig.Must(t, os.WriteFile(secretsFile, encoded, 0o600))
	c := supervising(t, installed(t, "chromium-headless-shell"), "mcp", "--site", site.Origin, "--secrets", secretsFile)
	var times timings
	for round := range *rounds + 1 {
		due := jobs(round)
		c.serve(t, func(a *agent, _ func() uint64) {
			var s *session
			times.add(round, "open_site, which signs in", a.spend(func() { s = a.openSite() }).waited)
			for _, j := range due {
				times.add(round, j.name, a.spend(func() { j.do(s, site) }).waited)
			}
		})
	}
	printTimings(t, "\nTime in tool calls, the application's own included: median (least-p99)", []string{application + ", ms"}, &times)
}

func (j job) do(s *session, site *apps.Site) {
	t := s.agent.t
	task := s.start(j.workflow, j.inputs)
	if task.Approval != nil {
		rig.Must(t, site.Owner().Approve(t.Context(), task.Approval.URL))
		s.call("await_decision", supervisor.Approved, arguments{})
	}
	if done := s.propose(task); !j.isDone(done.Receipt) {
		t.Fatalf("the application shows nothing of %s, with the receipt %v", j.name, done.Receipt)
	}
}
