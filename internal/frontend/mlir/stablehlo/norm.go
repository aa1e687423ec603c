package stablehlo

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// batchNorm returns the rule for an op on x and vectors with an element for each feature. Lower gets them widened.
func batchNorm(operands int, compute func(s *lower.Site, args []*graph.Value, axis int, epsilon float64) []*graph.Value) lower.Rule {
	return lower.Rule{Operands: operands, Lower: func(s *lower.Site) []lower.Value {
		args, dtype := s.Args(), s.Arg(0).DType
		s.Need(tensor.DType.IsFloat, args[0])
		axis := axisOf(s, "feature_index", args[0])
		number, _ := s.Op.Attrs["epsilon"].(syntax.Number)
		epsilon, err := number.Scalar(tensor.F32)
		if err != nil {
			s.Failf("%s needs a number as its epsilon", s.Op.Name)
		}
		for i, v := range args {
			if i > 0 && (i < 4 || v.Rank() == 1) {
				v = s.Shaped(v, "a statistic, scale or offset", args[0].Shape[axis])
			}
			args[i] = s.Widen(v)
		}
		results := compute(s, args, axis, epsilon.Float(0))
		for i, v := range results {
			results[i] = s.Convert(v, dtype)
		}
		return lower.Values(results)
	}}
}

func normInference(s *lower.Site, args []*graph.Value, axis int, epsilon float64) []*graph.Value {
	return []*graph.Value{s.BatchNorm(args[0], args[1], args[2], args[3], args[4], axis, epsilon)}
}

func normTraining(s *lower.Site, args []*graph.Value, axis int, epsilon float64) []*graph.Value {
	mean, variance := s.Moments(args[0], graph.OtherAxes(args[0].Rank(), []int{axis}))
	return []*graph.Value{s.BatchNorm(args[0], args[1], args[2], mean, variance, axis, epsilon), mean, variance}
}

func normGradient(s *lower.Site, args []*graph.Value, axis int, epsilon float64) []*graph.Value {
	same := s.SameShape(args[0], args[4])
	ofX, ofScale, ofOffset := s.BatchNormGradient(same[0], args[1], args[2], args[3], same[1], axis, epsilon)
	return []*graph.Value{ofX, ofScale, ofOffset}
}
