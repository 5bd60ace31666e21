package approval_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"

	"halfspan/guardian"
	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/store/storetest"
	"halfspan/workflows"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const siteFile = `
site: Test Bank
origin: https://bank.example
upstream: http://127.0.0.1:9
routes:
  form:
    path: /pay
    controls:
      amount: {label: Amount}
      memo: {label: Memo}
      send: {role: button, name: Send payment}
operations:
  pay:
    request: POST /pay
    effects: [moves_money]
    inputs:
      amount: {type: decimal, scale: 2, min: "0.01", max: "500.00"}
      memo: {type: string, max_length: 140}
    form: {amount: {input: amount}, memo: {input: memo}}
    approval:
      terms:
        Amount: ${inputs.amount} USD
        From: Everyday checking
        To: Landlord
        Fee: 0.00 USD
        Memo: ${inputs.memo}
workflows:
  pay_rent:
    description: Pay the landlord from the checking account.
    start: form
    steps:
      - {id: amount, fill: form.amount, input: amount}
      - {id: memo, fill: form.memo, input: memo}
      - {id: send, click: form.send, sends: pay}
`

// A fixture is a console on loopback, over a real guardian and database.
type fixture struct {
	approval.Options
	t        *testing.T
	database string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, database: storetest.URL(t)}
	server := httptest.NewUnstartedServer(nil)
	f.Origin = fmt.Sprintf("http://localhost:%d", server.Listener.Addr().(*net.TCPAddr).Port)
	keys, err := permit.LoadKeys(filepath.Join(t.TempDir(), "keys"))
	must(t, err)
	f.Store, err = store.Open(t.Context(), f.database)
	must(t, err)
	t.Cleanup(f.Store.Close)
	f.Guardian, err = guardian.New(t.Context(), guardian.Options{Store: f.Store, Keys: keys, Console: f.Origin, ModelKey: func(string) string { return "test-key" }})
	must(t, err)
	file, err := workflows.Parse("site.yaml", []byte(siteFile), workflows.Options{})
	must(t, err)
	must(t, f.Guardian.Publish(t.Context(), file, []string{"pay_rent"}, false))
	server.Config.Handler, err = approval.New(f.Options)
	must(t, err)
	server.Start()
	t.Cleanup(server.Close)
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if problem := protocol.AsProblem(err); problem == nil || !strings.Contains(problem.Detail, cause) {
		t.Fatalf("got %v, want a refusal that says %q", err, cause)
	}
}

// invite works whether or not there is an owner.
func (f *fixture) invite(name string, role store.Role) string {
	f.t.Helper()
	invitation, err := approval.Recover(f.t.Context(), f.Options, approval.Invitee{Name: name, Role: role}, "A test needs a person.")
	must(f.t, err)
	return invitation.URL
}

func (f *fixture) enrolled(role store.Role) *softkey.Owner {
	f.t.Helper()
	person := softkey.New()
	must(f.t, person.Enrol(f.t.Context(), f.invite("", role)))
	return person
}

// ask has a new agent start a task, and returns its approval link.
func (f *fixture) ask(goal, memo string) string {
	f.t.Helper()
	quoted, err := json.Marshal(memo)
	must(f.t, err)
	site := f.Guardian.Site("bank.example")
	opened, _, err := site.Open(netip.MustParseAddr("192.0.2.7"))
	must(f.t, err)
	state, err := site.StartTask(f.t.Context(), opened.Session, protocol.Assignment{
		Workflow: "pay_rent", Goal: goal, Inputs: protocol.Inputs{"amount": []byte(`"123.45"`), "memo": quoted},
	}, http.Header{})
	must(f.t, err)
	return state.Task.Approval.URL
}

func (f *fixture) wantStatus(link string, want protocol.ApprovalStatus) {
	f.t.Helper()
	request, err := f.Guardian.ApprovalRequest(f.t.Context(), link[strings.LastIndex(link, "/")+1:])
	must(f.t, err)
	if request.Status != want {
		f.t.Fatalf("the request is %s, want %s", request.Status, want)
	}
}

// signed returns a person's answer to the request at link, not yet sent.
func (f *fixture) signed(person *softkey.Owner, link string) softkey.Fields {
	f.t.Helper()
	answer, err := person.Answer(f.t.Context(), link+"/approve", softkey.Fields{"termsHash": f.termsHash(person, link)}, person.Passkey.Get)
	must(f.t, err)
	return answer
}

func (f *fixture) termsHash(person *softkey.Owner, link string) string {
	f.t.Helper()
	page, err := person.Read(f.t.Context(), link)
	must(f.t, err)
	return page.TermsHash
}

func (f *fixture) count(from string, args ...any) int {
	f.t.Helper()
	return storetest.Value[int](f.t, f.database, "SELECT count(*) FROM "+from, args...)
}
