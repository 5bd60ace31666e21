package workflows_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"halfspan/workflows"
	"halfspan/workflows/match"
)

const (
	apiFile  = "testdata/api.yaml"
	apiBlock = preamble + "api: {identity_check: POST /who}\n"
	payment  = `{"account":"a b","amount":"12345678901234567890.1","urgent":false,"speed":"slow","tier":"1","labels":[7]}`
)

func bound(t *testing.T, o *workflows.Operation, inputs string) match.Values {
	t.Helper()
	var given map[string]json.RawMessage
	if err := json.Unmarshal([]byte(inputs), &given); err != nil {
		t.Fatal(err)
	}
	values, err := o.Bind(given)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestAPIOperationsLoad(t *testing.T) {
	t.Parallel()
	source := read(t, apiFile)
	site := parse(t, source)
	pay, list := site.Operations["pay"], site.Operations["list"]
	equal(t, "api", *site.API, workflows.API{
		IdentityCheck: &workflows.CompanyCheck{Method: "POST", Path: "/halfspan/quote"},
		SignIn:        "/login?next=consent", CredentialHeader: "Authorization", CredentialEnv: "API_KEY",
	})
	equal(t, "workflows", len(site.Workflows), 0)
	equal(t, "narrow", pay.Narrow, []string{"amount"})
	equal(t, "read grant", *list.ReadGrant, workflows.ReadGrant{Uses: 10, For: 5 * time.Minute})
	equal(t, "returns", []bool{pay.Returns.All(), list.Returns.All(), site.Operations["ping"].Returns == nil}, []bool{false, true, true})
	for o, times := range map[*workflows.Operation]int{pay: 1, list: 10} {
		plan, err := o.Call.Plan(nil)
		equal(t, "error", err, nil)
		equal(t, "steps", plan.Steps, []workflows.Step{{ID: o.Name, Action: "call", Sends: []workflows.Send{{Operation: o, Times: times}}, Effects: o.Effects}})
	}

	changed := parse(t, replace(t, source, "returns: all", "returns: [all]")).Operations
	equal(t, "a field named all opens the body", changed["list"].Returns.All(), false)
	equal(t, "same revisions", []bool{changed["list"].Call.Revision == list.Call.Revision, changed["pay"].Call.Revision == pay.Call.Revision}, []bool{false, true})

	values := bound(t, pay, payment)
	equal(t, "the intern", fmt.Sprint(pay.CheckRules(values, nil, "ann", "intern")), "Not this agent.")
	equal(t, "the others", []error{pay.CheckRules(values, nil, "ann", "clerk"), pay.CheckRules(values, nil, "ann", ""), pay.CheckInputRules(values)}, make([]error, 3))
}

func TestAPIMistakesAreNamed(t *testing.T) {
	t.Parallel()
	operation := func(keys string) string { return apiBlock + "operations: {o: {" + keys + "}}" }
	const get, post = "api: true, request: GET /a, ", "api: true, request: POST /a, "
	for source, want := range map[string]string{
		preamble + "operations: {o: {api: true, request: GET /a}}":                                  "needs the top-level api block",
		preamble + "api: {sign_in: /in}":                                                            "identity_check",
		preamble + "api: {identity_check: POST /who, sign_in: //other.test}":                        "a path on this site",
		preamble + "api: {identity_check: POST /who, credential: {header: A}}":                      "secret_env",
		replace(t, read(t, apiFile), "header: authorization", "header: halfspan-subject"):           "cannot hold the credential",
		replace(t, read(t, apiFile), "header: authorization", "header: x-trace"):                    "which api.credential replaces",
		operation("request: GET /a, returns: all"):                                                  "only with api: true",
		operation("request: GET /a, read_grant: {uses: 1, for: 1m}"):                                "only with api: true",
		operation("request: 'GET /{n}', inputs: {n: integer}, narrow: n"):                           "only with api: true",
		operation(get + "narrow: n"):                                                                "input",
		operation(get + "inputs: {n: string}, query: {n: {input: n}}, narrow: n"):                   "only a number",
		operation(get + "returns: ['*']"):                                                           "returns: all",
		operation(get + "budget: {count: 1, per: 1h, by: login}"):                                   "has no login",
		operation(get + `rules: {require: 'agent == "a"', everyone: true}`):                         "inputs only",
		operation(post + "read_grant: {uses: 1, for: 1m}"):                                          "GET that needs no approval",
		operation(get + "query: {_method: delete}, read_grant: {uses: 1, for: 1m}"):                 "GET that needs no approval",
		operation(get + "approval: true, read_grant: {uses: 1, for: 1m}"):                           "GET that needs no approval",
		operation(get + "read_grant: {uses: 0, for: 1m}"):                                           "from 1 to 1000",
		operation(get + "read_grant: {uses: 1001, for: 1m}"):                                        "from 1 to 1000",
		operation(get + "read_grant: {uses: 1, for: 61m}"):                                          "from 1s to 1h",
		operation(post + "form: {a: {unchanged: true}}, baseline: GET /b"):                          "an unchanged field",
		operation(post + "inputs: {f: file}, multipart: {f: {file: f}}"):                            "has a file",
		operation(post + `inputs: {l: list}, form: {a: {template: "${item}"}}`):                     "each item",
		operation(post + `form: {a: {receipt: o.id}}, succeeds: {status: 200, json: {id: "{id}"}}`): "a receipt field",
	} {
		if _, err := workflows.Parse("site.yaml", []byte(source), workflows.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %q", source, err, want)
		}
	}
}

func TestRenderWritesEachEncoding(t *testing.T) {
	t.Parallel()
	site := parse(t, read(t, apiFile))
	for _, c := range []struct{ name, inputs, want string }{
		{"pay", payment, `POST /accounts/a%20b/payments? map[Content-Type:[application/json] X-Speed:[slow]] {"version":2,"draft":null,` +
			`"amount":12345678901234567890.10,"price":"12345678901234567890.10 USD","urgent":false,"speed":0,"tier":1,"labels":[7]}`},
		{"pay", `{"account":"a","amount":1,"urgent":true,"speed":"fast","tier":"2","labels":[],"memo":"","tags":["3"],"city":"true"}`,
			`POST /accounts/a/payments? map[Content-Type:[application/json] X-Speed:[fast]] {"version":2,"draft":null,"amount":1.00,"price":"1.00 USD",` +
				`"urgent":true,"speed":"1","tier":"2","memo":"","labels":[],"tags":[{"name":"3"}],"address":{"city":"true","kind":"home"}}`},
		{"list", `{"folder":"a/b","states":["shut","open"],"search":"a&b"}`, `GET /files/a/b?page=1st&state%5B%5D=shut&state%5B%5D=open&q=is%3Aa%26b map[] `},
		{"post", `{"title":"T","text":"a\nb","pinned":true,"ids":[1,2]}`,
			`POST /posts? map[Content-Type:[application/x-www-form-urlencoded]] do=save&title=T&slug=T%2Ftrue&text=a%0D%0Ab&pinned=0&pinned=1&ids=1%2C2`},
		{"rpc", `{"rest":[true]}`, `POST /rpc? map[Content-Type:[text/plain]] ["add",null,[true],[1]]`},
	} {
		o := site.Operations[c.name]
		r, err := o.Render(bound(t, o, c.inputs))
		equal(t, "error", err, nil)
		equal(t, c.name, fmt.Sprintf("%s %s?%s %v %s", r.Method, r.RawPath, r.RawQuery, r.Header, r.Body), c.want)
	}
}

func TestRenderRefusesWhatItCannotWrite(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ keys, value, want string }{
		{"request: POST /a, inputs: {v: string}, form: {v: {input: v}, csrf: {opaque: 9}}", "secret", "must submit the request itself"},
		{"request: 'POST /a/{v}', inputs: {v: string}", "../secret", "plain path segment"},
		{"request: 'POST /a/{v}', inputs: {v: string}", "secret%2e", "encoded twice"},
		{"request: POST /a, inputs: {v: list}, form: {v: {input: v, join: ','}}", "secret,b", "cannot be written"},
		{"request: POST /a, inputs: {v: {multiline: true}}, headers: {X-V: {input: v}}", `secret\nb`, "line break"},
	} {
		o := parse(t, apiBlock+"operations: {o: {api: true, "+c.keys+"}}").Operations["o"]
		_, err := o.Render(bound(t, o, `{"v":"`+c.value+`"}`))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v, want %q", c.keys, err, c.want)
		}
	}
}

