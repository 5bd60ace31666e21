package workflows

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/shopspring/decimal"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

// Functions that a condition is rewritten to use. All but the first only tell the checker a type.
const (
	asNumber  = "decimal"
	asNumbers = "_numbers"
	asStrings = "_strings"
)

var (
	orderings  = []string{operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals}
	arithmetic = []string{operators.Subtract, operators.Multiply, operators.Add}
)

var conditionEnv = sync.OnceValues(func() (*cel.Env, error) {
	same := cel.UnaryBinding(func(value ref.Val) ref.Val { return value })
	dyn, pair := []*cel.Type{cel.DynType}, []*cel.Type{exactType, exactType}
	options := []cel.EnvOption{
		cel.ParserExpressionSizeLimit(limits.RuleLength),
		cel.HomogeneousAggregateLiterals(),
		cel.Variable(match.InputScope, cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable(match.FactScope, cel.MapType(cel.StringType, cel.StringType)),
		cel.Variable("subject", cel.StringType),
		cel.Variable("agent", cel.StringType),
		cel.Function(asNumber, cel.Overload(asNumber, dyn, exactType, cel.UnaryBinding(toExact))),
		cel.Function(asNumbers, cel.Overload(asNumbers, dyn, cel.ListType(exactType), same)),
		cel.Function(asStrings, cel.Overload(asStrings, dyn, cel.ListType(cel.StringType), same)),
		cel.Function(operators.Negate, cel.Overload("negate_number", pair[:1], exactType)),
	}
	for _, operator := range orderings {
		options = append(options, cel.Function(operator, cel.Overload(operator+"number", pair, cel.BoolType)))
	}
	for _, operator := range arithmetic {
		options = append(options, cel.Function(operator, cel.Overload(operator+"number", pair, exactType)))
	}
	return cel.NewEnv(options...)
})

// A rewriter makes every number in a parsed condition exact, and gives each input its type.
type rewriter struct {
	rule    *Rule
	inputs  match.Inputs
	facts   []string
	source  []rune
	tree    *ast.AST
	nextID  int64
	problem error
}

// compile builds the rule's program, and returns the facts that it names.
func (r *Rule) compile(inputs match.Inputs) (facts []string, usesSubject bool, err error) {
	env, err := conditionEnv()
	if err != nil {
		return nil, false, err
	}
	parsed, issues := env.Parse(r.Require)
	if issues.Err() != nil {
		return nil, false, errors.New(issues.Errors()[0].Message)
	}
	tree := parsed.NativeRep()
	w := &rewriter{rule: r, inputs: inputs, source: []rune(r.Require), tree: tree, nextID: ast.MaxID(tree)}
	var all []ast.Expr
	uses := map[string]int{}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		all = append(all, e)
		uses[e.AsIdent()]++
	}))
	for _, e := range all {
		w.rewrite(e)
	}
	if w.problem == nil && uses[match.InputScope] != len(r.inputs) {
		w.problem = errors.New("name each input as inputs.NAME")
	}
	if w.problem != nil {
		return nil, false, w.problem
	}
	r.inputsOnly = uses[match.FactScope] == 0 && uses["subject"] == 0 && uses["agent"] == 0
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, false, errors.New(issues.Errors()[0].Message)
	}
	if !checked.OutputType().IsExactType(cel.BoolType) {
		return nil, false, errors.New("it must be true or false, such as a comparison")
	}
	r.program, err = env.Program(checked, cel.CostLimit(limits.RuleCost))
	return w.facts, uses["subject"] > 0, err
}

func (w *rewriter) rewrite(e ast.Expr) {
	switch e.Kind() {
	case ast.LiteralKind:
		w.literal(e)
	case ast.SelectKind:
		w.selection(e)
	case ast.CallKind:
		w.call(e)
	default:
	}
}

// wrap turns e into function(e).
func (w *rewriter) wrap(e ast.Expr, function string) {
	factory := ast.NewExprFactory()
	w.nextID++
	inner := factory.NewUnspecifiedExpr(w.nextID)
	inner.SetKindCase(e)
	e.SetKindCase(factory.NewCall(e.ID(), function, inner))
}

