package check

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// ExpectPrefix starts the names of the imports that check something.
const ExpectPrefix = lower.CheckPrefix + "expect_"

// The imports that the ops call. Only Opaque has results.
const (
	ExpectTrue     = ExpectPrefix + "true"        // (x): no element is zero
	ExpectFalse    = ExpectPrefix + "false"       // (x): every element is zero
	ExpectEq       = ExpectPrefix + "eq"          // (got, want): equal bytes
	ExpectAlmostEq = ExpectPrefix + "almost_eq"   // (got, want, f64 atol, f64 rtol)
	ExpectClose    = ExpectPrefix + "close"       // (got, want, u64 least, u64 most), in ULPs
	Opaque         = lower.CheckPrefix + "opaque" // returns its arguments
)

// Dialect holds the checks, and the ops that hide a test's inputs from the compiler.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	"check.expect_true":            truth(ExpectTrue),
	"check.expect_all_true":        truth(ExpectTrue),
	"check.expect_false":           truth(ExpectFalse),
	"check.expect_eq":              ofPair(equal),
	"check.expect_eq_const":        ofConstant(equal),
	"check.expect_almost_eq":       ofPair(almostEqual(1e-4)),
	"check.expect_almost_eq_const": ofConstant(almostEqual(1e-4)),
	"check.expect_close":           ofPair(closeWithin(1)),
	"stablehlo.custom_call":        {Form: customCallForm, Operands: lower.Variadic, Lower: customCall, Compounds: lower.AsTheyAre},

	"util.unfoldable_constant":     lower.Rule{Form: hiddenConstantForm, Lower: hiddenConstant}.Whole(),
	"flow.tensor.dynamic_constant": lower.Rule{Form: hiddenConstantForm, Lower: hiddenConstant}.Whole(),
	"util.optimization_barrier":    lower.Rule{Form: syntax.Format("attrs operands attrs : types"), Operands: lower.Variadic, Lower: barrier}.Whole(),
	"flow.tensor.tie_shape":        lower.Op(tieShapeForm, lower.Variadic, func(s *lower.Site) *graph.Value { return s.Args()[0] }).Moving(),
}}

// A comparison calls the import that compares two values.
type comparison func(s *lower.Site, got, want lower.Value)

var customChecks = map[syntax.Attr]comparison{
	"check.expect_eq":        equal,
	"check.expect_almost_eq": almostEqual(1e-3),
	"check.expect_close":     closeWithin(3),
	"check.eq":               almostEqual(1e-4),
}

func truth(name string) lower.Rule {
	return lower.Rule{Form: syntax.Format("( operands ) attrs : types"), Operands: 1, Lower: func(s *lower.Site) []lower.Value {
		s.Call(name, nil, s.Arg(0))
		return nil
	}}
}

func ofPair(compare comparison) lower.Rule {
	return lower.Rule{Form: pairForm, Compounds: lower.AsTheyAre, Operands: 2, Lower: func(s *lower.Site) []lower.Value {
		compare(s, s.Operands[0], s.Operands[1])
		return nil
	}}
}

func ofConstant(compare comparison) lower.Rule {
	return lower.Rule{Form: constantForm, Compounds: lower.AsTheyAre, Operands: 1, Lower: func(s *lower.Site) []lower.Value {
		compare(s, s.Operands[0], constant(s))
		return nil
	}}
}

func customCall(s *lower.Site) []lower.Value {
	target, _ := s.Op.Attrs["call_target_name"].(string)
	compare := customChecks[target]
	if compare == nil {
		s.Unsupportedf("the target %.60q", target)
	}
	if len(s.Operands) != 2 {
		s.Failf("%s takes 2 operands, not %d", target, len(s.Operands))
	}
	if compare(s, s.Operands[0], s.Operands[1]); target == "check.eq" {
		return []lower.Value{s.Integer(tensor.Bool, 1)} // or the test has ended
	}
	return nil
}

// equal compares bytes for IREE, and for StableHLO values, so that -0 equals 0.
func equal(s *lower.Site, got, want lower.Value) {
	if s.Has(inParentheses) {
		view(asStored).expect(s, ExpectEq, got, want)
		return
	}
	almostEqual(0)(s, got, want)
}

func almostEqual(atol float64) comparison {
	return func(s *lower.Site, got, want lower.Value) {
		abs := bound(s, "atol", bound(s, "tolerance", s.Scalar(tensor.F64, atol)))
		view(asNumbers).expect(s, ExpectAlmostEq, got, want, abs, bound(s, "rtol", s.Scalar(tensor.F64, 0)))
	}
}

func closeWithin(ulps int64) comparison {
	return func(s *lower.Site, got, want lower.Value) {
		least := bound(s, "min_ulp_difference", s.Integer(tensor.U64, 0))
		view(asSteps).expect(s, ExpectClose, got, want, least, bound(s, "max_ulp_difference", s.Integer(tensor.U64, ulps)))
	}
}

// bound returns an attribute that may be left out, as a scalar of the default's type.
func bound(s *lower.Site, name string, byDefault *graph.Value) *graph.Value {
	if !s.Has(name) {
		return byDefault
	}
	number, _ := s.Op.Attrs[name].(syntax.Number)
	scalar, err := number.Scalar(byDefault.DType)
	if err != nil || !(scalar.Float(0) >= 0) {
		s.Failf("the %s of %s must be a number that is 0 or more", name, s.Op.Name)
	}
	return s.Constant(scalar)
}

func constant(s *lower.Site) lower.Value {
	value := s.Op.Attrs["value"]
	t := syntax.TypeOf(value)
	if t == nil {
		s.Failf("%s needs a value with a type", s.Op.Name)
	}
	return s.LiteralValue(value, t)
}
