package playwright_test

import (
	"net/http"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

const deskFile = `
site: Desk
origin: http://127.0.0.1:1
upstream: http://127.0.0.1:2
routes:
  ticket:
    path: /tickets/new
    query: {view: full}
    controls:
      unlock: {role: button, name: Unlock}
      urgent: {label: Urgent}
      team: {role: combobox, name: Team}
      file: {label: File}
      panel: {css: iframe}
      agree: {role: button, name: Agree, frame: panel}
      title: {label: Title}
operations:
  file_ticket:
    request: POST /tickets
    effects: [creates]
    inputs:
      title: {type: string, max_length: 40}
      team: {enum: [Sales, Support]}
      file: {type: file, max: 1024}
    multipart:
      unlocked: {const: "true"}
      agreed: {const: "true"}
      urgent: {const: "on"}
      team: {input: team}
      file: {input: file}
      title: {input: title}
    succeeds: {status: 201}
    fails: {status: 422}
workflows:
  ticket:
    start: ticket
    steps:
      - {id: unlock, double_click: ticket.unlock}
      - {id: urgent, check: ticket.urgent}
      - {id: team, select: ticket.team, input: team}
      - {id: file, upload: ticket.file, input: file}
      - {id: agree, click: ticket.agree}
      - {id: title, fill: ticket.title, input: title}
      - {id: send, press: ticket.title, key: Enter, sends: file_ticket}
`

const deskPage = `<!doctype html><head></head>
<form onsubmit="event.preventDefault(); fetch('/tickets', {method: 'POST', body: new FormData(this)}); document.body.append('Saved')">
<input type=hidden name=unlocked><input type=hidden name=agreed><input type=hidden name=team>
<button type=button ondblclick="form.unlocked.value = event.isTrusted">Unlock</button>
<label><input type=checkbox name=urgent>Urgent</label>
<div id=choice role=combobox aria-label=Team aria-controls=teams tabindex=0 onclick="teams.hidden = false">Choose</div>
<div id=teams role=listbox hidden onclick="choice.textContent = document.forms[0].team.value = event.target.textContent; hidden = true">
<div role=option>Sales</div><div role=option>Support</div></div>
<label>File<input type=file name=file></label>
<iframe srcdoc="<button onclick='parent.document.forms[0].agreed.value = event.isTrusted'>Agree</button>"></iframe>
<label>Title<input name=title></label><button>Send</button>
</form>`

func TestEveryActionAndTheRecordsOutcome(t *testing.T) {
	t.Parallel()
	const content = "\x00\xff\r\nbytes"
	for status, outcome := range map[int]string{http.StatusCreated: "done", http.StatusUnprocessableEntity: "failed", http.StatusInternalServerError: "uncertain"} {
		t.Run(outcome, func(t *testing.T) {
			t.Parallel()
			r := rig.Start(t, deskFile, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				if r.Method == http.MethodPost {
					w.WriteHeader(status)
				}
				w.Write([]byte(deskPage))
			}))
			got := play(t, r, options{"job": options{"workflow": "ticket", "goal": "Report it.", "inputs": options{
				"title": "Printer", "team": "Support", "file": options{"name": "log.bin", "mimeType": "application/octet-stream", "buffer": []byte(content)},
			}}})
			if got.Status != outcome || r.App.Count("POST", "/tickets") != 1 {
				t.Fatalf("got %+v", got)
			}
			for _, request := range r.App.Received() {
				if request.Method == http.MethodPost && (!strings.Contains(request.Body, content) || request.Header.Get("Sec-Fetch-Site") != "same-origin") {
					t.Errorf("the application received %+v", request)
				}
			}
		})
	}
}

// The status failed is kept for a write that the application rejected or never got.
func TestAClosedPageIsARefusal(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	play(t, r, options{"beforeSteps": "null", "closePage": true}).want(t, "refused", protocol.BrowserFailed)
}
