package workflows_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"halfspan/workflows"
	"halfspan/workflows/match"
)

func raw(t *testing.T, object string) (given map[string]json.RawMessage) {
	t.Helper()
	if err := json.Unmarshal([]byte(object), &given); err != nil {
		t.Fatal(err)
	}
	return given
}

func bind(t *testing.T, inputs match.Inputs, object string) match.Values {
	t.Helper()
	values, err := inputs.Bind(raw(t, object))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestBind(t *testing.T) {
	t.Parallel()
	w := parse(t, read(t, bankFile)).Workflow("transfer")
	want := match.Values{"from": {Text: "checking"}, "to": {Text: "savings"}, "amount": {Text: "25.00"}, "memo": {}}
	const accounts = `{"from": "Checking", "to": "savings", "amount": `
	for _, amount := range []string{`25`, `25.0`, `"25.00"`, `" 25 "`} {
		equal(t, amount, bind(t, w.Inputs, accounts+amount+"}"), want)
	}
	for _, amount := range []string{`"1,000"`, `1e2`, `25.001`, `"1.000"`, `"+25"`, `"025"`, `-5`, `0`, `500.01`, `true`, `[25]`, `"٢٥"`} {
		if _, err := w.Bind(raw(t, accounts+amount+"}")); !strings.Contains(fmt.Sprint(err), "0.01 to 500.00") {
			t.Errorf("%s: %v", amount, err)
		}
	}
	_, err := w.Bind(raw(t, `{"to": "canary", "memo": "canary\u202e", "note": "canary"}`))
	failure, _ := errors.AsType[*match.BindError](err)
	equal(t, "missing", failure.Missing, []string{"from", "amount"})
	equal(t, "causes", len(failure.Causes), 5)
	equal(t, "quotes a value", strings.Contains(err.Error(), "canary"), false)
	equal(t, "differing", w.Inputs.Differing(want, raw(t, `{"amount": 25, "to": "landlord", "x": 1}`)), []string{"to", `"x"`})
}

func TestValuesRoundTrip(t *testing.T) {
	t.Parallel()
	inputs := parse(t, read(t, appsFile)).Operations["new_issue"].Inputs
	values := bind(t, inputs, `{"title": 7, "labels": [], "attachment": `+attachment+`}`)
	encoded, err := json.Marshal(values)
	var decoded match.Values
	if err = errors.Join(err, json.Unmarshal(encoded, &decoded)); err != nil {
		t.Fatal(err)
	}
	equal(t, "decoded", decoded, values)
	equal(t, "bound again", bind(t, inputs, string(encoded)), values)
}

func TestPlan(t *testing.T) {
	t.Parallel()
	site := parse(t, read(t, appsFile))
	describe := func(name, inputs string) (lines []string) {
		w := site.Workflow(name)
		plan, err := w.Plan(bind(t, w.Inputs, inputs))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "start", plan.Start.Params, map[string]string{"number": "4"})
		for _, step := range plan.Steps {
			line := fmt.Appendf(nil, "%s %s=%s%s %v", step.ID, step.Action, step.Value, step.Item, step.Effects)
			for _, send := range step.Sends {
				line = fmt.Appendf(line, " %s*%d%v", send.Operation.Name, send.Times, send.Items)
			}
			lines = append(lines, string(line))
		}
		return lines
	}
	const inputs = `{"number": 4, "labels": ["bug", "DOCS"]}`
	equal(t, "triage", describe("triage", inputs), []string{
		"label[0] click=bug [] label*1[bug]", "label[1] click=docs [] label*1[docs]",
		"state select=All done []", "close press=Enter [closes_issue] close*1[]",
	})
	equal(t, "label_all", describe("label_all", inputs), []string{"menu click= [] label*2[bug docs]"})
}

func TestRulesAreExact(t *testing.T) {
	t.Parallel()
	facts := map[string]string{"fee": "0.20", "funds": "0.3", "tier": "gold", "odd": "1,000"}
	for rule, holds := range map[string]bool{
		"inputs.a + 0.2 == 0.3":                       true,
		"0.1 == inputs.a && 1 > inputs.a":             true,
		"inputs.a < 0.10000000000000000001":           true,
		"inputs.a > -0.5 && -inputs.a < 0":            true,
		"inputs.a * 30 == inputs.n":                   true,
		"inputs.a + facts.fee <= facts.funds":         true,
		"facts.fee + facts.fee > facts.funds":         true,
		"facts.fee == 0.2 && facts.tier == 'gold'":    true,
		"inputs.n in [1, 3.0] && size(inputs.l) == 2": true,
		"inputs.l.all(x, x >= 9) && inputs.l[1] > 9":  true,
		"inputs.l.exists_one(x, x == 10)":             true,
		"!has(inputs.s) && subject.startsWith('me')":  true,
		"inputs.a > 0.1":                              false,
		"facts.odd != 5":                              false,
		"facts.missing != 'x'":                        false,
		"inputs.s != 'x'":                             false,
	} {
		o := parse(t, preamble+`operations:
  o:
    request: POST /o
    company_check: POST /check
    inputs: {a: decimal, n: integer, l: {items: integer}, s: {optional: true}}
    form: {a: {input: a}, n: {input: n}, l: {input: l}, s: {input: s}}
    rules: {else: No., require: "`+rule+`"}`).Operations["o"]
		err := o.CheckRules(bind(t, o.Inputs, `{"a": 0.1, "n": 3.0, "l": [9, 10]}`), facts, "member", "")
		if (err == nil) != holds || (err != nil && !strings.HasPrefix(err.Error(), "No.")) {
			t.Errorf("%s: %v", rule, err)
		}
	}
}

