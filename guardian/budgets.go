package guardian

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"halfspan/guardian/decide"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

// A cost is an amount that fits in a tally, and has not yet been charged to it.
type cost struct {
	key    string
	window time.Duration
	amount decimal.Decimal
}

// charges returns what the sends would cost together. It refuses them if that is more than a
// budget has left, or if an uncertain dispatch blocks one.
func (s *Site) charges(t *turn, values match.Values, quotes map[string]decide.Quote, sends []workflows.Send) ([]cost, error) {
	var costs []cost
	for _, send := range sends {
		op, subject := send.Operation, quotes[send.Operation.Name].Subject
		if err := s.checkBlocks(t, op, subject, values); err != nil {
			return nil, err
		}
		for _, budget := range t.budgets(op) {
			key, err := s.budgetKey(t, budget, subject)
			if err != nil {
				return nil, err
			}
			i := slices.IndexFunc(costs, func(c cost) bool { return c.key == key })
			if i < 0 {
				i, costs = len(costs), append(costs, cost{key: key, window: budget.Per})
			}
			costs[i].amount = costs[i].amount.Add(budget.Charge(values).Mul(decimal.NewFromInt(int64(send.Times))))
			if tally := t.tally(key); !tally.Fits(t.Now(), costs[i].amount, budget.Max) {
				left := decimal.Max(decimal.Zero, budget.Max.Sub(tally.Spent(t.Now())))
				return nil, protocol.Refuse(protocol.BudgetExceeded, "Budget %s allows %s in %s, and has %s left.", budget.Name, budget.Max, budget.Per, left)
			}
		}
	}
	return costs, nil
}

func (s *Site) budgetKey(t *turn, budget workflows.Budget, subject string) (string, error) {
	var whose string
	switch budget.By {
	case workflows.BySubject:
		if whose = subject; subject == "" {
			return "", protocol.Refuse(protocol.SubjectUnknown, "Budget %s counts by subject, and no sign-in has named one.", budget.Name)
		}
	case workflows.ByLogin:
		whose = t.Login.ID
	case workflows.BySite, byDelegation:
	}
	return "budget " + s.origin + " " + budget.Name + " " + string(budget.By) + " " + whose, nil
}

func (t *turn) tally(key string) *decide.Tally { return store.Shared[decide.Tally](t.Tx, key) }

func (t *turn) affords(c cost, most int64) bool {
	return t.tally(c.key).Fits(t.Now(), c.amount, decimal.NewFromInt(most))
}

func (t *turn) pay(costs []cost) []decide.Charge {
	var charges []decide.Charge
	for _, c := range costs {
		charges = append(charges, decide.Charge{Key: c.key, Bucket: t.tally(c.key).Charge(t.Now(), c.window, c.amount)})
	}
	return charges
}

func (t *turn) refund(charges []decide.Charge) {
	for _, c := range charges {
		t.tally(c.Key).Refund(c.Bucket)
	}
}

// who is the subject, or failing that the most lasting thing that is known of the session.
func (t *turn) who(subject string) string { return cmp.Or(subject, t.Login.ID, t.ID) }

// A BudgetUse is what one subject, login or site has spent of a budget.
type BudgetUse struct {
	Name, By, Whose string
	Spent, Max      decimal.Decimal
	Per             time.Duration
}

// Budgets lists the spending that still counts, up to a limit, in order of budget and spender.
func (s *Site) Budgets(ctx context.Context) (uses []BudgetUse, err error) {
	now, err := s.g.store.Now(ctx)
	if err != nil {
		return nil, err
	}
	prefix := "budget " + s.origin + " "
	keys, tallies, err := store.ListKeyed[decide.Tally](ctx, s.g.store, prefix, limits.ListedBudgets)
	budgets := map[string]workflows.Budget{}
	for _, op := range s.File.Operations {
		for _, budget := range op.Budgets {
			budgets[budget.Name] = budget
		}
	}
	for i, key := range keys {
		name, rest, _ := strings.Cut(strings.TrimPrefix(key, prefix), " ")
		by, whose, _ := strings.Cut(rest, " ")
		if budget, current := budgets[name]; current && tallies[i].Spent(now).IsPositive() {
			uses = append(uses, BudgetUse{name, by, whose, tallies[i].Spent(now), budget.Max, budget.Per})
		}
	}
	return uses, err
}

// byDelegation counts what is spent under one delegation, over its whole life.
const byDelegation workflows.BudgetScope = "delegation"

// budgets returns the operation's own, and the delegation's if it applies.
func (t *turn) budgets(op *workflows.Operation) []workflows.Budget {
	m := t.Mandate
	if m == nil || m.Budget == nil || op.Inputs.Get(m.Budget.Sum) == nil {
		return op.Budgets
	}
	most, _ := match.ParseNumber(m.Budget.Max) // CheckScope has read it.
	return append([]workflows.Budget{{Name: m.Delegation, Sum: m.Budget.Sum, Max: most, Per: limits.DelegationCeiling, By: byDelegation}}, op.Budgets...)
}
