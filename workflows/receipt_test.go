package workflows_test

import (
	"strings"
	"testing"

	"halfspan/workflows"
	"halfspan/workflows/match"
)

const draftsFile = `
site: Drafts
origin: https://apps.example
upstream: http://127.0.0.1:9000
unguarded:
  preview: {request: POST /preview, form: {draft: {opaque: 8}}}
operations:
  draft: {request: POST /drafts, succeeds: {location: "/drafts/{id}"}}
  upload: {request: POST /files, succeeds: {json: {id: "{id}"}}}
  publish:
    request: POST /drafts/{id}/publish
    params: {id: {receipt: draft.id}}
    form: {file: {receipt: upload.id, optional: true}, now: "1"}
`

func TestReceiptFields(t *testing.T) {
	t.Parallel()
	site := parse(t, draftsFile)
	drafted := match.Values{}.WithReceipt("draft", map[string]string{"id": "7"})
	uploaded := drafted.WithReceipt("upload", map[string]string{"id": "f1"})
	for _, c := range []struct {
		values      match.Values
		draft, body string
		passes      bool
	}{
		{drafted, "7", "now=1", true},
		{drafted, "7", "now=1&file=", true},
		{uploaded, "7", "now=1&file=f1", true},
		{nil, "7", "now=1", false},
		{drafted, "8", "now=1", false},
		{drafted, "7", "now=1&file=f1", false},
		{uploaded, "7", "now=1&file=7", false},
		{uploaded, "7", "now=1&file=", false},
		{uploaded, "7", "now=1", false},
	} {
		found, refusal := site.Identify(request("POST /drafts/"+c.draft+"/publish", "", c.body))
		if refusal != nil {
			t.Fatal(c, refusal)
		}
		if refusal = found.Check(c.values, "", nil); (refusal == nil) != c.passes {
			t.Errorf("%v: got %v", c, refusal)
		}
	}
}

func TestReceiptMustHaveASource(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"draft.id", "draft.number", "write OPERATION.NAME"},
		{"draft.id", "draft", "write OPERATION.NAME"},
		{"draft.id", "publish.id", "write OPERATION.NAME"},
		{"{opaque: 8}", "{receipt: draft.id}", "only to an operation's own request"},
	} {
		_, err := workflows.Parse("site.yaml", []byte(replace(t, draftsFile, c[0], c[1])), workflows.Options{})
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}
