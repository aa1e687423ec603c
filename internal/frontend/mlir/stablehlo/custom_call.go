package stablehlo

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// targets are the custom calls that JAX and XLA's libraries write. Only their Operands and Lower count.
var targets = func() map[string]lower.Rule {
	all := map[string]lower.Rule{
		"shape_assertion": {Operands: lower.Variadic, Lower: shapeAssertion},

		"stablehlo.dynamic_reduce_window":     withBody(nil, dynamicReduceWindow),
		"stablehlo.dynamic_rng_bit_generator": {Operands: 2, Lower: dynamicBitGenerator},
		"stablehlo.dynamic_approx_top_k":      withBody(nil, dynamicApproxTopK),
		"stablehlo.dynamic_top_k":             taking(2, withBody(nil, func(s *lower.Site) []*graph.Value { return topK(s, amounts(s, 1, 1)[0]) })),

		"ApproxTopK": withBody(nil, func(s *lower.Site) []*graph.Value {
			return approxTopK(s, s.Operands, dim.Const(backendConfig(s).Int("top_k")))
		}),
		"mhlo.topk": taking(1, withBody(nil, func(s *lower.Site) []*graph.Value { return topK(s, dim.Const(s.Fields("mhlo.attributes").Int("k"))) })),

		"cpu_lgamma_ffi":  unary(ofFloats(nn.Builder.Lgamma)),
		"cpu_digamma_ffi": unary(ofFloats(digamma)),

		"ProductOfElementaryHouseholderReflectors": lower.Op(nil, 2, reflectors),
		"lapack_sorgqr_ffi":                        lower.Op(nil, 2, reflectors),
		"lapack_dorgqr_ffi":                        lower.Op(nil, 2, reflectors),
	}
	maps.Copy(all, sharedFunctions.Ops)
	for _, letter := range []string{"s", "d", "c", "z"} {
		all["lapack_"+letter+"potrf_ffi"] = taking(1, withBody(nil, lapackCholesky))
		all["lapack_"+letter+"trsm_ffi"] = taking(2, withBody(nil, lapackSolve))
	}
	for _, annotation := range []string{
		"Sharding", "SPMDFullToShardShape", "SPMDShardToFullShape", "LayoutConstraint", "annotate_device_placement",
		"xla.sdy.FuncResultSharding", "xla.sdy.GlobalToLocalShape", "xla.sdy.LocalToGlobalShape", "xla.sdy.PropagationBarrier",
	} {
		all[annotation] = unchanged(nil)
	}
	for name, rule := range all {
		all[name] = withoutShapes(rule)
	}
	return all
}()

// withoutShapes hides the last operands with which JAX gives the results' dynamic shapes, which follow from the others anyway.
func withoutShapes(rule lower.Rule) lower.Rule {
	return lower.Rule{Operands: lower.Variadic, Compounds: rule.Compounds, Lower: func(s *lower.Site) []lower.Value {
		at, shapes := *s, axesIn(s, "indices_of_shape_operands")
		count := len(s.Operands) - len(shapes)
		if count < 0 || !slices.Equal(shapes, graph.AxisRange(count, len(s.Operands))) {
			s.Unsupportedf("shape operands that are not the last")
		}
		if at.Operands = s.Operands[:count]; rule.Operands != lower.Variadic && count != rule.Operands {
			s.Failf("%s takes %d operands, not %d", s.Op.Name, rule.Operands, count)
		}
		return rule.Lower(&at)
	}}
}

// taking returns the rule with a fixed number of operands.
func taking(operands int, rule lower.Rule) lower.Rule {
	rule.Operands = operands
	return rule
}

// unchanged is the rule for an annotation, which means nothing on one device.
func unchanged(form syntax.Form) lower.Rule {
	return lower.Rule{Form: form, Operands: lower.Variadic, Lower: func(s *lower.Site) []lower.Value { return s.Operands }}.Whole()
}

func reflectors(s *lower.Site) *graph.Value { return s.ReflectorProduct(s.Arg(0), s.Arg(1)) }

// backendConfig returns the site with a custom call's own settings as its attributes.
func backendConfig(s *lower.Site) *lower.Site {
	if s.Has("mhlo.backend_config") {
		return s.Fields("mhlo.backend_config")
	}
	return s.Fields("backend_config")
}

// shapeAssertion fails the call with a message in which {0}, {1}, ... stand for the later operands.
func shapeAssertion(s *lower.Site) []lower.Value {
	args := s.Args()
	if args[0].DType != tensor.Bool {
		s.Failf("the condition of a shape assertion is %s", args[0].Type)
	}
	if args[0].Rank() > 0 { // says nothing of shapes; IREE's tests hold a false one, and expect it to be dropped
		return nil
	}
	text, _ := s.Op.Attrs["error_message"].(string)
	pieces := strings.Split(text, "{")
	message := []any{pieces[0]}
	for _, piece := range pieces[1:] {
		name, rest, _ := strings.Cut(piece, "}")
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(args)-1 {
			message = append(message, amounts(s, 1+i, 1)[0], rest)
		} else {
			message = append(message, "{"+piece)
		}
	}
	s.Require(s.Measure(args[0])[0].Plus(-1), message...)
	return nil
}

// topK takes the largest along the last axis in the total order of floats, as XLA does.
func topK(s *lower.Site, k dim.Expr) []*graph.Value {
	x := s.Decode(s.Operands[0])
	if x.Rank() == 0 {
		s.Failf("%s has no axis to choose along", x.Type)
	}
	keys := x
	if x.DType.IsFloat() {
		keys = totalOrder(s, x)
	}
	_, indices := s.TopK(keys, x.Rank()-1, k, nn.Descending)
	return []*graph.Value{s.TakeAlong(x, indices, x.Rank()-1), s.Convert(indices, tensor.I32)}
}

func dynamicApproxTopK(s *lower.Site) []*graph.Value {
	count := len(s.Operands) / 2 * 2
	if count == len(s.Operands) {
		s.Failf("%s takes inputs, their initial values, and k", s.Op.Name)
	}
	return approxTopK(s, s.Operands[:count], amounts(s, count, 1)[0])
}

// approxTopK is exact. Its operands are the inputs and their initial values, and its result may be longer than k.
func approxTopK(s *lower.Site, operands []lower.Value, k dim.Expr) []*graph.Value {
	axis := backendConfig(s).Int("reduction_dim")
	if types := s.Op.ResultTypes; len(types) > 0 && axis >= 0 && axis < len(types[0].Shape) && types[0].Shape[axis] != syntax.Dynamic {
		k = dim.Const(types[0].Shape[axis])
	}
	return sortBy(s, operands[:len(operands)/2], s.BodyOf(calledBody(s)), axis, &k)
}
