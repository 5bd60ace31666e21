package consent_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/consent"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
)

func TestMain(m *testing.M) { rig.Main(m) }

const siteFile = `
site: Shop
origin: http://localhost:1
upstream: http://localhost:2
login: {cookies: [user]}
edge: {preset: cloudflare, networks: [127.0.0.1/32]}
api: {identity_check: POST /who, sign_in: /login}
operations:
  pay:
    api: true
    description: Pay a bill.
    request: POST /pay
    effects: [moves_money]
    inputs:
      amount: {type: decimal, scale: 2, min: "0.01", max: "500"}
      payee: {type: string, max_length: 80}
      memo: {type: string, max_length: 80}
    json: {amount: {input: amount}, payee: {input: payee}, memo: {input: memo}}
    succeeds: {status: 201}
`

const agentName = "<script>alert(1)</script> Bills"

// application takes the cookie's value for the user's name.
func application(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/login" {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: r.URL.Query().Get("as"), Path: "/"})
	} else if r.URL.Path == "/" {
		fmt.Fprint(w, "<!doctype html><title>Shop</title>")
	} else if user, err := r.Cookie("user"); err == nil {
		fmt.Fprintf(w, `{"subject": %q}`, user.Value)
	} else {
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// A scene is an agent that has asked for consent.
type scene struct {
	*rig.Rig
	t                               *testing.T
	credential, link, target, token string
}

func start(t *testing.T) scene {
	t.Helper()
	t.Parallel()
	r := rig.Start(t, siteFile, http.HandlerFunc(application))
	_, credential, err := r.Guardian.RegisterAgent(r.Origin, agentName, evidence.Person{})
	rig.Must(t, err)
	ruling, err := protocol.NewClient(r.Origin, nil).Agent(credential).AskConsent(t.Context(), protocol.Scope{
		Operations: []string{"pay"},
		Bounds:     map[string]protocol.Bound{"amount": {Max: "50.00"}, "payee": {OneOf: []string{"Water", "Gas\u202e"}}},
		Budget:     &protocol.Allowance{Sum: "amount", Max: "200.00"},
	})
	rig.Must(t, err)
	_, token, _ := strings.Cut(ruling.Next.URL, "request=")
	return scene{r, t, credential, ruling.Next.URL, strings.TrimPrefix(ruling.Next.URL, r.Origin), token}
}

func (s scene) signIn(user string) rig.Browser {
	b := rig.NewBrowser(s.t, s.Origin)
	b.Send(rig.Get("/login?as=" + user))
	return b
}

var hiddenField = regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)

// form is what the first button on a page sends.
func (s scene) form(b rig.Browser, target string) rig.Request {
	fields := url.Values{}
	for _, found := range hiddenField.FindAllStringSubmatch(b.Send(rig.Get(target)).Body, 2) {
		fields.Set(found[1], found[2])
	}
	return rig.Form(protocol.ConsentPath, fields.Encode())
}

func (s scene) wantInForce(subjects string) {
	s.t.Helper()
	all, err := s.Guardian.Delegations(s.t.Context(), "", "")
	rig.Must(s.t, err)
	var got []string
	for _, d := range all {
		if !d.Revoked {
			got = append(got, d.Subject)
		}
	}
	if strings.Join(got, ",") != subjects {
		s.t.Fatalf("delegations are in force for %q, want %q", got, subjects)
	}
}

