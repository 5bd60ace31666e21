package workflows

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/shopspring/decimal"

	"halfspan/workflows/filter"
	"halfspan/workflows/match"
)

// An Operation is a request that the site file describes field by field.
type Operation struct {
	Name        string
	Description string
	// Guarded operations need a permit. The others are the file's unguarded writes.
	Guarded bool
	// SignIn and SignOut mark the unguarded operations that begin and end a login.
	SignIn, SignOut bool
	Request         *match.Pattern
	Inputs          match.Inputs
	Effects         []string

	Rules        []*Rule
	Budgets      []Budget
	CompanyCheck *CompanyCheck
	// Reconcile is where the application tells what became of an uncertain dispatch.
	Reconcile *CompanyCheck
	// Facts come from the site file, and win over the company check's of the same name.
	Facts    map[string]string
	Approval *Approval
	Baseline *Baseline
	// PermitEveryone closes the operation to all callers without a permit.
	PermitEveryone bool

	// Call is what an API agent's call does: one step, on no route. It is nil unless API agents may call.
	Call      *Workflow
	Narrow    []string // the numeric inputs of which an API agent may be offered less
	ReadGrant *ReadGrant
	Returns   *filter.Fields // nil where the body is withheld from API agents

	// everyone holds the inputs that are checked for all callers, with the bounds that apply to them.
	everyone        match.Inputs
	succeeds, fails []outcomeRule
}

// Bind checks the operation's inputs as Workflow.Bind does.
func (o *Operation) Bind(given map[string]json.RawMessage) (match.Values, error) {
	return o.Inputs.Bind(given)
}

// OnlyReads reports whether the site file declares the operation a read, which leaves nothing to
// settle when its answer is lost: by a read grant, or as an API GET with no effects or approval.
func (o *Operation) OnlyReads() bool {
	return o.ReadGrant != nil || (o.Call != nil && o.Request.Method == http.MethodGet && len(o.Effects) == 0 && o.Approval == nil)
}

// forEveryone reports whether the operation restricts unknown traffic too.
func (o *Operation) forEveryone() bool { return o.PermitEveryone || len(o.everyone) > 0 }

// A CompanyCheck is the application's endpoint that names the subject and the facts.
type CompanyCheck struct{ Method, Path string }

// A Budget bounds how much, or how often, in a sliding period.
type Budget struct {
	// Name keys the spending. Operations that give a budget the same name share it.
	Name string
	Sum  string // the input that is summed; empty where dispatches are counted
	Max  decimal.Decimal
	Per  time.Duration
	By   BudgetScope
}

// BudgetScope says whose spending is counted together.
type BudgetScope string

// The budget scopes.
const (
	BySubject BudgetScope = "subject"
	ByLogin   BudgetScope = "login"
	BySite    BudgetScope = "site"
)

// Charge is what one dispatch with these bound values costs. It is never negative.
func (b Budget) Charge(values match.Values) decimal.Decimal {
	if b.Sum == "" {
		return decimal.NewFromInt(1)
	}
	total, value := decimal.Zero, values[b.Sum]
	for _, text := range append([]string{value.Text}, value.List...) {
		if number, ok := match.ParseNumber(text); ok {
			total = total.Add(number.Abs())
		}
	}
	return total
}

// An Approval says what a person signs.
type Approval struct {
	terms []term
	facts map[string]string
}

type term struct {
	label string
	text  match.Text
}

// A Term is one line of the approval page.
type Term struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Render returns the terms in order, given the company check's facts. A missing fact is an error.
func (a *Approval) Render(values match.Values, facts map[string]string) ([]Term, error) {
	facts = mergeFacts(facts, a.facts)
	terms := make([]Term, len(a.terms))
	for i, t := range a.terms {
		for _, ref := range t.text.Refs() {
			if _, ok := facts[ref.Name]; ref.Scope == match.FactScope && !ok {
				return nil, fmt.Errorf("the company check gave no fact %s, which the term %q needs", ref.Name, t.label)
			}
		}
		terms[i] = Term{Label: t.label, Value: t.text.Render(values, facts, "")}
	}
	return terms, nil
}

func mergeFacts(company, static map[string]string) map[string]string {
	merged := make(map[string]string, len(company)+len(static))
	maps.Copy(merged, company)
	maps.Copy(merged, static)
	return merged
}
