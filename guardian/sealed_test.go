package guardian_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
)

const cardSite = `
site: Cards
origin: http://127.0.0.1:1
upstream: http://127.0.0.1:2
routes:
  card: {path: /card, controls: {save: {role: button, name: Save}}}
operations:
  save:
    request: POST /card
    inputs: {number: {type: string, sensitive: true}}
    form: {number: {input: number}}
    company_check: POST /check
    succeeds: {status: 200}
workflows:
  save:
    steps: [{click: card.save, sends: save}]
`

func TestASensitiveInputOutlastsNoSessionAndReachesNoRecord(t *testing.T) {
	t.Parallel()
	const stolen = "4000-stolen"
	r := rig.Start(t, cardSite, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), stolen) {
			http.Error(w, `{"refusal": "Card `+stolen+` is blocked."}`, http.StatusForbidden)
		} else {
			fmt.Fprint(w, `{"subject": "customer"}`)
		}
	}))
	card := func(number string) protocol.Assignment {
		return rig.Assignment("save", map[string]any{"number": number})
	}
	kept := func(want int) {
		t.Helper()
		if got := storetest.Value[int](t, r.DatabaseURL, `SELECT count(*) FROM shared WHERE key LIKE 'sealed %'`); got != want {
			t.Fatalf("the inputs of %d tasks are kept, want %d", got, want)
		}
	}
	finishing, abandoning := rig.NewAgent(t, r.Origin), rig.NewAgent(t, r.Origin)
	rig.Refused(t, finishing.Start(card(stolen)), protocol.CompanyRefused)
	if evidence := r.Evidence(); strings.Contains(evidence, stolen) || !strings.Contains(evidence, "is blocked") {
		t.Errorf("the refusal should be on record without the number:\n%s", evidence)
	}
	finishing.Send(finishing.Permit(card("4111"), rig.Form("/card", "number=4111")))
	if status := finishing.Record().Status; status != protocol.TaskDone {
		t.Fatalf("the task is %s", status)
	}
	rig.Must(t, abandoning.Start(card("4222")))
	kept(2)
	rig.Must(t, finishing.Close(t.Context()))
	kept(1)
	storetest.Advance(t, r.DatabaseURL, 17*time.Hour)
	rig.Must(t, r.Store.PruneShared(t.Context()))
	kept(0)
	_, err := abandoning.Step(0)
	rig.Refused(t, err, protocol.SessionEnded)
}
