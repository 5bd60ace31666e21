package decide

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

// A Mandate is the agent and delegation that the session of one API call acts under.
type Mandate struct {
	Agent      string              `json:"agent"`
	Name       string              `json:"name"`
	Credential string              `json:"credential"` // a keyed hash
	Delegation string              `json:"delegation"`
	Budget     *protocol.Allowance `json:"budget,omitempty"`
}

// CheckScope refuses a scope that would not do what it seems to say to the person who reads it.
func CheckScope(site *workflows.Site, now time.Time, scope protocol.Scope) error {
	if len(scope.Operations) == 0 || !scope.Until.After(now) || scope.Until.Sub(now) > limits.DelegationCeiling {
		return protocol.Refuse(protocol.BadRequest, "A scope names at least one operation, and ends within a year.")
	}
	bounds := map[string]protocol.Bound{}
	maps.Copy(bounds, scope.Bounds)
	if b := scope.Budget; b != nil {
		if most, ok := match.ParseNumber(b.Max); !ok || most.IsNegative() {
			return protocol.Refuse(protocol.BadRequest, "The budget's max must be a plain number.")
		}
		if bound := bounds[b.Sum]; bound.Max == "" {
			bounds[b.Sum] = protocol.Bound{Max: b.Max, OneOf: bound.OneOf}
		}
	}
	unused := maps.Clone(bounds)
	for _, name := range scope.Operations {
		op := site.Operations[name]
		if op == nil || op.Call == nil {
			return protocol.Refuse(protocol.UnknownWorkflow, "%.80q is no operation of this site's API.", name)
		}
		for _, in := range op.Inputs {
			bound, bounded := bounds[in.Name]
			_, isNumber := match.ParseNumber(bound.Max)
			if bounded && (in.Sensitive || (bound.Max == "" && len(bound.OneOf) == 0) || (bound.Max != "" && (!isNumber || !in.Numeric()))) {
				return protocol.Refuse(protocol.BadRequest, "Bound input %s by one_of, or by max if it is a number. A sensitive input cannot be bounded.", in.Name)
			}
			delete(unused, in.Name)
		}
	}
	if len(unused) > 0 {
		return protocol.Refuse(protocol.BadRequest, "None of the scope's operations has the input %.80q.", slices.Sorted(maps.Keys(unused))[0])
	}
	return nil
}

// CheckBounds refuses values outside a delegation's bounds. A bounded input may not be left out,
// since the application would then choose it.
func CheckBounds(op *workflows.Operation, bounds map[string]protocol.Bound, values match.Values) error {
	for _, in := range op.Inputs {
		bound, bounded := bounds[in.Name]
		if !bounded {
			continue
		}
		value, within := values[in.Name]
		texts := value.List
		if texts == nil {
			texts = []string{value.Text}
		}
		most, hasMax := match.ParseNumber(bound.Max)
		for _, text := range texts {
			number, isNumber := match.ParseNumber(text)
			same := func(choice string) bool {
				other, ok := match.ParseNumber(choice)
				return choice == text || (in.Numeric() && ok && other.Equal(number))
			}
			within = within && (!hasMax || (isNumber && number.Abs().LessThanOrEqual(most))) && (len(bound.OneOf) == 0 || slices.ContainsFunc(bound.OneOf, same))
		}
		if !within || len(texts) == 0 {
			return protocol.Refuse(protocol.OutsideDelegation, "Input %s is outside the delegation's bounds.", in.Name)
		}
	}
	return nil
}

// Narrower returns the inputs that may be narrowed and ask for more than there is room for, each
// cut down to the most that fits. room gives what the delegation and the budgets leave.
func Narrower(op *workflows.Operation, given protocol.Inputs, room func(input string) []decimal.Decimal) protocol.Inputs {
	smaller := protocol.Inputs{}
	for _, name := range op.Narrow {
		in, ceilings := op.Inputs.Get(name), room(name)
		if in.Max != nil {
			ceilings = append(ceilings, *in.Max)
		}
		asked, ok := match.ParseNumber(strings.Trim(string(given[name]), `" `))
		if !ok || len(ceilings) == 0 {
			continue
		}
		most := decimal.Min(ceilings[0], ceilings...).Truncate(int32(in.Scale))
		if asked.GreaterThan(most) && most.IsPositive() {
			smaller[name], _ = json.Marshal(most.StringFixed(int32(in.Scale))) // A string always encodes.
		}
	}
	return smaller
}