func (w *rewriter) literal(e ast.Expr) {
	var text string
	switch value := e.AsLiteral().(type) {
	case types.Int:
		text = strconv.FormatInt(int64(value), 10)
	case types.Uint:
		text = strconv.FormatUint(uint64(value), 10)
	case types.Double:
		// The digits come from the source, since the parser has already rounded them.
		span, _ := w.tree.SourceInfo().GetOffsetRange(e.ID())
		typed := string(w.source[min(int(span.Start), len(w.source)):min(int(span.Stop), len(w.source))])
		number, ok := match.ParseNumber(strings.TrimLeft(typed, "- "))
		if !ok || number.InexactFloat64() != max(float64(value), -float64(value)) {
			w.problem = errors.New("write numbers in plain digits, such as 0.5 or 1000")
		}
		if value < 0 {
			number = decimal.Zero.Sub(number)
		}
		text = number.String()
	default:
		return
	}
	e.SetKindCase(ast.NewExprFactory().NewLiteral(e.ID(), types.String(text)))
	w.wrap(e, asNumber)
}

func (w *rewriter) selection(e ast.Expr) {
	selection := e.AsSelect()
	name := selection.FieldName()
	switch selection.Operand().AsIdent() {
	case match.FactScope:
		w.facts = append(w.facts, name)
	case match.InputScope:
		in := w.inputs.Get(name)
		if in == nil {
			w.problem = fmt.Errorf("there is no input %s%s", name, suggest(name, w.inputs.Names()))
			return
		}
		w.rule.inputs = append(w.rule.inputs, name)
		if function := typeFunction(in); function != "" && !selection.IsTestOnly() {
			w.wrap(e, function)
		}
	}
}

func typeFunction(in *match.Input) string {
	switch {
	case in.Numeric():
		return asNumber
	case in.Type == match.Boolean:
		return "bool"
	case in.Type == match.String || in.Type == match.Enum:
		return "string"
	case in.Type == match.List && in.Items.Numeric():
		return asNumbers
	case in.Type == match.List && in.Items.Type != match.Boolean:
		return asStrings
	}
	return ""
}

func (w *rewriter) call(e ast.Expr) {
	name, args := e.AsCall().FunctionName(), e.AsCall().Args()
	switch {
	case name == "size":
		w.wrap(e, asNumber)
	case name == operators.Index && isCall(args[1], asNumber):
		// A position in a list is the one number that stays an int.
		args[1].SetKindCase(args[1].AsCall().Args()[0])
		w.wrap(args[1], "int")
	case slices.Contains(orderings, name) && !slices.ContainsFunc(args, isText),
		name == operators.Subtract, name == operators.Multiply, name == operators.Negate,
		(name == operators.Add || name == operators.Equals || name == operators.NotEquals) && slices.ContainsFunc(args, isNumber):
		for _, arg := range args {
			w.factsAsNumbers(arg)
		}
	}
}

// factsAsNumbers reads facts, which are text, as numbers where only a number makes sense.
func (w *rewriter) factsAsNumbers(e ast.Expr) {
	switch {
	case e.Kind() == ast.SelectKind && e.AsSelect().Operand().AsIdent() == match.FactScope:
		w.wrap(e, asNumber)
	case isCall(e, operators.Add):
		for _, arg := range e.AsCall().Args() {
			w.factsAsNumbers(arg)
		}
	}
}

func isCall(e ast.Expr, names ...string) bool {
	return e.Kind() == ast.CallKind && slices.Contains(names, e.AsCall().FunctionName())
}

func isText(e ast.Expr) bool { return isCall(e, "string") || e.Kind() == ast.LiteralKind }

func isNumber(e ast.Expr) bool {
	return isCall(e, asNumber, operators.Subtract, operators.Multiply, operators.Negate) ||
		(isCall(e, operators.Add) && slices.ContainsFunc(e.AsCall().Args(), isNumber))
}
