package workflows

import (
	"errors"
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/shopspring/decimal"

	"halfspan/workflows/match"
)

// exact is the only kind of number in a rule. It has no division, whose result may not be exact.
type exact struct{ number decimal.Decimal }

var exactType = types.NewObjectType("number",
	traits.ComparerType, traits.AdderType, traits.SubtractorType, traits.MultiplierType, traits.NegatorType)

func toExact(value ref.Val) ref.Val {
	switch v := value.(type) {
	case exact:
		return v
	case types.Int:
		return exact{decimal.NewFromInt(int64(v))}
	case types.String:
		if number, ok := match.ParseNumber(string(v)); ok {
			return exact{number}
		}
	}
	return types.NewErr("not a number")
}

func (e exact) with(other ref.Val, apply func(a, b decimal.Decimal) ref.Val) ref.Val {
	if o, ok := other.(exact); ok {
		return apply(e.number, o.number)
	}
	return types.NewErr("not a number")
}

func (e exact) Compare(other ref.Val) ref.Val {
	return e.with(other, func(a, b decimal.Decimal) ref.Val { return types.Int(a.Cmp(b)) })
}

func (e exact) Equal(other ref.Val) ref.Val {
	return e.with(other, func(a, b decimal.Decimal) ref.Val { return types.Bool(a.Equal(b)) })
}

func (e exact) Add(other ref.Val) ref.Val {
	return e.with(other, func(a, b decimal.Decimal) ref.Val { return exact{a.Add(b)} })
}

func (e exact) Subtract(other ref.Val) ref.Val {
	return e.with(other, func(a, b decimal.Decimal) ref.Val { return exact{a.Sub(b)} })
}

func (e exact) Multiply(other ref.Val) ref.Val {
	return e.with(other, func(a, b decimal.Decimal) ref.Val { return exact{a.Mul(b)} })
}

func (e exact) Negate() ref.Val { return exact{e.number.Neg()} }

func (e exact) Type() ref.Type { return exactType }

func (e exact) Value() any { return e.number }

func (e exact) ConvertToType(ref.Type) ref.Val { return types.NewErr("a number does not convert") }

func (e exact) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("a number does not convert")
}
