package classify_test

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

const club = `
site: Club
origin: http://127.0.0.1:1
upstream: http://127.0.0.1:2
login: {cookies: [sid, "remember_*"], header: Authorization, user: sign_in.user, sign_in: sign_in}
public: [/login]
routes:
  home: {path: /, controls: {note: {label: Note}, join: {role: button, name: Join}}}
unguarded:
  sign_in: {request: POST /login, form: {user: {opaque: 20}}, succeeds: {status: 204}}
operations:
  join: {request: POST /join}
  pay: {request: POST /pay, budget: {count: 1, per: 1h, by: subject}}
workflows:
  join: {steps: [{click: home.note}, {click: home.join, sends: join}]}
  pay: {steps: [{click: home.join, sends: pay}]}
`

func startClub(t *testing.T) *rig.Rig {
	t.Helper()
	return rig.Start(t, club, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name := r.URL.Query().Get("set"); name != "" {
			http.SetCookie(w, &http.Cookie{Name: name, Value: rand.Text(), Path: "/"})
		}
		if r.URL.Query().Has("delete") {
			http.SetCookie(w, &http.Cookie{Name: "sid", Path: "/", MaxAge: -1})
		}
		if r.Method == http.MethodPost && r.URL.Path == "/login" && r.FormValue("user") != "wrong" {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: rand.Text(), Path: "/"})
			w.WriteHeader(http.StatusNoContent)
		}
	}))
}

// writeWith tries an unlisted write with one header and no marker, and checks the refusal against what arrived.
func writeWith(t *testing.T, site *rig.Rig, name, value string) protocol.Code {
	t.Helper()
	before := len(site.App.Received())
	code := rig.NewBrowser(t, site.Origin).Send(rig.Form("/other", "").With(name, value)).Refusal
	if arrived := len(site.App.Received()) > before; arrived != (code == "") {
		t.Errorf("%s: %s gave %q, and arrived is %v", name, value, code, arrived)
	}
	return code
}

func loginOf(agent *rig.Agent) string {
	_, login, _ := strings.Cut(agent.Cookie(), "; ")
	return login
}

func TestABoundLoginStaysSupervised(t *testing.T) {
	t.Parallel()
	site := startClub(t)
	for name, end := range map[string]func(*rig.Agent){
		"live":       func(*rig.Agent) {},
		"closed":     func(a *rig.Agent) { rig.Must(t, a.Close(t.Context())) },
		"expired":    func(*rig.Agent) { storetest.Advance(t, site.DatabaseURL, limits.SessionLife) },
		"terminated": func(a *rig.Agent) { rig.Must(t, site.Guardian.Terminate(a.Opened.Session, "", evidence.Person{})) },
	} {
		agent := rig.NewAgent(t, site.Origin)
		agent.Send(rig.Get("/?set=remember_9f"))
		end(agent)
		rotated := rig.NewBrowser(t, site.Origin).Send(rig.Get("/login?set=remember_9f").With("Cookie", loginOf(agent)))
		next, _, _ := strings.Cut(rotated.Header.Get("Set-Cookie"), ";")
		if next == "" || writeWith(t, site, "Cookie", loginOf(agent)) == "" || writeWith(t, site, "Cookie", next) == "" {
			t.Errorf("the login of a %s session, or its successor %q, is not supervised", name, next)
		}
	}
}

func TestWhatBindsAndWhatDoesNot(t *testing.T) {
	t.Parallel()
	site := startClub(t)
	agent := rig.NewAgent(t, site.Origin)
	agent.Send(rig.Get("/").With("Authorization", "Bearer undefined").With("Cookie", agent.Cookie()+"; sid=; theme=dark"))
	agent.Send(rig.Get("/").With("Authorization", "Bearer s3cret-token"))
	for _, tc := range []struct {
		name, value string
		want        protocol.Code
	}{
		{"Authorization", "Bearer s3cret-token", protocol.UnlistedWrite},
		{"Authorization", "token  s3cret-token", protocol.UnlistedWrite},
		{"Cookie", `a=b, SID="s3cret%2Dtoken"`, protocol.UnlistedWrite},
		{"Cookie", protocol.MarkerCookie + "=broken", protocol.InvalidMarker},
		{protocol.PermitHeader, "broken", protocol.PermitInvalid},
		{"Authorization", "Bearer undefined", ""},
		{"Cookie", "sid=; theme=dark", ""},
		{"Cookie", "sid=someone-else", ""},
		{"User-Agent", "Claude-User/1.0", ""},
	} {
		if got := writeWith(t, site, tc.name, tc.value); got != tc.want {
			t.Errorf("%s: %s gave %q, want %q", tc.name, tc.value, got, tc.want)
		}
	}
}

