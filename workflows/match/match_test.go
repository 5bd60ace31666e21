package match_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

var (
	encodings    = []match.Encoding{match.Form, match.Multipart, match.JSON}
	contentTypes = []string{"application/x-www-form-urlencoded", "multipart/form-data; boundary=BOUND", "application/json"}
)

func payment(encoding match.Encoding) *match.Pattern {
	p := &match.Pattern{Name: "pay", Method: http.MethodPost, Encoding: encoding, Body: &match.Rule{Kind: match.Object}}
	p.Path, _ = page.ParseTemplate("/pay")
	for _, in := range []*match.Input{{Name: "amount", Type: match.Decimal, Scale: 2}, {Name: "memo", Type: match.String, MaxLength: 200, Multiline: true}} {
		text := match.TextOf(match.Ref{Scope: match.InputScope, Name: in.Name})
		p.Body.Fields = append(p.Body.Fields, match.Field{Name: in.Name, Rule: &match.Rule{Kind: match.Carries, Input: in, Text: text}})
	}
	p.Seal()
	return p
}

func encode(kind int, amount, memo string) []byte {
	var body bytes.Buffer
	switch encodings[kind] {
	case match.Form:
		body.WriteString(url.Values{"amount": {amount}, "memo": {memo}}.Encode())
	case match.Multipart:
		w := multipart.NewWriter(&body)
		_, _, _, _ = w.SetBoundary("BOUND"), w.WriteField("amount", amount), w.WriteField("memo", memo), w.Close()
	default:
		quoted, _ := json.Marshal(memo)
		fmt.Fprintf(&body, `{"amount":%s,"memo":%s}`, amount, quoted)
	}
	return body.Bytes()
}

// agree fails if the matcher accepts a body in which the standard library reads other values.
func agree(t *testing.T, kind int, body []byte) (accepted bool) {
	t.Helper()
	header := http.Header{"Content-Type": {contentTypes[kind]}}
	m, refusal := payment(encodings[kind]).Match(match.Read(match.Request{Method: http.MethodPost, RawPath: "/pay", Header: header, Body: body}), match.PassingHeaders())
	if refusal != nil {
		return false
	}
	var other struct {
		Amount json.Number
		Memo   string
	}
	if encodings[kind] == match.JSON {
		if err := json.Unmarshal(body, &other); err != nil {
			t.Fatalf("accepted %q: %v", body, err)
		}
	} else {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/pay", bytes.NewReader(body))
		r.Header = header
		other.Amount, other.Memo = json.Number(r.FormValue("amount")), r.FormValue("memo")
		if len(r.Form) != 2 || len(r.Form["amount"]) != 1 || len(r.Form["memo"]) != 1 {
			t.Fatalf("accepted %q, which reads as %v", body, r.Form)
		}
	}
	amount, ok := new(big.Rat).SetString(other.Amount.String())
	if !ok || amount.FloatString(4) != m.Values["amount"].Text+"00" || strings.ReplaceAll(other.Memo, "\r\n", "\n") != m.Values["memo"].Text {
		t.Fatalf("accepted %q as %v, which reads as %v", body, m.Values, other)
	}
	return true
}

func TestAcceptsWhatEncodersWriteAndAgreesOnDamage(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "&", "=", ";", "%", "+", `"`, `\`, "é", "😀", "\n", "--", "amount", ",", "0", ".", "{", "}"}
	damage := append([]string{"\r", "\r\n", "\x00", "\xff", "--BOUND", "%0", `\u`, "e1", "-"}, pieces...)
	survivors := 0
	for i := range 1500 {
		var memo strings.Builder
		for range random.IntN(12) {
			memo.WriteString(pieces[random.IntN(len(pieces))])
		}
		body := encode(i%3, fmt.Sprintf("%d.%d", random.IntN(999), random.IntN(99)), memo.String())
		if !agree(t, i%3, body) {
			t.Fatalf("refused %q", body)
		}
		for range 6 {
			at := random.IntN(len(body))
			if agree(t, i%3, slices.Concat(body[:at], []byte(damage[random.IntN(len(damage))]), body[at+random.IntN(2):])) {
				survivors++
			}
		}
	}
	if survivors < 100 {
		t.Errorf("only %d damaged bodies were accepted, so little was compared", survivors)
	}
}

func FuzzBody(f *testing.F) {
	for kind := range uint8(3) {
		f.Add(kind, encode(int(kind), "25.5", "a&b\nc"))
	}
	f.Fuzz(func(t *testing.T, kind uint8, body []byte) { agree(t, int(kind%3), body) })
}

// The index finds every path that fits exactly, and every path that an ordinary server would clean into one that does.
func FuzzIndex(f *testing.F) {
	for _, seed := range []string{"/a/1.pdf/b", "/A//1.pdf/x/../b/", "/a/%20.pdf/b", "/a/x%3By.pdf/b", "/a%2F1.pdf%2Fb", "/c/%3B", "/c/%20", "/a/0#0.pdf/B", "/c%2F%20"} {
		f.Add(seed)
	}
	var index match.Index[string]
	var templates []page.Template
	for _, text := range []string{"/a/{id}.pdf/b", "/c/{id}", "/d/{rest...}"} {
		template, _ := page.ParseTemplate(text)
		templates = append(templates, template)
		index.Add(template, text)
	}
	f.Fuzz(func(t *testing.T, rawPath string) {
		request := match.Request{RawPath: rawPath}
		found := index.Find(request)
		decoded, _ := url.PathUnescape(rawPath)
		for _, template := range templates {
			_, exact := template.Match(rawPath)
			_, cleaned := template.Match(path.Clean(strings.ToLower(decoded)))
			exact = exact && match.Read(request).CheckPlain() == nil
			if (exact || cleaned) && !slices.Contains(found, template.String()) {
				t.Fatalf("%q did not find %s", rawPath, template)
			}
		}
	})
}

func TestServedReadsFormsAsBrowsersSendThem(t *testing.T) {
	t.Parallel()
	const form = `<form id=f><textarea name=text>
a
b</textarea><select name=pick><option>x<option selected> y </select><input type=checkbox name=admin>
<input type=checkbox name=mail checked><input name=off value=1 disabled></form><input form=f name=far value=1>`
	p := payment(match.Form)
	p.Body.Fields = nil
	for _, name := range []string{"text", "pick", "admin", "mail", "off", "far"} {
		p.Body.Fields = append(p.Body.Fields, match.Field{Name: name, Rule: &match.Rule{Kind: match.Unchanged, Served: name}})
	}
	baseline, err := p.Served("text/html", []byte(form), "")
	if err != nil {
		t.Fatal(err)
	}
	const sent = "text=a%0D%0Ab&pick=y&mail=on&far=1"
	for body, want := range map[string]bool{sent: true, sent + "&admin=on": false, strings.Replace(sent, "&mail=on", "", 1): false, sent + "&far=1": false} {
		request := match.Request{Method: http.MethodPost, RawPath: "/pay", Header: http.Header{"Content-Type": contentTypes[:1]}, Body: []byte(body)}
		m, refusal := p.Match(match.Read(request), match.PassingHeaders())
		if refusal != nil || (m.Check(nil, "", baseline) == nil) != want {
			t.Errorf("%s: want passing to be %v (%v)", body, want, refusal)
		}
	}
	if _, err := p.Served("text/html", []byte("<p>Sign in first"), ""); err == nil {
		t.Error("a page without the form gave a baseline")
	}
}
