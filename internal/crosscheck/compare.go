package crosscheck

import (
	"fmt"
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// roundingOf is the relative error that rounding may build up to in a model that
// computes in a type. Real f32 models reach 1e-6 to 1e-5.
var roundingOf = map[tensor.DType]float64{tensor.F64: 1e-10, tensor.F32: 1e-4, tensor.F16: 1e-2, tensor.BF16: 5e-2}

// DefaultTolerance suits the least precise type that the function computes in, or may be compiled to.
func DefaultTolerance(f *graph.Func, allowed ...tensor.DType) tensor.Tolerance {
	rel := 0.0
	for _, t := range allowed {
		rel = max(rel, roundingOf[t])
	}
	for _, n := range f.Nodes {
		for _, v := range n.Results {
			if n.Op != graph.OpConstant && !n.Op.IsView() {
				rel = max(rel, roundingOf[v.DType])
			}
		}
	}
	return tensor.Tolerance{Abs: rel / 1000, Rel: rel} // Abs is for sums that cancel
}

// compare applies the tolerance to root mean squares, since the error of a sum
// follows the size of its terms, not its own. Integers, NaNs and infinities must match exactly.
func compare(got, want *tensor.Tensor, tolerance tensor.Tolerance) error {
	if err := tensor.Compare(got, want, tensor.Tolerance{Abs: math.Inf(1)}); err != nil || !want.DType().IsFloat() {
		return err
	}
	var size, distance float64
	scale := 1 / math.Sqrt(float64(want.Len()))
	for i := range want.Len() {
		if x := want.Float(i); !math.IsNaN(x) && !math.IsInf(x, 0) {
			size, distance = math.Hypot(size, x*scale), math.Hypot(distance, (got.Float(i)-x)*scale)
		}
	}
	allowed := tolerance.Abs + tolerance.Rel*size
	if distance > allowed {
		if err := tensor.Compare(got, want, tensor.Tolerance{Abs: allowed}); err != nil {
			return fmt.Errorf("%w (relative L2 error %.2g, rtol %g)", err, distance/size, tolerance.Rel)
		}
	}
	return compareEach(got, want, tolerance, size)
}

// outlierFactor is how far past the tolerance one element may be. The worst of
// a billion normally distributed errors is about 6 times their root mean square.
const outlierFactor = 10

// compareEach finds the few wrong elements that a mean over many would hide.
func compareEach(got, want *tensor.Tensor, tolerance tensor.Tolerance, size float64) error {
	err := tensor.CompareFunc(got, want, func(i int) bool {
		x := want.Float(i)
		return math.IsNaN(x) || math.IsInf(x, 0) || // these have been matched
			math.Abs(got.Float(i)-x) <= outlierFactor*(tolerance.Abs+tolerance.Rel*max(size, math.Abs(x)))
	})
	if err != nil {
		return fmt.Errorf("%w (more than %d times atol %g, rtol %g)", err, outlierFactor, tolerance.Abs, tolerance.Rel)
	}
	return nil
}
