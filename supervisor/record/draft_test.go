package record_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"halfspan/supervisor/browser"
	"halfspan/supervisor/record"
	"halfspan/workflows"
	"halfspan/workflows/page"
)

const (
	app      = "http://127.0.0.1:3000"
	formType = "application/x-www-form-urlencoded"
	jsonType = "application/json"
)

// A script builds a recording, a second for each gesture.
type script struct {
	browser.Recording
	now    time.Time
	header http.Header
}

func newScript() *script { return &script{now: time.Unix(1_000, 0), header: http.Header{}} }

func (s *script) do(address string, action page.Action, label, kind, value string) {
	s.now = s.now.Add(time.Second)
	s.Gestures = append(s.Gestures, browser.Gesture{
		At: s.now.UnixMilli(), Action: action, Address: app + address, Element: address + label, Title: label,
		Locator: page.Locator{Label: label}, Type: kind, Value: value,
	})
}

func (s *script) post(target, contentType, body, answer string) {
	address, _ := url.Parse(app + target)
	header := s.header.Clone()
	header.Set("Content-Type", contentType)
	s.Exchanges = append(s.Exchanges, &browser.Exchange{
		Request: browser.Request{Method: http.MethodPost, URL: address, Header: header, Body: []byte(body)},
		Sent:    s.now, Answered: s.now, JSON: []byte(answer),
		Response: browser.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {jsonType}}},
	})
}

// draft returns the file, which must load, have each phrase, and lack each that starts with "!".
func (s *script) draft(t *testing.T, existing *workflows.Site, phrases ...string) *workflows.Site {
	t.Helper()
	address, _ := url.Parse(app)
	result, err := record.Draft(s.Recording, record.Target{Address: address, Site: existing})
	if err != nil {
		t.Fatal(err)
	}
	site, err := workflows.Parse("site.yaml", result.YAML, workflows.Options{})
	if err != nil {
		t.Fatalf("%v\n%s", err, result.YAML)
	}
	for _, phrase := range phrases {
		if phrase, lacks := strings.CutPrefix(phrase, "!"); strings.Contains(string(result.YAML)+strings.Join(result.Decisions, "\n"), phrase) == lacks {
			t.Errorf("wrong about %q:\n%s", phrase, result.YAML)
		}
	}
	return site
}

func TestNoSecretIsWrittenInAnyPlace(t *testing.T) {
	t.Parallel()
	const token = "k9Xw2mQ7pL4vB8nR3tY6"
	s := newScript()
	s.do("/login", page.Fill, "User", "text", "member")
	s.do("/login", page.Fill, "Password", "password", "correct horse")
	s.do("/login", page.Click, "Enter", "", "")
	s.post("/session", jsonType, `{"who":"member","proof":"Y29ycmVjdCBob3JzZQ=="}`, `{"access":"`+token+`"}`)
	s.header = http.Header{"Authorization": {"Bearer " + token}, "Cookie": {"visit=onlylettersinthiscookie"}, "X-Mode": {"live"}, "X-Api-Key": {"shortkey"}}
	s.do("/orders/7?k="+token, page.Fill, "Confirm", "password", "second-secret")
	s.do("/orders/7?k="+token, page.Click, "Cancel order", "", "")
	s.post("/s/"+token+"/orders/7?v=onlylettersinthiscookie", jsonType, `{"again":"second-secret","why":{"codes":[2,"x"]},"note":"by `+token+`"}`, `{"id":"`+token+`"}`)
	site := s.draft(t, nil, "header: Authorization", "X-Mode: live", "/orders/{order_id}", "sensitive: true", "codes: [2, x]", "note: {opaque: 128} # DECIDE",
		"!"+token, "!correct horse", "!Y29y", "!onlyletters", "!second-secret", "!shortkey")
	if site.Operations["sign_in"].Guarded || !site.Operations["cancel_order"].Guarded {
		t.Error("only the sign-in may go without a permit")
	}
}

func TestACookieThatCarriesAMessageIsNotTheLogin(t *testing.T) {
	t.Parallel()
	const login = "sessionid=k9Xw2mQ7pL4vB8nR3tY6"
	for onWrite, want := range map[string]string{login: "cookies: [sessionid]\n", login + "; device=Zq8Lm3Vx7Tn2Bw9Kp4Rd": "cookies: [device, sessionid] # DECIDE"} {
		s := newScript()
		s.do("/login", page.Fill, "Password", "password", "correct horse")
		s.do("/login", page.Click, "Enter", "", "")
		s.post("/login", formType, "p=correct+horse", "")
		s.header.Set("Cookie", onWrite)
		s.do("/new", page.Click, "Save", "", "")
		s.post("/new", formType, "n=1", "")
		s.header.Set("Cookie", onWrite+"; messages=W1siX19qc29uX21lc3NhZ2UiXV0")
		s.post("/list", formType, "", "")
		s.Exchanges[2].Method = http.MethodGet
		s.draft(t, nil, want)
	}
}

