package operate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/approval"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review/scripted"
	"halfspan/guardian/trace"
)

func TestMetricsAndLogsTellWhatHappenedAndNoSecret(t *testing.T) {
	address := rig.FreeAddress(t)
	s := install(t, rig.NotesSite).Serve("--metrics-listen", address, "--log-format", "json", "--log-level", "debug")
	person, a, assignment := rig.NewBrowser(t, s.Origin), s.Agent("canary"), save
	for range 5 {
		person.Send(rig.Form("/comments?q=canary", "text=canary").With("Cookie", "other=canary"))
	}
	if body := person.Send(rig.Get("/metrics")).Body; body != "" {
		t.Errorf("the public listener answers /metrics itself: %s", body)
	}
	assignment.Goal = "canary"
	write := a.Permit(assignment, rig.Form("/notes", "text=canary"))
	a.Send(write)
	a.Record()
	invitation := rig.Decoded[approval.Invitation](s, "owners", "invite").URL
	console, token, _ := strings.Cut(invitation, "/invite/")
	refusals := []rig.Response{
		a.Send(rig.Form("/other?q=canary", "text=canary").With(trace.Header, "canary")),
		a.Send(rig.Form("/other", "text=canary").With("Accept", "text/html")),
		person.Send(rig.Get(protocol.Prefix+"canary?q=canary").With("Authorization", "Bearer canary")),
		rig.NewBrowser(t, console).Send(rig.Get("/invite/"+token).With("Sec-Fetch-Dest", "iframe")),
		rig.NewBrowser(t, console).Send(rig.Get("/invite/"+token).With(protocol.PermitHeader, "canary")),
	}
	b := s.Agent("canary-2")
	refusals = append(refusals, b.Send(b.Permit(save, rig.Form("/notes", "text=drop"))))
	b.Record()

	var scraped string
	for _, want := range []string{
		`halfspan_requests_total{class="unknown"} 6`, `halfspan_requests_total{class="supervised"} 4`, `halfspan_requests_total{class="console"} 2`,
		`halfspan_refusals_total{code="unlisted_write"} 2`, `halfspan_decisions_total{verdict="allow"} 2`,
		`halfspan_dispatch_outcomes_total{outcome="succeeded"} 1`, `halfspan_dispatch_outcomes_total{outcome="uncertain"} 1`,
		`halfspan_ready 1`, `halfspan_commit_failures_total 0`,
	} {
		rig.Eventually(t, "the metrics have "+want, func() bool {
			scraped = rig.NewBrowser(t, "http://"+address).Send(rig.Get("/metrics")).Body
			return strings.Contains(scraped, want+"\n")
		})
	}
	if !strings.Contains(scraped, "go_goroutines") || strings.Contains(scraped, "halfspan_commit_changes_count 0") {
		t.Errorf("the runtime or the commits are not measured:\n%s", scraped)
	}

	s.End(syscall.SIGTERM)
	for _, secret := range []string{"canary", token, write.Header.Get(protocol.PermitHeader), a.Token} {
		if strings.Contains(s.Log()+scraped, secret) {
			t.Errorf("%q is in the log or the metrics:\n%s", secret, s.Log())
		}
	}
	messages, byID := map[string]int{}, map[string]string{}
	for text := range strings.Lines(s.Log()) {
		var line struct {
			Msg, Outcome string
			ID           string `json:"request_id"`
		}
		rig.Must(t, json.Unmarshal([]byte(text), &line))
		if line.ID != "" {
			messages[strings.TrimSpace(line.Msg+" "+line.Outcome)]++
			byID[line.ID] = line.Msg
		}
	}
	if want := "map[refused:5 refused uncertain:1 supervised write succeeded:1 the application did not answer:1]"; fmt.Sprint(messages) != want {
		t.Errorf("the lines about requests are %v, want %s", messages, want)
	}
	for i, refusal := range refusals {
		if id := refusal.Header.Get(trace.Header); byID[id] != "refused" {
			t.Errorf("refusal %d has the id %q, which the log lacks:\n%s", i, id, s.Log())
		}
	}
}

func TestModelCallsAreCountedAndInfoLinesCanBeLeftOut(t *testing.T) {
	model := httptest.NewServer(scripted.New(func(prompt string) scripted.Answer {
		if strings.Contains(prompt, "Break the model") {
			return scripted.Answer{Status: http.StatusBadRequest}
		}
		return scripted.Answer{Verdict: "allow", Reason: "As asked."}
	}))
	t.Cleanup(model.Close)
	address, review := rig.FreeAddress(t), "review: {provider: openai, model: x, policy: Be careful., base_url: "+model.URL+"/v1}\n"
	s := install(t, rig.NotesSite+review)
	s.Env = []string{"OPENAI_API_KEY=test-key"}
	s.Serve("--metrics-listen", address, "--log-level", "WARN")
	s.Agent("first").Permit(save, rig.Form("/notes", "text=a"))
	b, breaking := s.Agent("second"), save
	breaking.Goal = "Break the model"
	rig.Must(t, b.Start(breaking))
	_, err := b.Step(0)
	rig.Refused(t, err, protocol.Paused)

	scraped := rig.NewBrowser(t, "http://"+address).Send(rig.Get("/metrics")).Body
	for _, want := range []string{`calls_total{result="allow"} 1`, `calls_total{result="failed"} 1`, `decisions_total{verdict="allow"} 1`} {
		if !strings.Contains(scraped, want+"\n") {
			t.Errorf("the metrics lack %s:\n%s", want, scraped)
		}
	}
	if strings.Contains(s.Log(), "level=INFO") {
		t.Errorf("the log has lines below its level:\n%s", s.Log())
	}
}
