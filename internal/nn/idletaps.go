package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// withoutIdleTaps drops the taps that meet nothing but padding, as those of a dilated filter
// on a small image do, and the padding that only they read. It changes the placements to match.
func (b Builder) withoutIdleTaps(filters *graph.Value, image dim.Shape, placed []placement) *graph.Value {
	for i, p := range placed {
		size, count := image[i], p.count
		if !size.IsConst() || !p.Taps.IsConst() || !count.IsConst() || count.Guess() < 1 {
			continue
		}
		// Zero is the first pixel. The first tap goes from -low to last.
		low, dilation := p.low.Guess(), int64(p.Dilation)
		last := (count.Guess()-1)*int64(p.Stride) - low
		before := min((max(-last, 0)+dilation-1)/dilation, low/dilation)
		end := min((size.Guess()+low+dilation-1)/dilation, p.Taps.Guess())
		if before >= end || end-before == p.Taps.Guess() || !isFinite(filters) {
			continue
		}
		placed[i].Taps, placed[i].low = dim.Const(end-before), dim.Const(low-before*dilation)
		placed[i].high = dim.Const(max(last+(end-1)*dilation+1-size.Guess(), 0))
		filters = b.SliceAxis(filters, 2+i, dim.Const(before), placed[i].Taps)
	}
	return filters
}

// isFinite reports whether v is a view of constant floats that all give 0 when multiplied by it.
func isFinite(v *graph.Value) bool {
	n := v.Base().From(graph.OpConstant)
	if n == nil || !v.DType.IsFloat() {
		return false
	}
	for i := range n.Tensor.Len() {
		if !(math.Abs(n.Tensor.Float(i)) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}
