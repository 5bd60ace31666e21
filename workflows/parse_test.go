package workflows_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

const (
	bankFile = "../e2e/bank/site.yaml"
	appsFile = "testdata/apps.yaml"
	preamble = "site: S\norigin: http://a.test\nupstream: http://b.test\n"
)

func read(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func parse(tb testing.TB, source string) *workflows.Site {
	tb.Helper()
	site, err := workflows.Parse("site.yaml", []byte(source), workflows.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return site
}

func replace(t *testing.T, source, old, with string) string {
	t.Helper()
	if !strings.Contains(source, old) {
		t.Fatalf("the file has no %q", old)
	}
	return strings.Replace(source, old, with, 1)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func TestSettings(t *testing.T) {
	t.Parallel()
	site, err := workflows.Parse("s", []byte(read(t, bankFile)), workflows.Options{Origin: "HTTPS://Bank.test:443"})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "origin", site.Origin.String(), "https://bank.test")
	equal(t, "defaults", []bool{site.Enforce, site.PreserveHost, site.Operations["submit_login"].SignIn}, []bool{true, true, true})
	equal(t, "limits", site.Limits, workflows.Limits{Body: limits.Body, SessionBurst: limits.SessionBurst})

	site = parse(t, preamble+"limits: {body: 1MB}\nedge: {preset: cloudflare, networks: [192.0.2.9/24, '::1'], score_header: x-score}")
	equal(t, "body limit", site.Limits.Body, 1<<20)
	equal(t, "edge", fmt.Sprint(site.Edge.Networks, site.Edge.Headers()), "[192.0.2.0/24 ::1/128] [Cf-Connecting-Ip X-Score Cf-Verified-Bot X-Verified-Bot-Category]")
}

// Each fault gives one message, at the text that is wrong.
func TestProblems(t *testing.T) {
	t.Parallel()
	bank := read(t, bankFile)
	for _, c := range []struct{ old, with, at, cause string }{
		{"effects:", "efects:", "efects", `did you mean "effects"?`},
		{"upstream:", "upstrem:", "upstrem", `did you mean "upstream"?`},
		{"{input: amount}", "{inptu: amount}", "inptu", `did you mean "input"?`},
		{"{input: amount}", "{input: amuont}", "amuont", `did you mean "amount"?`},
		{"{input: amount}", "{input: amount, opaque: 9}", "9}", "both input and opaque"},
		{"{input: amount}", "{input: amount, join: x}", "x}", "only to a list"},
		{"      to: {input: to}", "      to: {input: to}\n      to: {opaque: 1}", "to: {opaque: 1}", "duplicate key"},
		{"click: accounts.new_transfer", "click: account.new_transfer", "account.new", `did you mean "accounts"?`},
		{"transfer_review.confirm,", "transfer_review.confrim,", "transfer_review.confrim", `did you mean "confirm"?`},
		{"sends: transfer}", "sends: tranfer}", "tranfer", `did you mean "transfer"?`},
		{"start: accounts", "start: receipt", "receipt\n", "needs {id}"},
		{"type: decimal", "type: money", "money,", "use one of"},
		{`max: "500.00"`, "max: 5e2", "5e2", "plain digits"},
		{`max: "500.00"`, "max: 500.001", "500.001", "more decimal places"},
		{`default: ""`, `default: "a\nb"`, `"a\nb"`, "one line"},
		{"inputs.from != inputs.to", "inputs.form != inputs.to", "inputs.form", `did you mean "from"?`},
		{"inputs.from != inputs.to", "inputs.amount == 'x'", "inputs.amount ==", "no matching overload"},
		{"inputs.from != inputs.to", "facts.fee < 1, everyone: true", "facts.fee <", "inputs only"},
		{"per: 24h", "per: daily", "daily", "such as 30m"},
		{"${inputs.memo}", "${memo}", "${memo}", "no reference"},
		{`default: ""`, "sensitive: true", "${inputs.memo}", "sensitive"},
		{"path: /accounts", "path: /login", "accounts:", "fit the same pages"},
		{`amount: "25.00"`, "amount: 501", "501", "0.01 to 500.00"},
		{"memo: {input: memo}", "memo: {opaque: 9}", "memo: {type", "nothing would enforce it"},
		{"  cookies: [bank_session]", "  cookies: [bank_session]\n  user: submit_login.user", "submit_login.user", "needs a succeeds rule"},
		{"public:", "edge: {preset: fastly}\npublic:", "{preset", "anyone could pose"},
		{"fails: {status: 422}", "fails: {}", "{}", "any response"},
	} {
		source := replace(t, bank, c.old, c.with)
		_, err := workflows.Parse("site.yaml", []byte(source), workflows.Options{})
		before, _, _ := strings.Cut(source, c.at)
		at := fmt.Sprintf("site.yaml:%d:%d: ", strings.Count(before, "\n")+1, len(before)-strings.LastIndex(before, "\n"))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, at) || !strings.Contains(got, c.cause) || strings.Contains(got, "\n") {
			t.Errorf("%s:\n got %s\nwant %s...%s", c.with, got, at, c.cause)
		}
	}
}

func TestAllProblemsAtOnce(t *testing.T) {
	t.Parallel()
	_, err := workflows.Parse("s", []byte(preamble+`enforce: maybe
operations:
  a: {request: POST /a, budget: {count: 1, per: 1h, by: subject}}
  b: {request: POST /b, budget: {count: 1, per: 1h, by: login}}
  c: {request: POST /c, form: {x: {unchanged: true}}}`), workflows.Options{})
	problems, _ := errors.AsType[workflows.Problems](err)
	var lines []int
	for _, p := range problems {
		lines = append(lines, p.Line)
	}
	equal(t, "lines", lines, []int{4, 6, 7, 8})
}

func TestBrokenFiles(t *testing.T) {
	t.Parallel()
	var bomb strings.Builder
	bomb.WriteString(preamble + "x-0: &a0 {opaque: 1}\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "x-%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for source, cause := range map[string]string{
		"":                               "empty",
		"- a":                            "expected a mapping",
		"site: S":                        `missing key "upstream"`,
		preamble + "a: {b: ${c}}":        "s:4:9: this is not valid YAML",
		preamble + "login:\n\theader: A": "indent with spaces and not tabs",
		preamble + "Routes: {}":          `did you mean "routes"?`,
		preamble + "alerts:":             "the value is empty",
		preamble + "receipts: {secret_env: whsec_a+b=}":                   "not the secret",
		"s\x00i\x00t\x00e\x00":                                            "save the file as UTF-8",
		preamble + "---\nsite: T":                                         "second document",
		preamble + "alerts: \xff":                                         "UTF-8",
		preamble + "x-a: &a {<<: *a}\nlogin: *a":                          "aliases",
		bomb.String() + "operations: {o: {request: POST /o, json: *a12}}": "aliases",
		strings.Repeat("#", limits.SiteFile+1):                            "larger than",
	} {
		if _, err := workflows.Parse("s", []byte(source), workflows.Options{}); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%.80q: got %.300v, want %s", source, err, cause)
		}
	}
}

func TestWorkflowRevision(t *testing.T) {
	t.Parallel()
	bank := read(t, bankFile)
	revision := func(source string) string { return parse(t, source).Workflow("transfer").Revision }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(bank, "\n", "\r\n"))
	bigEndian, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(bank)
	for i, same := range []string{
		utf16, bigEndian, "\ufeff" + bank, "# note\n\n" + bank, "---\n" + strings.TrimSpace(bank),
		strings.ReplaceAll(bank, "\n", "\r"), strings.ReplaceAll(bank, "\n", " \t\r\n\r\n"), strings.ReplaceAll(bank, "request: ", "request:\t"),
		replace(t, bank, "POST /transfers\n", "post \t/transfers\n"),
		replace(t, bank, "POST /halfspan/quote", "Post /halfspan/quote"),
		replace(t, bank, "role: link", "role: Link"),
		replace(t, bank, "Move money", "Move\u00a0money"),
		replace(t, bank, "127.0.0.1:9000", "10.0.0.1"),
		replace(t, bank, `min: "0.01", max: "500.00"`, "max: 500.00, min: 0.01"),
		replace(t, bank, "/transfers/{id}", "/receipts/{id}"),
	} {
		equal(t, fmt.Sprint("revision of variant ", i), revision(same), revision(bank))
	}
	for old, with := range map[string]string{`"500.00"`: "600", "label: Memo": "label: Note", "id: open": "id: go", "[bank_session]": "[sid]", "opaque: 560": "opaque: 9"} {
		if revision(replace(t, bank, old, with)) == revision(bank) {
			t.Errorf("%s left the revision as it was", with)
		}
	}
}

