package requests_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
)

func TestWhatAnAgentMaySendWithoutAPermit(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	a := s.agent()
	for code, requests := range map[protocol.Code][]rig.Request{
		protocol.Forbidden:      {rig.Get("/admin/users"), rig.Get("/ADMIN/users"), rig.Get("/x/../admin/users"), rig.Get("/wiki?do=admin"), rig.Form("/wiki", "do=admin")},
		protocol.PermitRequired: {pay, ping, revert, rig.Form("/wiki", "do=save&text=a")},
		protocol.UnlistedWrite:  {rig.Form("/blog", "a=1"), {Method: http.MethodDelete, Target: "/home"}, {Method: "PROPPATCH", Target: "/home"}},
		"":                      {rig.Get("/wiki?do=view&do=revert"), rig.Get("/wiki?DO=Revert"), rig.Get("/remove?id=7"), rig.Form("/wiki", "do=preview&do=save&text=a"), rig.Form("/wiki?do=save", "do=preview&text=a")},
	} {
		for _, r := range requests {
			s.refuses(from(a, r), code)
			s.passes(r)
		}
	}
	for _, r := range []rig.Request{rig.Get("/home?q=a%20b"), rig.Get("/wiki?id=start"), rig.Form("/wiki", "do=preview&text=a")} {
		equal(t, "cookies at the application", s.passes(from(a, r)).Header.Get("Cookie"), "")
	}
	_, save := s.permitted("save", rig.Form("/wiki", "do=save&text=a"))
	s.passes(save)
	_, get := s.permitted("revert", revert)
	s.passes(get)
}

func TestRulesForEveryone(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	s.passes(saying(pay, "amount=1000"))
	s.refuses(saying(pay, "amount=1000.01"), "")
	s.refuses(saying(order, `{"order":{"amount":1001}}`), "")
	s.refuses(at(saying(pay, "amount=1001"), s.Origin+pay.Target), "")
	s.refuses(purge, protocol.PermitRequired)
}

func TestATerminatedSessionOnlyReadsWhatIsPublicAndSignsIn(t *testing.T) {
	t.Parallel()
	s := open(t, signIn)
	a := s.agent()
	a.Send(rig.Form("/login", "user=first"))
	rig.Must(t, s.Guardian.Terminate(s.sessionOf(a), "A test.", evidence.Person{}))
	for _, cookie := range []string{a.Cookie(), "sid=login-of-first"} {
		for _, r := range []rig.Request{rig.Get("/home"), rig.Form("/wiki", "do=preview&text=a"), handshake("/events")} {
			s.refuses(r.With("Cookie", cookie), protocol.Terminated)
		}
		s.passes(rig.Get("/help").With("Cookie", cookie))
	}
	s.passes(from(a, rig.Form("/login", "user=second")))
	s.refuses(rig.Get("/home").With("Cookie", "sid=login-of-second"), protocol.Terminated)
}

func TestASiteThatDoesNotEnforceListsWhatItWouldRefuse(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK, "enforce: false")
	a := s.agent()
	for _, r := range []rig.Request{from(a, pay), from(a, pay), from(a, rig.Get("/admin/users")), purge, saying(order, strings.Repeat("a", 300_000))} {
		s.passes(r)
	}
	rehearsal, err := s.Guardian.Site(s.host()).Rehearsal()
	rig.Must(t, err)
	var listed []string
	for _, r := range rehearsal.Requests {
		listed = append(listed, fmt.Sprintf("%s %s %d", r.Request, r.Code, r.Count))
	}
	equal(t, "the rehearsal", strings.Join(listed, ", "), "POST /shop/pay permit_required 2, GET /admin/users forbidden 1, GET /purge permit_required 1, POST /order too_large 1")
}

func TestARefusalIsAProblemOrAPage(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	r := from(s.agent(), pay)
	response := s.refuses(r, protocol.PermitRequired)
	equal(t, "the type", response.Header.Get("Content-Type"), "application/problem+json")
	var problem protocol.Problem
	rig.Must(t, json.Unmarshal([]byte(response.Body), &problem))
	if problem.Code != protocol.PermitRequired || problem.Detail == "" || problem.Next == "" {
		t.Errorf("%s lacks its code, cause or next step", response.Body)
	}
	navigation := r.With("Sec-Fetch-Mode", "navigate")
	page := s.refuses(navigation, protocol.PermitRequired)
	equal(t, "the type", page.Header.Get("Content-Type"), "text/html; charset=utf-8")
	equal(t, "the page has the cause and the next step", strings.Contains(page.Body, problem.Detail) && strings.Contains(page.Body, problem.Next), true)
	equal(t, "a field's name became markup", strings.Contains(s.refuses(saying(navigation, "amount=100&<xmp>=1"), "").Body, "<xmp>"), false)
}

func TestABaselineComesOnlyFromWhatTheSessionWasServed(t *testing.T) {
	t.Parallel()
	s := open(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"name":"old","owner":"first"}`)
	})
	kept := jsonTo(http.MethodPut, "/project", `{"name":"new","owner":"first"}`)
	a := s.agent()
	s.passes(rig.Get("/project"))
	s.passes(from(s.agent(), rig.Get("/project")))
	s.passes(from(a, rig.Get("/project?version=1")))
	rig.Must(t, a.Start(task("rename")))
	local := a.Steps()
	_, err := a.Clear(local, kept)
	rig.Refused(t, err, protocol.RequestMismatch)

	seen := s.passes(from(a, rig.Get("/project").With("If-None-Match", `"1"`)))
	equal(t, "the validator at the application", seen.Header.Get("If-None-Match"), "")
	rig.Must(t, a.Start(task("rename")))
	local = a.Steps()
	_, err = a.Clear(local, saying(kept, `{"name":"new","owner":"second"}`))
	rig.Refused(t, err, protocol.RequestMismatch)
	s.passes(from(a, a.Permit(task("rename"), kept)))
}