func TestWhichChangesOfLoginVoidATask(t *testing.T) {
	t.Parallel()
	site := startClub(t)
	for name, tc := range map[string]struct {
		change          rig.Request
		started, voided bool
	}{
		"rotation":                  {rig.Get("/?set=sid"), true, false},
		"a first cookie, early":     {rig.Get("/?set=remember_1"), false, false},
		"a first cookie, late":      {rig.Get("/?set=remember_1"), true, true},
		"deletion":                  {rig.Get("/?delete"), false, true},
		"a sign-in that fails":      {rig.Form("/login", "user=wrong"), false, true},
		"a credential from nowhere": {rig.Get("/").With("Authorization", "Bearer other"), false, true},
	} {
		agent := rig.NewAgent(t, site.Origin)
		agent.Send(rig.Get("/?set=sid"))
		rig.Must(t, agent.Start(rig.Assignment("join", nil)))
		next := 0
		if tc.started {
			_, err := agent.Step(0)
			rig.Must(t, err)
			next++
		}
		agent.Send(tc.change)
		local, err := agent.Step(next)
		if voided := err != nil; voided != tc.voided {
			t.Errorf("%s: the next step gave %v", name, err)
		} else if !voided && tc.started {
			request, err := agent.Clear(local, rig.Form("/join", ""))
			rig.Must(t, err)
			if got := agent.Send(request); got.Refusal != "" {
				t.Errorf("%s: the write gave %s", name, got.Body)
			}
		}
	}
}

func TestOnlyASuccessfulSignInNamesTheSubject(t *testing.T) {
	t.Parallel()
	site := startClub(t)
	as := func(users ...string) *rig.Agent {
		agent := rig.NewAgent(t, site.Origin)
		for _, user := range users {
			agent.Send(rig.Form("/login", "user="+user))
		}
		return agent
	}
	pay := rig.Assignment("pay", nil)
	pay.Again = true
	first := as("member")
	first.Send(first.Permit(pay, rig.Form("/pay", "")))
	first.Record()
	rig.Refused(t, as("MEMBER").Start(pay), protocol.BudgetExceeded)
	rig.Refused(t, as("member", "wrong").Start(pay), protocol.SubjectUnknown)
	rig.Must(t, as("other").Start(pay))

	saved := rig.NewAgent(t, site.Origin)
	_, err := saved.StartTask(t.Context(), pay, protocol.Credentials{Cookie: loginOf(first)})
	rig.Refused(t, err, protocol.BudgetExceeded)
}

func TestAnotherGuardianLearnsOfABinding(t *testing.T) {
	t.Parallel()
	site := startClub(t)
	other, err := guardian.New(t.Context(), guardian.Options{Store: site.Store, Keys: site.Keys})
	rig.Must(t, err)
	rig.Must(t, other.Publish(t.Context(), site.Guardian.Sites()[0].File, []string{"join", "pay"}, false))
	stop, err := other.Watch(t.Context())
	rig.Must(t, err)
	defer stop()

	agent, there := rig.NewAgent(t, site.Origin), other.Sites()[0]
	agent.Send(rig.Get("/?set=sid"))
	rig.Must(t, site.Guardian.Terminate(agent.Opened.Session, "", evidence.Person{}))
	rig.Eventually(t, "the other guardian knows", func() bool {
		return there.Terminated(there.BoundTo(there.Credentials(http.Header{"Cookie": {loginOf(agent)}})))
	})
}

func TestAPersonGetsOutFromTheRefusalPage(t *testing.T) {
	t.Parallel()
	site := startClub(t)
	person := rig.NewAgent(t, site.Origin)
	person.Send(rig.Get("/?set=sid"))
	person.Send(rig.Get("/?set=remember_1"))
	old := loginOf(person)
	if page := person.Send(rig.Form("/other", "").With("Sec-Fetch-Mode", "navigate")); !strings.Contains(page.Body, `action="`+protocol.LeavePath) {
		t.Fatalf("the refusal offers no way out: %s", page.Body)
	}
	if person.Send(rig.Form(protocol.LeavePath, "").With("Sec-Fetch-Site", "cross-site")); loginOf(person) != old {
		t.Error("another site signed the person out")
	}
	person.Send(rig.Form(protocol.LeavePath, ""))
	if person.Cookie() != "" {
		t.Errorf("still holds %s", person.Cookie())
	}
	person.Send(rig.Form("/login", "user=member"))
	if writeWith(t, site, "Cookie", person.Cookie()) != "" || writeWith(t, site, "Cookie", old) == "" {
		t.Error("the new login should be unknown, and the old one still supervised")
	}
}

func TestOneAddressCannotBindLoginsWithoutEnd(t *testing.T) {
	t.Parallel()
	site := rig.Start(t, club+"limits: {session_burst: 1}\n", http.NotFoundHandler())
	agent := rig.NewAgent(t, site.Origin)
	for i := range limits.LoginsPerBurst + 1 {
		got := agent.Send(rig.Get("/").With("Authorization", "Bearer "+rand.Text())).Refusal
		if (got == protocol.RateLimited) != (i == limits.LoginsPerBurst) {
			t.Fatalf("login %d gave %q", i, got)
		}
	}
}

func TestARefusalsRecordHoldsNoSecretFromItsAddress(t *testing.T) {
	t.Parallel()
	site := startClub(t)
	agent := rig.NewAgent(t, site.Origin)
	agent.Send(rig.Form("/cards/4111111111111111/reset/k3yAbCdEfG/7?token=hunter", ""))
	agent.Record()
	if got := site.Evidence(); !strings.Contains(got, `"POST /cards/*/reset/*/7"`) {
		t.Errorf("the record is %s", got)
	}
}