func TestTermsAndBudgets(t *testing.T) {
	t.Parallel()
	bank := parse(t, read(t, bankFile))
	transfer, values := bank.Operations["transfer"], bank.Workflow("transfer").Example
	facts := map[string]string{"from_name": "${facts.fee}", "to_name": "Savings"}
	if _, err := transfer.Approval.Render(values, facts); err == nil {
		t.Error("terms were rendered without the fee")
	}
	facts["fee"] = "1.00"
	terms, _ := transfer.Approval.Render(values, facts)
	equal(t, "terms", fmt.Sprint(terms), "[{Amount 25.00 USD} {From ${facts.fee}} {To Savings} {Fee 1.00 USD} {Memo Rainy day}]")

	book := parse(t, read(t, appsFile)).Operations["book"]
	terms, _ = book.Approval.Render(values, nil)
	equal(t, "default terms", fmt.Sprint(terms), "[{From checking} {To savings} {Amount 25.00}]")
	equal(t, "charges", fmt.Sprint(book.Budgets[0].Charge(values), book.Budgets[1].Charge(values), book.Budgets[1].Max), "25 1 3")
}

func TestJudge(t *testing.T) {
	t.Parallel()
	transfer, apps := parse(t, read(t, bankFile)).Operations["transfer"], parse(t, read(t, appsFile)).Operations
	for _, c := range []struct {
		operation            *workflows.Operation
		status               int
		location, body, want string
	}{
		{transfer, 303, "https://bank.test/transfers/T7?new=1", "", "succeeded map[receipt:T7]"},
		{transfer, 303, "/login", "", "unmatched map[]"},
		{transfer, 422, "", "", "failed map[]"},
		{apps["order"], 201, "", `{"ok": true, "order": {"ref": "R-9"}}`, "succeeded map[ref:9]"},
		{apps["order"], 200, "", `{"ok": false, "order": {"ref": "R-9"}}`, "unmatched map[]"},
		{apps["order"], 200, "", `{"ok": true, "order": {"ref": "R-rejected"}}`, "unmatched map[]"},
		{apps["order"], 200, "", "rejected", "failed map[]"},
		{apps["order"], 502, "", "rejected", "unmatched map[]"},
		{apps["book"], 200, "", "", "no_rule map[]"},
	} {
		verdict, receipt := c.operation.Judge(c.status, http.Header{"Location": {c.location}}, []byte(c.body))
		equal(t, c.location+c.body, fmt.Sprint(verdict, " ", receipt), c.want)
	}
}

func TestEverySpellingOfAValueGivesOneRequest(t *testing.T) {
	t.Parallel()
	o := parse(t, preamble+`operations:
  o:
    request: POST /o
    inputs: {price: decimal, count: integer, size: {enum: [25, "1.000"]}, code: string}
    json: {price: {input: price}, count: {input: count}, size: {input: size}, code: {input: code}}`).Operations["o"]
	for number, code := range map[string]string{`25`: `7`, `25.0`: `"7"`, `"25.00"`: `7`, `" 25"`: `"7"`} {
		sent, err := o.Render(bind(t, o.Inputs, fmt.Sprintf(`{"price": %[1]s, "count": %[1]s, "size": %[1]s, "code": %s}`, number, code)))
		equal(t, number, fmt.Sprint(string(sent.Body), err), `{"price":25.00,"count":25,"size":25,"code":"7"}<nil>`)
	}
	for name, values := range map[string][]string{"price": {`"1,000"`, `"25,5"`, `"1.000"`}, "count": {`"1,000"`, `1.000`}, "size": {`25.000`, `1`}, "code": {`1e2`}} {
		for _, value := range values {
			given := raw(t, `{"price": 1, "count": 1, "size": 25, "code": "a"}`)
			given[name] = json.RawMessage(value)
			if _, err := o.Bind(given); !strings.HasPrefix(fmt.Sprint(err), "Input "+name+" must") {
				t.Errorf("%s %s: %v", name, value, err)
			}
		}
	}
}
