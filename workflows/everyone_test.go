package workflows_test

import (
	"testing"

	"halfspan/workflows/match"
)

func TestAChangedConstAloneEscapesNothing(t *testing.T) {
	t.Parallel()
	site := parse(t, preamble+`
routes: {wiki: /wiki}
operations:
  close: {request: "POST /accounts/7/close", form: {confirm: 1}, permit: everyone}
  send: {request: POST /send, headers: {X-Mode: live}, inputs: {n: integer}, form: {n: {input: n}}, everyone: {n: {max: 5}}}
  pay:
    request: POST /pay
    inputs: {amount: decimal, memo: string}
    form: {button: Pay, amount: {input: amount}, memo: {input: memo}}
    everyone: {amount: {max: 100}}
  wipe:
    request: GET /wiki
    query: {do: wipe, confirm: sure}
    permit: everyone
`)
	checkCases(t, []requestCase{
		{"POST /pay", "", "button=Pay&amount=100&memo=", "passes"},
		{"POST /pay", "", "button=Other&amount=9000&memo=", "mismatch"},
		{"POST /pay", "", "button=Other&amount=9000", "mismatch"},
		{"POST /pay", "", "button=Help", "passes"},
		{"POST /accounts/7/close", "", "", "permit_required"},
		{"POST /accounts/7/close", "", "confirm=2", "permit_required"},
		{"POST /send", "X-Mode: live", "n=5", "passes"},
		{"POST /send", "", "n=9", "mismatch"},
		{"POST /send", "X-Mode: other", "n=9", "mismatch"},
		{"GET /wiki?do=wipe&confirm=other", "", "", "permit_required"},
		{"GET /wiki?do=wipe", "", "", "permit_required"},
		{"GET /wiki?do=show", "", "", "passes"},
	}, func(r match.Request) string {
		if refusal := site.CheckEveryone(r); refusal != nil {
			return string(refusal.Kind) + ": " + refusal.Cause
		}
		return "passes"
	})
}