func TestWritesBelongToTheStepThatCausedThem(t *testing.T) {
	t.Parallel()
	s := newScript()
	s.do("/new", page.Fill, "Title", "text", "Spring plan")
	s.post("/autosave", formType, "t=Spring+plan", "")
	s.now = s.now.Add(time.Minute)
	s.post("/heartbeat", formType, "", "")
	s.do("/new", page.Click, "Save", "", "")
	s.post("/pages", formType, "heading=Re:+Spring+plan&kind=absent&at=1798945200", `{"id":41}`)
	s.post("/pages/41/publish", formType, "", "")
	s.draft(t, nil, "sends: [save, pages_publish]", `{template: "Re: ${inputs.title}"}`, "kind: {const: absent}", "at: {opaque: 128} # DECIDE",
		"POST /pages/{page_id}/publish", "# DECIDE: POST /autosave", "# DECIDE: POST /heartbeat", "!request: POST /autosave", "!unguarded")
}

func TestAPagesPartingWriteIsLeftOutAndTheNextPagesIsNot(t *testing.T) {
	t.Parallel()
	s := newScript()
	s.do("/edit", page.Click, "Save", "", "")
	s.post("/save", formType, "text=a", "")
	s.Exchanges[0].Navigation = true
	for from, target := range map[string]string{"/edit": "/discard", "/save": "/publish"} {
		s.header.Set("Referer", app+from)
		s.post(target, formType, "draft=yes", "")
	}
	s.draft(t, nil, "request: POST /publish", "!request: POST /discard", "POST /discard was sent as its page was being left")
}

func TestAnEntryInsideAnAnswersValueStaysFixed(t *testing.T) {
	t.Parallel()
	s := newScript()
	s.do("/new", page.Fill, "Title", "text", "Spring")
	s.do("/new", page.Click, "Reserve", "", "")
	s.post("/reserve", formType, "", `{"where":"/pages/Spring"}`)
	s.do("/new", page.Click, "Publish", "", "")
	s.post("/publish", formType, "where=/pages/Spring", "")
	s.draft(t, nil, "where: {opaque: 128}", "value: Spring")
}

func TestALongRecordingKeepsItsSavesApart(t *testing.T) {
	t.Parallel()
	long(30).draft(t, nil, "title: {input: title_30}", "sends: save_30", "!save_31", "!5feceb66ffc86f38d952786c")
}

func TestSharedValuesOfAnExistingFileStayAsTheyAre(t *testing.T) {
	t.Parallel()
	existing, err := workflows.Parse("site.yaml", []byte("\ufeffsite: Shop\r\norigin: https://shop.example\r\nupstream: "+app+"\r\n"+
		"x-common: &common {help: {text: Help}}\r\n\r\n# Ours.\r\nroutes:\r\n  a: {path: /a, controls: *common} # First.\r\n  b: {path: /b, controls: *common}\r\n"), workflows.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := newScript()
	s.do("/a", page.Click, "Buy", "", "")
	s.post("/buy", formType, "n=1", "")
	site := s.draft(t, existing, "\n\n# Ours.\n", "# First.", "click: a.buy")
	if len(site.Routes[0].Controls) != 2 || len(site.Routes[1].Controls) != 1 {
		t.Errorf("the routes are %+v", site.Routes)
	}
}

func FuzzAPasswordNeverReachesTheFile(f *testing.F) {
	f.Add(jsonType, `{"a":[{"b":"`, `"}]}`)
	f.Add(formType, "a=%zz&b=x", "&b=")
	f.Add("multipart/form-data; boundary=x", "--x\r\nContent-Disposition: form-data; name=a\r\n\r\n", "\r\n--x--")
	f.Add("text/xml", "<p>", "</p>")
	f.Fuzz(func(t *testing.T, contentType, before, after string) {
		s := newScript()
		s.do("/", page.Fill, "Password", "password", "swordfish")
		s.do("/", page.Click, "Go", "", "")
		s.post("/go", contentType, before+"swordfish"+after, before+after)
		address, _ := url.Parse(app)
		result, err := record.Draft(s.Recording, record.Target{Address: address})
		if err != nil || strings.Contains(string(result.YAML), "swordfish") {
			t.Errorf("%v\n%s", err, result.YAML)
		}
	})
}