func TestSpellingsThatMeanTheSameGiveOneRevision(t *testing.T) {
	t.Parallel()
	const file = preamble + `routes: {r: {path: /, controls: {c: {css: a}}}}
operations:
  o: {request: PUT /o, description: Café, headers: {X-Mode: live}, content_type: text/plain, json: {a: {unchanged: true}, b: {unchanged: Bee}},
    baseline: GET /o, succeeds: {header: {Etag: tag}}}
workflows: {w: {steps: {click: r.c, sends: o}}}`
	revision := func(source string) string { return parse(t, source).Workflow("w").Revision }
	for _, c := range []struct {
		old, with string
		same      bool
	}{
		{"X-Mode", "x-mode", true}, {"Etag", "ETag", true}, {"text/plain", "Text/Plain", true}, {"true", "True", true}, {"GET", "get", true}, {"é", "e\u0301", true},
		{"live", "Live", false}, {": tag", ": Tag", false}, {"Bee", "bee", false}, {"PUT /o", "PUT /O", false},
	} {
		equal(t, c.with+" gives the same revision", revision(replace(t, file, c.old, c.with)) == revision(file), c.same)
	}
}

func TestSchema(t *testing.T) {
	t.Parallel()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(workflows.Schema()))
	compiler := jsonschema.NewCompiler()
	if err = errors.Join(err, compiler.AddResource("site.json", document)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("site.json")
	validate := func(source string) error {
		var value any
		if err := yaml.Unmarshal([]byte(source), &value); err != nil {
			t.Fatal(err)
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		value, _ = jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		return schema.Validate(value)
	}
	if err := errors.Join(validate(read(t, bankFile)), validate(read(t, appsFile)), validate(read(t, apiFile))); err != nil {
		t.Error(err)
	}
	if validate(replace(t, read(t, bankFile), "max_length", "maxlength")) == nil {
		t.Error("the schema allows an unknown key")
	}
}

func TestReferenceIsCompleteAndItsExamplesLoad(t *testing.T) {
	t.Parallel()
	reference := read(t, "../docs/site-file.md")
	for _, key := range regexp.MustCompile(`key:"(\w+)`).FindAllStringSubmatch(read(t, "spec.go"), -1) {
		if !strings.Contains(reference, "`"+key[1]+"`") {
			t.Errorf("the reference lacks %s", key[1])
		}
	}
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(reference+read(t, "../docs/requests.md"), -1) {
		if !strings.HasPrefix(example[1], "site:") {
			example[1] = preamble + example[1]
		}
		parse(t, example[1])
	}
}

func FuzzParse(f *testing.F) {
	f.Add(read(f, bankFile))
	f.Add(read(f, appsFile))
	f.Add(read(f, apiFile))
	f.Fuzz(func(t *testing.T, source string) { checkLoad(t, source) })
}

func checkLoad(t *testing.T, source string) {
	t.Helper()
	site, err := workflows.Parse("s", []byte(source), workflows.Options{})
	if (err == nil) != (site != nil && site.Origin != nil && site.Upstream != nil) {
		t.Fatalf("site %v with error %v", site, err)
	}
}

// Whatever one word of a file is changed to, loading ends in a site or in problems.
func TestParseSurvivesEveryChangedWord(t *testing.T) {
	t.Parallel()
	source := read(t, appsFile)
	words := []string{"", "x", "~", "{}", "[]", "0", "labels", "file", "list", "true", "template"}
	for i, span := range regexp.MustCompile(`\{[^{}\n]*\}|[\w.]+`).FindAllStringIndex(source, -1) {
		checkLoad(t, source[:span[0]]+words[i%len(words)]+source[span[1]:])
	}
}
