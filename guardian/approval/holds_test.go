package approval_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/chromedp/chromedp"

	"halfspan/guardian"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review/scripted"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/page"
)

const modelsReason = "The goal is to check a balance, but this <b>pays</b> the landlord."

// pause has a model pause an agent's first step, and returns the link.
func (f *fixture) pause() string {
	f.t.Helper()
	model := httptest.NewServer(scripted.New(func(string) scripted.Answer { return scripted.Answer{Verdict: "pause", Reason: modelsReason} }))
	f.t.Cleanup(model.Close)
	file, err := workflows.Parse("site.yaml", fmt.Appendf(nil, `%s
  send_as_filled:
    start: form
    steps: [{id: send, click: form.send}]
review: {provider: openai, model: x, base_url: "%s/v1", policy: Be careful.}
`, siteFile, model.URL), workflows.Options{})
	must(f.t, err)
	must(f.t, f.Guardian.Publish(f.t.Context(), file, []string{"send_as_filled"}, false))
	site := f.Guardian.Site("bank.example")
	opened, _, err := site.Open(netip.MustParseAddr("192.0.2.7"))
	must(f.t, err)
	state, err := site.StartTask(f.t.Context(), opened.Session, protocol.Assignment{Workflow: "send_as_filled", Goal: "Check my balance."}, http.Header{})
	must(f.t, err)
	route, _ := file.Route("form")
	control, _ := route.Control("send")
	_, err = site.Propose(f.t.Context(), opened.Session, protocol.Proposal{
		ID: "first", Task: state.Task.ID, Step: "send", Explanation: "The page says to <i>pay</i> first.",
		Observation: page.Observation{Sequence: 1, Route: "form", Controls: []page.ControlState{{Name: "send", Locator: control.Locator, Count: 1}}},
	})
	refused(f.t, err, "paused")
	return protocol.AsProblem(err).Approval.URL
}

func (f *fixture) holds(want int) []guardian.Hold {
	f.t.Helper()
	holds, err := f.Guardian.Holds(f.t.Context())
	if err != nil || len(holds) != want {
		f.t.Fatalf("the holds are %v, %v; want %d", holds, err, want)
	}
	return holds
}

func TestAPersonDeniesAPauseAndClearsItsHold(t *testing.T) {
	f := newFixture(t)
	b, link := newTab(t), f.pause()
	b.do(chromedp.Navigate(f.invite("", store.Owner)))
	b.press("Create passkey", "Holds")
	b.inspect("holds")
	b.do(chromedp.Navigate(link))
	for _, words := range []string{modelsReason, "Click “Send payment”", "<i>pay</i>", "Denying keeps this user's agents held"} {
		b.wantText(words)
	}
	b.inspect("pause")
	b.press("Deny", "still held")
	b.do(chromedp.Navigate(f.Origin + "/holds/" + f.holds(1)[0].ID))
	b.wantText(modelsReason)
	b.inspect("hold")
	b.press("Clear hold", "Hold cleared.")
	f.holds(0)
}

func TestClearingAHoldTakesItsOwnSignature(t *testing.T) {
	f := newFixture(t)
	f.pause()
	owner, id := f.enrolled(store.Owner), f.holds(1)[0].ID
	link := f.Origin + "/holds/" + id
	if seen, err := softkey.New().Read(t.Context(), link); err != nil || seen.Reason != "" {
		t.Errorf("a stranger read %q, %v", seen.Reason, err)
	}
	refused(t, softkey.New().ClearHold(t.Context(), link, id), "signed out")
	refused(t, owner.Post(t.Context(), link+"/clear", nil, nil), "")
	for _, other := range []string{"/sign-in", "/holds/another/clear"} {
		signed, err := owner.Answer(t.Context(), f.Origin+other, nil, owner.Passkey.Get)
		must(t, err)
		refused(t, owner.Post(t.Context(), link+"/clear", signed, nil), "different question")
	}
	f.holds(1)
	must(t, owner.ClearHold(t.Context(), link, id))
	f.holds(0)
}
