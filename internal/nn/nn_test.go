package nn

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The tests here compare composites with plain loops, on random shapes.

const trials = 150

// indices yields every index into a shape, in row-major order.
func indices(shape []int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		count, _ := dim.Fixed(shape...).Count().Const()
		for position := range int(count) {
			index, rest := make([]int, len(shape)), position
			for axis, size := range slices.Backward(shape) {
				index[axis], rest = rest%size, rest/size
			}
			if !yield(position, index) {
				return
			}
		}
	}
}

func tabulate(t *testing.T, shape []int, f func(index []int) float64) *tensor.Tensor {
	result, err := tensor.New(tensor.F64, shape...)
	if err != nil {
		t.Fatal(err)
	}
	for position, index := range indices(shape) {
		result.SetFloat(position, f(index))
	}
	return result
}

func random(t *testing.T, r *rand.Rand, shape ...int) *tensor.Tensor {
	return tabulate(t, shape, func([]int) float64 { return float64(r.IntN(19) - 9) })
}

// at reads x as broadcasting does.
func at(x *tensor.Tensor, index ...int) float64 {
	position := 0
	for axis, i := range index[len(index)-x.Rank():] {
		position = position*x.Dim(axis) + i%x.Dim(axis)
	}
	return x.Float(position)
}

// check runs a composite with fixed sizes and then with the first input's dynamic.
func check(t *testing.T, want *tensor.Tensor, build func(b Builder, args []*graph.Value) *graph.Value, inputs ...*tensor.Tensor) {
	t.Helper()
	for _, dynamic := range []bool{false, true} {
		fn := &graph.Func{Name: "main", Outputs: []string{"y"}}
		err := graph.Catch(func() {
			b := Builder{graph.NewBuilder()}
			var args []*graph.Value
			for i, x := range inputs {
				declared := graph.TypeOf(x)
				for axis := range declared.Shape {
					if dynamic && i == 0 {
						declared.Shape[axis] = dim.Symbol(fmt.Sprint("n", axis))
					}
				}
				args, fn.Inputs = append(args, b.Param(declared)), append(fn.Inputs, fmt.Sprint("x", i))
			}
			fn.Block = b.Finish(build(b, args))
		})
		var got []*tensor.Tensor
		if err == nil {
			got, err = reference.Run(&graph.Module{Funcs: []*graph.Func{fn}}, fn, inputs)
		}
		if err == nil {
			err = tensor.Compare(got[0], want, tensor.Tolerance{})
		}
		if err != nil {
			t.Fatalf("dynamic %v, inputs %v: %v", dynamic, inputs, err)
		}
	}
}

func TestMatMul(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range trials {
		rows, inner, columns := 1+r.IntN(3), r.IntN(4), 1+r.IntN(3)
		var batch, left, right []int
		for range r.IntN(4) {
			x, y := 1+r.IntN(2), 1+r.IntN(2)
			batch, left, right = append(batch, max(x, y)), append(left, x), append(right, y)
		}
		if len(batch) > 0 && left[0] <= right[0] {
			left = left[1:]
		}
		x, y := random(t, r, append(left, rows, inner)...), random(t, r, append(right, inner, columns)...)
		want := tabulate(t, append(batch, rows, columns), func(index []int) (sum float64) {
			outer, i, j := slices.Clip(index[:len(batch)]), index[len(batch)], index[len(batch)+1]
			for k := range inner {
				sum += at(x, append(outer, i, k)...) * at(y, append(outer, k, j)...)
			}
			return sum
		})
		check(t, want, func(b Builder, args []*graph.Value) *graph.Value { return b.MatMul(args[0], args[1]) }, x, y)
	}
}

// sliding is a random geometry, with its padding and result sizes worked out by counting.
type sliding struct {
	windows                       []Window
	sizes, taps, counts, low, end []int
}

func randomSliding(r *rand.Rand, maxTaps int) (s sliding) {
	for range 1 + r.IntN(2) {
		taps := 1 + r.IntN(maxTaps)
		w := Window{dim.Const(taps), 1 + r.IntN(3), 1 + r.IntN(2), Padding(r.IntN(4)), r.IntN(taps), r.IntN(taps)}
		span := (taps-1)*w.Dilation + 1
		size, low, high, count := span+r.IntN(4), w.Low, w.High, 0
		for start := 0; ; start += w.Stride {
			over := start + span - (low + size + high)
			if w.Padding == Explicit && over > 0 ||
				w.Padding == Overhang && (over >= w.Stride || start >= low+size) ||
				w.Padding >= SameUpper && start >= size {
				break
			}
			count++
		}
		if total := max((count-1)*w.Stride+span-size, 0); w.Padding == SameUpper {
			low, high = total/2, (total+1)/2
		} else if w.Padding == SameLower {
			low, high = (total+1)/2, total/2
		}
		s.windows, s.sizes, s.taps = append(s.windows, w), append(s.sizes, size), append(s.taps, taps)
		s.counts, s.low, s.end = append(s.counts, count), append(s.low, low), append(s.end, size+high)
	}
	return s
}

// read returns the place that a tap of a window reads, and what lies there.
func (s sliding) read(window, tap []int) (place []int, isData, isOverhang bool) {
	isData = true
	for axis, w := range s.windows {
		i := window[axis]*w.Stride + tap[axis]*w.Dilation - s.low[axis]
		place, isData, isOverhang = append(place, i), isData && i >= 0 && i < s.sizes[axis], isOverhang || i >= s.end[axis]
	}
	return place, isData, isOverhang
}

