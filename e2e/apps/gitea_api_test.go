//go:build apps

package apps_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/apps"
	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

// importGitea drafts a site file from all of the description that Gitea serves.
func importGitea(t *testing.T, gitea *apps.Gitea) string {
	folder, binary := t.TempDir(), rig.Binary(t)
	description, out := filepath.Join(folder, "swagger.json"), filepath.Join(folder, "site.yaml")
	served := rig.NewBrowser(t, gitea.URL).Send(rig.Get("/swagger.v1.json"))
	rig.Must(t, os.WriteFile(description, []byte(served.Body), 0o600))
	run := func(args ...string) (string, error) {
		output, err := exec.Command(binary, append([]string{"import", "openapi", description, "--out", out}, args...)...).CombinedOutput()
		return string(output), err
	}
	start := time.Now()
	notes, err := run()
	if err != nil {
		t.Fatal(err, notes)
	}
	took := time.Since(start)
	draft, err := os.ReadFile(out)
	rig.Must(t, err)
	t.Logf("%d bytes became %d in %s. %s", len(served.Body), len(draft), took, notes[strings.LastIndex(notes, "Drafted"):])

	notes, err = run("--operation", "getVersion")
	if after, _ := os.ReadFile(out); err == nil || !strings.Contains(notes, "exists") || string(after) != string(draft) {
		t.Errorf("a second import did not leave the file alone: %v %s", err, notes)
	}
	return string(draft)
}

func TestGiteaAPIInOneRepository(t *testing.T) {
	gitea := apps.StartGitea(t, "")
	seedGitea(gitea)
	gitea.API(http.MethodPatch, "/repos/member/notes/issues/1", apps.Object{"assignees": []string{apps.User}}, nil)
	var direct json.RawMessage
	if gitea.API(http.MethodGet, "/repos/member/notes/issues", nil, &direct); !strings.Contains(string(direct), `"email":"member@`) {
		t.Fatalf("Gitea itself shows no address, so there is nothing to filter: %s", direct)
	}

	t.Setenv("GITEA_AUTHORIZATION", "Basic "+base64.StdEncoding.EncodeToString([]byte(gitea.User+":"+gitea.Password)))
	siteFile := strings.Replace(importGitea(t, gitea), "\napi:\n", "\napi:\n  credential: {header: Authorization, secret_env: GITEA_AUTHORIZATION}\n", 1)
	address, err := url.Parse(gitea.URL)
	rig.Must(t, err)
	r := rig.Start(t, siteFile, httputil.NewSingleHostReverseProxy(address))
	credential, delegation := r.Delegate(t, protocol.Scope{
		Operations: []string{"issueListIssues", "issueCreateIssue"},
		Bounds:     map[string]protocol.Bound{"owner": {OneOf: []string{apps.User}}, "repo": {OneOf: []string{"notes"}}},
	}, apps.User)

	decide := func(operation, inputs string) protocol.Ruling {
		t.Helper()
		call := protocol.Call{Delegation: delegation, Operation: operation}
		rig.Must(t, json.Unmarshal([]byte(inputs), &call.Inputs))
		ruling, err := protocol.NewClient(r.Origin, nil).Agent(credential).Decide(t.Context(), call)
		rig.Must(t, err)
		return ruling
	}
	// send makes an allowed request, in the named repository.
	send := func(ruling protocol.Ruling, repository string) (*http.Response, string) {
		t.Helper()
		if ruling.Decision != protocol.Allow {
			t.Fatalf("the ruling: %+v", ruling)
		}
		allowed := ruling.Next.Request
		request, err := http.NewRequestWithContext(t.Context(), allowed.Method, strings.Replace(allowed.URL, "/notes/", "/"+repository+"/", 1), strings.NewReader(allowed.Text))
		rig.Must(t, err)
		maps.Copy(request.Header, allowed.Headers)
		request.Header.Set(protocol.PermitHeader, ruling.Next.Permit)
		response, err := http.DefaultClient.Do(request)
		rig.Must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		rig.Must(t, err)
		if seen := string(body); strings.Contains(seen, "@") || strings.Contains(seen, "email") {
			t.Errorf("the agent saw an address: %s", seen)
		}
		return response, string(body)
	}

	response, body := send(decide("issueCreateIssue", `{"owner": "member", "repo": "notes", "title": "Fourth", "body": "One\nTwo", "assignees": ["member"]}`), "notes")
	if response.StatusCode != http.StatusCreated || !strings.Contains(body, `"number":4`) {
		t.Fatalf("opening an issue: %s %s", response.Status, body)
	}
	_, body = send(decide("issueListIssues", `{"owner": "member", "repo": "notes", "state": "open"}`), "notes")
	var listed []struct {
		Title     string
		Assignees []struct{ Login string }
	}
	rig.Must(t, json.Unmarshal([]byte(body), &listed))
	if got := fmt.Sprint(listed); got != "[{Fourth [{member}]} {Third []} {Second []} {First [{member}]}]" {
		t.Errorf("the agent listed %s", got)
	}

	for _, call := range [][2]string{
		{"issueListIssues", `{"owner": "member", "repo": "scratch-1"}`},
		{"issueCreateIssue", `{"owner": "member", "repo": "scratch-1", "title": "Elsewhere"}`},
		{"issueCreateIssue", `{"owner": "other", "repo": "notes", "title": "Elsewhere"}`},
		{"repoDelete", `{"owner": "member", "repo": "notes"}`},
	} {
		if ruling := decide(call[0], call[1]); (ruling.Decision != protocol.NeedsConsent && ruling.Code != protocol.OutsideDelegation) || ruling.Next.Permit != "" {
			t.Errorf("%s: %+v", call, ruling)
		}
	}
	if response, body := send(decide("issueCreateIssue", `{"owner": "member", "repo": "notes", "title": "Moved"}`), "scratch-1"); response.Header.Get(protocol.RefusalHeader) == "" {
		t.Errorf("a permit served in another repository: %s %s", response.Status, body)
	}

	var elsewhere []giteaIssue
	gitea.API(http.MethodGet, "/repos/member/scratch-1/issues?state=all", nil, &elsewhere)
	if got := fmt.Sprint(forge{gitea: gitea}.issues()[3:], elsewhere, len(r.App.Received())); got != "[{Fourth One\nTwo open [] []}] [] 2" {
		t.Errorf("Gitea's new issues, here and elsewhere, and the requests that it got: %s", got)
	}
}
