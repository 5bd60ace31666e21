package workflows

import (
	"errors"
	"fmt"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"

	"halfspan/workflows/match"
)

// A Rule is a condition that must hold.
type Rule struct {
	Require string
	Else    string // what the caller is told when it does not
	// Everyone makes it hold for all callers. Such a rule uses inputs only.
	Everyone bool

	program cel.Program
	inputs  []string // that it names
	// inputsOnly says that it needs no facts, subject or agent.
	inputsOnly bool
}

// CheckRules returns the else text of the first rule that does not hold. A rule that cannot be
// evaluated, as when a fact is missing, does not hold. facts are the company check's.
// agent is an API agent's name, and is empty in a browser's task.
func (o *Operation) CheckRules(values match.Values, facts map[string]string, subject, agent string) error {
	return o.checkRules(func(*Rule) bool { return true }, values, facts, subject, agent)
}

// CheckInputRules checks only the rules that use nothing but inputs, so that a task can be refused
// before the company is asked.
func (o *Operation) CheckInputRules(values match.Values) error {
	return o.checkRules(func(rule *Rule) bool { return rule.inputsOnly }, values, nil, "", "")
}

func (o *Operation) checkRules(applies func(*Rule) bool, values match.Values, facts map[string]string, subject, agent string) error {
	if len(o.Rules) == 0 {
		return nil
	}
	inputs := make(map[string]any, len(values))
	for _, in := range o.Inputs {
		if value, given := values[in.Name]; given {
			inputs[in.Name] = conditionValue(in, value)
		}
	}
	variables := map[string]any{match.InputScope: inputs, match.FactScope: mergeFacts(facts, o.Facts), "agent": agent}
	if subject != "" {
		variables["subject"] = subject
	}
	for _, rule := range o.Rules {
		if !applies(rule) {
			continue
		}
		// The evaluator's own error may quote a value, so it is not passed on.
		switch result, _, err := rule.program.Eval(variables); {
		case err != nil:
			return fmt.Errorf("%s (The rule could not be decided: something that it needs is missing or of the wrong kind.)", rule.Else)
		case result != types.True:
			return errors.New(rule.Else)
		}
	}
	return nil
}

func conditionValue(in *match.Input, value match.Value) any {
	switch in.Type {
	case match.Integer, match.Decimal:
		return toExact(types.String(value.Text))
	case match.Boolean:
		return value.Text == "true"
	case match.FileType:
		if f := value.File; f != nil {
			return map[string]any{"name": f.Name, "type": f.Type, "size": toExact(types.Int(f.Size)), "sha256": f.SHA256}
		}
	case match.List:
		items := make([]any, len(value.List))
		for i, item := range value.List {
			items[i] = conditionValue(in.Items, match.Value{Text: item})
		}
		return items
	case match.String, match.Enum:
	}
	return value.Text
}