func TestConv(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range trials {
		s, batch, groups, in, out := randomSliding(r, 3), 1+r.IntN(2), 1+r.IntN(3), 1+r.IntN(2), 1+r.IntN(2)
		x := random(t, r, append([]int{batch, groups * in}, s.sizes...)...)
		filters, bias := random(t, r, append([]int{groups * out, in}, s.taps...)...), random(t, r, groups*out)
		want := tabulate(t, append([]int{batch, groups * out}, s.counts...), func(index []int) float64 {
			sum := at(bias, index[1])
			for _, tap := range indices(append([]int{in}, s.taps...)) {
				if place, isData, _ := s.read(index[2:], tap[1:]); isData {
					sum += at(x, append([]int{index[0], index[1]/out*in + tap[0]}, place...)...) * at(filters, append([]int{index[1]}, tap...)...)
				}
			}
			return sum
		})
		check(t, want, func(b Builder, args []*graph.Value) *graph.Value {
			return b.Conv(args[0], args[1], args[2], s.windows, groups)
		}, x, filters, bias)
	}
}

func TestConvDropsTapsThatMeetOnlyPadding(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for trial := range trials {
		taps, size := 2+r.IntN(4), 1+r.IntN(4)
		w := Window{dim.Const(taps), 1 + r.IntN(3), 1 + r.IntN(4), Explicit, r.IntN(12), r.IntN(12)}
		room := size + w.Low + w.High - (taps-1)*w.Dilation - 1
		if room < 0 {
			continue
		}
		x, filter := random(t, r, 1, 1, size), random(t, r, 1, 1, taps)
		if trial%3 == 0 {
			filter.SetFloat(0, math.Inf(1)) // which makes NaN of padding, and must stay
		}
		want := tabulate(t, []int{1, 1, room/w.Stride + 1}, func(index []int) (sum float64) {
			for tap := range taps {
				pixel := 0.0
				if i := index[2]*w.Stride + tap*w.Dilation - w.Low; i >= 0 && i < size {
					pixel = x.Float(i)
				}
				sum += pixel * filter.Float(tap)
			}
			return sum
		})
		check(t, want, func(b Builder, args []*graph.Value) *graph.Value {
			return b.Conv(args[0], b.Constant(filter), nil, []Window{w}, 1)
		}, x)
	}
}

func TestPools(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range trials {
		s, countPadding := randomSliding(r, 9), r.IntN(2) == 0
		x, shape := random(t, r, append([]int{1, 2}, s.sizes...)...), append([]int{1, 2}, s.counts...)
		pool := func(index []int) (top, mean float64) {
			top, sum, count := math.Inf(-1), 0.0, 0.0
			for _, tap := range indices(s.taps) {
				place, isData, isOverhang := s.read(index[2:], tap)
				if isData {
					v := at(x, slices.Concat(index[:2], place)...)
					top, sum = max(top, v), sum+v
				}
				if isData || countPadding && !isOverhang {
					count++
				}
			}
			return top, sum / count
		}
		tops := tabulate(t, shape, func(index []int) float64 { top, _ := pool(index); return top })
		means := tabulate(t, shape, func(index []int) float64 { _, mean := pool(index); return mean })
		check(t, tops, func(b Builder, args []*graph.Value) *graph.Value { return b.MaxPool(args[0], s.windows) }, x)
		check(t, means, func(b Builder, args []*graph.Value) *graph.Value {
			return b.AveragePool(args[0], s.windows, countPadding)
		}, x)
	}
}

func TestOnlyWideOverlappingWindowsPoolByAxis(t *testing.T) {
	for _, c := range []struct {
		size, taps, stride int
		want               bool
	}{{20, 3, 1, false}, {20, 5, 1, true}, {20, 7, 2, true}, {20, 5, 5, false}, {7, 7, 1, false}} {
		p := Window{Taps: dim.Const(c.taps), Stride: c.stride, Dilation: 1}.place(dim.Const(c.size))
		if quickerByAxis([]placement{p, p}) != c.want || quickerByAxis([]placement{p}) {
			t.Errorf("wrong for %+v", c)
		}
	}
}

func TestSliceClamped(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	bounds := []int64{math.MinInt64, -7, -3, -1, 0, 1, 2, 4, 7, math.MaxInt32, math.MaxInt64}
	for range 4 * trials {
		x, step := random(t, r, r.IntN(6)), []int{-3, -1, 1, 2}[r.IntN(4)]
		start, end, size := bounds[r.IntN(len(bounds))], bounds[r.IntN(len(bounds))], int64(x.Len())
		resolve := func(i int64) int64 {
			if i < 0 {
				return i + size
			}
			return i
		}
		var kept []float64
		for i := max(resolve(start), 0); step > 0 && i < min(resolve(end), size); i += int64(step) {
			kept = append(kept, x.Float(int(i)))
		}
		for i := min(max(resolve(start), 0), size-1); step < 0 && i > max(resolve(end), -1); i += int64(step) {
			kept = append(kept, x.Float(int(i)))
		}
		want := tabulate(t, []int{len(kept)}, func(index []int) float64 { return kept[index[0]] })
		check(t, want, func(b Builder, args []*graph.Value) *graph.Value {
			return b.SliceClamped(args[0], []int{0}, []Span{{dim.Const(start), dim.Const(end), step}})
		}, x)
	}
}
