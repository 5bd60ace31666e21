package company_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"halfspan/guardian/company"
)

type answering string

func (body answering) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(body)))}, nil
}

func TestOnlyANameOrANumberIsASubject(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]string{
		`"ann"`: "ann", `1042`: "1042", `"false"`: "false", `false`: "", `true`: "", `null`: "", `" "`: "", `"a\nb"`: "", `["ann"]`: "",
	} {
		client := company.Client{Transport: answering(`{"subject": ` + written + `}`), Sign: func([]byte) [][]byte { return nil }}
		answer, err := client.Check(t.Context(), http.MethodPost, "/check", nil, company.Question{})
		if answer.Subject != want || (err == nil) != (want != "") {
			t.Errorf("%s gave %q, %v", written, answer.Subject, err)
		}
	}
}
