package guardian

import (
	"cmp"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"halfspan/guardian/decide"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/match"
)

// A cost is an amount that fits in a tally, and has not yet been charged to it.
type cost struct {
	key    string
	window time.Duration
	amount decimal.Decimal
}

// blockers are the uncertain dispatches that stand in the way of an operation.
type blockers struct {
	Dispatches []string `json:"dispatches,omitempty"`
}

// charges returns what the sends would cost together. It refuses them if that is more than a
// budget has left, or if an uncertain dispatch blocks one.
func (s *Site) charges(t *turn, values match.Values, quotes map[string]decide.Quote, sends []workflows.Send) ([]cost, error) {
	var costs []cost
	for _, send := range sends {
		op, subject := send.Operation, quotes[send.Operation.Name].Subject
		for _, key := range s.blockKeys(t, op, subject, values) {
			if in := store.Shared[blockers](t.Tx, key).Dispatches; len(in) > 0 {
				return nil, protocol.Refuse(protocol.UncertainDispatch, "An earlier %s, dispatch %s, may or may not have gone through.", op.Name, in[0])
			}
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

// blockKeys name what an uncertain dispatch of op blocks: op for its subject, and its inputs for everyone.
func (s *Site) blockKeys(t *turn, op *workflows.Operation, subject string, values match.Values) []string {
	if op.OnlyReads() {
		return nil
	}
	prefix := "block " + s.origin + " " + op.Name
	return []string{prefix + " by " + t.who(subject), prefix + " with " + s.hashValues(inputsOf(op, values))}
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

// block puts a dispatch's blocks in force, or lifts them.
func (t *turn) block(d *decide.Dispatch, inForce bool) {
	for _, key := range d.Blocks {
		b := store.Shared[blockers](t.Tx, key)
		b.Dispatches = slices.DeleteFunc(b.Dispatches, func(id string) bool { return id == d.ID })
		if inForce {
			b.Dispatches = append(b.Dispatches, d.ID)
		}
	}
}

// who is the subject, or failing that the most lasting thing that is known of the session.
func (t *turn) who(subject string) string { return cmp.Or(subject, t.Login.ID, t.ID) }