func (s scene) wantRefused(what string, got rig.Response, code protocol.Code) {
	s.t.Helper()
	if got.Refusal != code || strings.Contains(got.Body, "csrf") {
		s.t.Errorf("%s: got status %d and %q, want %s and no form", what, got.Status, got.Refusal, code)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestAPersonConsentsOnceAndRevokes(t *testing.T) {
	s := start(t)
	first, second := s.signIn("first"), s.signIn("second")
	text, err := consent.Give(t.Context(), &http.Client{Jar: first.Jar}, s.link)
	rig.Must(t, err)
	wantText(t, text, agentName, "Signed in as first", "pay\nPay a bill.", "moves money", "amount At most 50.00 in each call", "The site allows 0.01 to 500",
		"payee Only Water or GasU+202E", "memo The agent's choice", "In total amount at most 200.00 over all calls", " UTC")
	s.wantInForce("first")
	_, err = consent.Give(t.Context(), &http.Client{Jar: second.Jar}, s.link)
	rig.Refused(t, err, protocol.ApprovalLapsed)

	wantText(t, second.Send(rig.Get(protocol.ConsentPath)).Body, "No agent can act for you")
	revoke := s.form(first, protocol.ConsentPath)
	s.wantRefused("another's delegation", second.Send(revoke), protocol.CrossSite)
	s.wantInForce("first")
	wantText(t, first.Send(revoke).Body, "Revoked.", "No agent can act for you")
	s.wantInForce("")
}

func (s scene) agent() *protocol.Agent { return protocol.NewClient(s.Origin, nil).Agent(s.credential) }

func (s scene) rule(delegation string) protocol.Ruling {
	s.t.Helper()
	ruling, err := s.agent().Decide(s.t.Context(), protocol.Call{Operation: "pay", Delegation: delegation})
	rig.Must(s.t, err)
	return ruling
}

func TestDecliningSpendsTheLinkAndTellsTheAgent(t *testing.T) {
	s := start(t)
	first, asked := s.signIn("first"), s.rule("").Next
	allow := s.form(first, strings.TrimPrefix(asked.URL, s.Origin))
	decline := allow
	decline.Body += "&decline=yes"
	wantText(t, first.Send(decline).Body, "given nothing")
	s.wantRefused("allowing it after all", first.Send(allow), protocol.ApprovalLapsed)
	s.wantInForce("")
	if got := s.rule(asked.Delegation); got.Decision != protocol.Deny || got.Code != protocol.ApprovalRefused {
		t.Errorf("the agent is told %+v", got)
	}
	if got := s.rule(""); got.Decision != protocol.NeedsConsent {
		t.Errorf("asking anew gave %+v", got)
	}
	wantText(t, s.Evidence(), `"status":"declined"`)
}

func TestALinkThatSetsNoBoundsSaysSoAndLastsADay(t *testing.T) {
	s := start(t)
	asked := s.rule("").Next
	text, err := consent.Give(t.Context(), &http.Client{Jar: s.signIn("first").Jar}, asked.URL)
	rig.Must(t, err)
	wantText(t, text, "amount The agent's choice The site allows 0.01 to 500", "again and again, without asking anyone")
	before := s.rule(asked.Delegation).Decision
	storetest.Advance(t, s.DatabaseURL, 24*time.Hour)
	if after := s.rule(asked.Delegation).Decision; before != protocol.NeedsInput || after != protocol.NeedsConsent {
		t.Errorf("the decision is %s, and a day later %s", before, after)
	}
}

func TestAScopeThatWouldBreakTheListsIsRefused(t *testing.T) {
	s := start(t)
	_, err := s.agent().AskConsent(t.Context(), protocol.Scope{Operations: []string{"pay"}, Bounds: map[string]protocol.Bound{"payee": {OneOf: []string{"Gas\x00"}}}})
	rig.Refused(t, err, protocol.BadRequest)
}

func TestTheSignedOutAreAskedToSignIn(t *testing.T) {
	s := start(t)
	nobody := rig.NewBrowser(t, s.Origin)
	wantText(t, nobody.Send(rig.Get(s.target)).Body, `href="/login"`, `href="`+s.target+`"`)
	s.wantRefused("a form", nobody.Send(s.form(s.signIn("first"), s.target)), protocol.SubjectUnknown)
	_, err := consent.Give(t.Context(), &http.Client{}, s.link)
	rig.Refused(t, err, protocol.SubjectUnknown)
	s.wantInForce("")
}

func TestNothingSupervisedCanConsent(t *testing.T) {
	s := start(t)
	first, agent := s.signIn("first"), rig.NewAgent(t, s.Origin)
	requests := []rig.Request{rig.Get(s.target), rig.Get(protocol.ConsentPath), s.form(first, s.target)}
	for what, header := range map[string][2]string{
		"marker":     {"Cookie", agent.Cookie()},
		"token":      {"Authorization", "Bearer " + agent.Token},
		"edge":       {"Cf-Bot-Score", "1"},
		"permit":     {protocol.PermitHeader, "any"},
		"credential": {"Authorization", "Bearer " + s.credential},
	} {
		for _, request := range requests {
			s.wantRefused(what, first.Send(request.With(header[0], header[1])), protocol.Forbidden)
		}
	}
	first.Send(rig.Get("/").With("Authorization", "Bearer "+agent.Token)) // The agent uses her login once.
	for _, request := range requests {
		s.wantRefused("bound login", first.Send(request), protocol.Forbidden)
	}
	s.wantInForce("")
}

func TestOnlyThePagesOwnFormCounts(t *testing.T) {
	s := start(t)
	first := s.signIn("first")
	form := s.form(first, s.target)
	for what, request := range map[string]rig.Request{
		"another origin": form.With("Origin", "http://other.localhost"),
		"a sibling site": form.With("Sec-Fetch-Site", "same-site"),
		"a script's GET": rig.Get(s.target).With("Sec-Fetch-Dest", "empty"),
		"a script's":     form.With("Sec-Fetch-Dest", "empty"),
		"a frame":        rig.Get(s.target).With("Sec-Fetch-Dest", "iframe"),
		"no csrf":        rig.Form(s.target, "request="+s.token),
		"no fields":      rig.Form(s.target, ""),
	} {
		s.wantRefused(what, first.Send(request), protocol.CrossSite)
	}
	s.wantRefused("another subject", s.signIn("second").Send(form), protocol.CrossSite)
	s.wantRefused("a cut link", first.Send(rig.Get(s.target[:len(s.target)-1])), protocol.NotFound)
	s.wantRefused("two requests", first.Send(rig.Get(s.target+"&request=x")), protocol.BadRequest)
	s.wantRefused("a large form", first.Send(rig.Form(s.target, strings.Repeat("a", 20_000))), protocol.TooLarge)
	s.wantInForce("")

	page := first.Send(rig.Get(s.target).With("Sec-Fetch-Dest", "document").With("Sec-Fetch-Site", "cross-site"))
	wantText(t, page.Body, "Allow", "&lt;script&gt;")
	wantText(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "form-action 'self'")
	first.Send(form.With("Origin", s.Origin).With("Sec-Fetch-Site", "same-origin"))
	s.wantInForce("first")
}