func anyValue(random *rand.Rand, in *match.Input) any {
	switch in.Type {
	case match.Enum:
		return in.Choices[random.IntN(len(in.Choices))]
	case match.Boolean:
		return random.IntN(2) == 0
	case match.Integer:
		return random.Uint64() >> random.IntN(64)
	case match.Decimal:
		return fmt.Sprintf("%d.%d", random.Int64()>>random.IntN(64)-4, random.IntN(100))
	case match.List:
		items := make([]any, random.IntN(4))
		for i := range items {
			items[i] = anyValue(random, in.Items)
		}
		return items
	default:
		pieces := strings.Split("a|b|é| |/|;|?|#|&|+|=|%41|\"|\\|,|\n|\t|--|1|true|null|${item}|😀|\u2028", "|")
		for {
			var text strings.Builder
			for range random.IntN(5) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			raw, _ := match.Value{Text: text.String()}.MarshalJSON()
			if _, err := in.Bind(raw); err == nil {
				return text.String()
			}
		}
	}
}

func TestWhatRenderWritesIsAccepted(t *testing.T) {
	t.Parallel()
	site, random := parse(t, read(t, apiFile)), rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Sorted(maps.Keys(site.Operations)) {
		o := site.Operations[name]
		for range 300 {
			given := map[string]any{}
			for _, in := range o.Inputs {
				if in.Required() || random.IntN(2) == 0 {
					given[in.Name] = anyValue(random, in)
				}
			}
			inputs, err := json.Marshal(given)
			equal(t, "error", err, nil)
			values := bound(t, o, string(inputs))
			request, err := o.Render(values)
			if err != nil {
				t.Fatalf("%s of %s: %v", name, inputs, err)
			}
			found, refusal := site.Identify(request)
			if refusal != nil || found.Operation != o || found.Check(values, "", nil) != nil {
				t.Fatalf("%s of %s is not accepted: %v", name, inputs, refusal)
			}
			again, _ := o.Render(values)
			equal(t, "a second rendering", again, request)
		}
	}
}
