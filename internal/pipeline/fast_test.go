package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/internal/optimize"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

// These hold the fast algorithms to their bound on data that small whole numbers cannot stand for.

// A pattern makes an element from a normal random number, its channel, and its pixel or column.
type pattern func(x float64, channel, place int) float64

func scaled(by float64) pattern { return func(x float64, _, _ int) float64 { return x * by } }

func where(holds func(channel, place int) bool, change func(x float64) float64) pattern {
	return func(x float64, channel, place int) float64 {
		if holds(channel, place) {
			return change(x)
		}
		return x
	}
}

func times(by float64) func(float64) float64  { return func(x float64) float64 { return x * by } }
func become(to float64) func(float64) float64 { return func(float64) float64 { return to } }
func someChannels(channel, _ int) bool        { return channel%13 == 1 }
func somePlaces(_, place int) bool            { return place%37 == 5 }
func someElements(channel, place int) bool    { return channel == 1 && place%37 == 5 }

var inputPatterns = map[string]pattern{
	"normal": scaled(1), "tiny": scaled(1e-20), "huge": scaled(1e20), "nearly overflowing": scaled(3e36), "denormal": scaled(1e-40),
	"rectified":        func(x float64, _, _ int) float64 { return max(x, 0) },
	"offset":           func(x float64, _, _ int) float64 { return x + 1000 },
	"outlier channels": where(someChannels, times(1e6)),
	"one outlier":      where(func(channel, _ int) bool { return channel == 2 }, times(1e6)),
	"heavy tails":      func(x float64, _, _ int) float64 { return math.Sinh(3 * x) },
	"hot pixels":       where(somePlaces, times(1e6)),
	"warm pixels":      where(somePlaces, times(14)),
	"dark pixels":      where(func(_, place int) bool { return place%64 > 8 }, become(0)),
	"few channels":     where(func(channel, place int) bool { return (channel+place)%16 != 0 }, become(0)),
	"infinities":       where(someElements, become(math.Inf(1))),
	"NaNs":             where(someElements, become(math.NaN())),
}

var weightPatterns = map[string]pattern{
	"normal": scaled(0.05), "tiny": scaled(1e-20), "huge": scaled(1e15),
	"uneven columns":  func(x float64, _, column int) float64 { return x * math.Pow(10, -float64(column%13)) / 20 },
	"dead columns":    func(x float64, _, column int) float64 { return x * float64(column%3) / 40 },
	"quiet channels":  func(x float64, channel, _ int) float64 { return where(someChannels, times(1e-6))(x, channel, 0) / 20 },
	"pruned":          func(x float64, _, _ int) float64 { return x * math.Min(math.Floor(4*math.Abs(x)), 1) / 20 },
	"heavy tails":     func(x float64, _, _ int) float64 { return math.Sinh(1.5*x) / 50 },
	"sparse":          func(x float64, _, _ int) float64 { return math.Trunc(x) / 20 },
	"whole":           func(x float64, _, _ int) float64 { return math.Round(100 * x) },
	"infinite weight": where(someElements, become(math.Inf(1))),
}

// fill has a pattern's channels along axis, and counts its places along the axes before, or else after.
func (p pattern) fill(seed uint64, sizes []int, axis int, placesFirst bool) *tensor.Tensor {
	random, x := rand.New(rand.NewPCG(seed, 7)), must(tensor.New(tensor.F32, sizes...))
	after := int(dim.Fixed(sizes[axis+1:]...).Count().Guess())
	for i := range x.Len() {
		place := i % after
		if placesFirst {
			place = i / after / sizes[axis]
		}
		x.SetFloat(i, p(random.NormFloat64(), i/after%sizes[axis], place))
	}
	return x
}

func magnitudes(x *tensor.Tensor) *tensor.Tensor {
	y := must(tensor.New(tensor.F64, x.Shape()...))
	for i := range x.Len() {
		y.SetFloat(i, math.Abs(x.Float(i)))
	}
	return y
}

// A layer is linear in its input and in its weights.
type layer struct {
	name            string
	input           []any
	weights         []int // with the channels along axis 1
	apply           func(m model, x, weights value) value
	inputs          [][]int
	channelsAreLast bool
}

func convolution(name string, input []any, columns int, taps []int, window nn.Window, inputs ...[]int) layer {
	return layer{name: name, input: input, weights: slices.Concat([]int{columns, input[1].(int)}, taps), inputs: inputs,
		apply: func(m model, x, weights value) value {
			var windows []nn.Window
			for _, n := range taps {
				window.Taps = dim.Const(n)
				windows = append(windows, window)
			}
			return m.Conv(x, weights, nil, windows, 1)
		}}
}

var padded = nn.Window{Stride: 1, Dilation: 1, Low: 1, High: 1}

var fastLayers = []layer{
	convolution("3x3", []any{1, 48, 15, 13}, 40, []int{3, 3}, padded, []int{1, 48, 15, 13}),
	convolution("dynamic", []any{"n", 50, "h", "w"}, 37, []int{3, 3}, padded, []int{2, 50, 9, 6}, []int{1, 50, 1, 1}, []int{0, 50, 3, 3}, []int{1, 50, 2, 17}),
	convolution("blocks of tiles", []any{2, 21, 23, 26}, 19, []int{3, 3}, padded, []int{2, 21, 23, 26}),
	convolution("unpadded 5x5", []any{1, 32, 16, 17}, 32, []int{5, 5}, nn.Window{Stride: 1, Dilation: 1}, []int{1, 32, 16, 17}),
	convolution("dilated", []any{1, 48, 15, 16}, 48, []int{3, 3}, nn.Window{Stride: 1, Dilation: 2, Low: 2, High: 2}, []int{1, 48, 15, 16}),
	convolution("dilated past the image", []any{1, 48, "h", "w"}, 48, []int{3, 3}, nn.Window{Stride: 1, Dilation: 3, Low: 5, High: 4},
		[]int{1, 48, 2, 14}, []int{1, 48, 7, 1}),
	convolution("strided", []any{1, 64, "h", "w"}, 96, []int{5, 5}, nn.Window{Stride: 2, Dilation: 1, Low: 2, High: 2}, []int{1, 64, 9, 10}),
	convolution("one axis", []any{"n", 96, "w"}, 80, []int{5}, nn.Window{Stride: 1, Dilation: 1, Low: 4}, []int{2, 96, 45}, []int{1, 96, 1}),
	convolution("colours", []any{1, 3, 41, 46}, 64, []int{7, 7}, nn.Window{Stride: 2, Dilation: 1, Low: 3, High: 3}, []int{1, 3, 41, 46}),
	convolution("dynamic colours", []any{"n", 3, "h", "w"}, 70, []int{11, 10}, nn.Window{Stride: 4, Dilation: 1, Low: 2, High: 8},
		[]int{2, 3, 37, 43}, []int{1, 3, 1, 1}, []int{0, 3, 9, 9}, []int{1, 3, 4, 30}),
	{name: "paired", input: []any{"n", 160}, weights: []int{261, 160}, inputs: [][]int{{45, 160}, {1, 160}, {7, 160}, {0, 160}}, channelsAreLast: true,
		apply: func(m model, x, weights value) value { return m.Dot(x, m.Transpose(weights, []int{1, 0}), 0, 1) }},
}

func (l layer) source(t *testing.T, weights *tensor.Tensor) *graph.Module {
	return build(t, func(m model) values {
		return values{l.apply(m, m.input(weights.DType(), l.input...), m.Constant(weights))}
	})
}

// fastSessions compiles for each native target that runs here as if it had separate adders.
func fastSessions(t *testing.T, source *graph.Module) map[string]*eyrie.Session {
	targets := slices.DeleteFunc(pipeline.Targets(), func(target pipeline.Target) bool { return target.Kind != pipeline.CPU || !target.RunsHere() })
	if len(targets) == 0 {
		t.Skip("vmvx uses no fast algorithms")
	}
	for i := range targets {
		targets[i].Machine.PairedProducts = true
	}
	return sessions(t, source, targets)
}

func (l layer) check(t *testing.T, weights pattern, inputs map[string]pattern, sizes [][]int) {
	w := weights.fill(1, l.weights, 1, true)
	source, absolute := l.source(t, w), l.source(t, magnitudes(w))
	open := fastSessions(t, source)
	for name, input := range inputs {
		for _, at := range sizes {
			x := input.fill(2, at, 1, l.channelsAreLast)
			want := must(reference.Run(source, source.Funcs[0], []*tensor.Tensor{x}))[0]
			terms := must(reference.Run(absolute, absolute.Funcs[0], []*tensor.Tensor{magnitudes(x)}))[0]
			for level, sess := range open {
				if err := withinBound(must(call(t, sess, []*tensor.Tensor{x}, true))[0], want, terms); err != nil {
					t.Errorf("%s inputs %v on %s: %v", name, at, level, err)
				}
			}
		}
	}
}

func withinBound(got, want, terms *tensor.Tensor) error {
	const denormalSums = 1e-42 // each of a plain sum's terms is rounded to a multiple of 1e-45
	for i := range want.Len() {
		x, y, size := got.Float(i), want.Float(i), terms.Float(i)
		same := x == y || math.IsNaN(x) && math.IsNaN(y)
		mayOverflow := size > math.MaxFloat32 && !math.IsInf(size, 0) // in some orders of the sum
		if !same && !mayOverflow && (math.IsInf(size, 0) || !(math.Abs(x-y) <= 1e-4*size+denormalSums)) {
			return fmt.Errorf("element %d is %g, not %g, and its terms' magnitudes sum to %g", i, x, y, size)
		}
	}
	return nil
}

func TestFastAlgorithmsOnAnyShape(t *testing.T) {
	t.Parallel()
	for _, l := range fastLayers {
		t.Run(l.name, func(t *testing.T) {
			l.check(t, scaled(0.05), map[string]pattern{"normal": scaled(1), "hot": inputPatterns["hot pixels"], "warm": inputPatterns["warm pixels"]}, l.inputs)
		})
	}
}

func TestFastAlgorithmsOnAnyData(t *testing.T) {
	t.Parallel()
	slow(t)
	for _, l := range []layer{fastLayers[0], fastLayers[5], fastLayers[len(fastLayers)-3], fastLayers[len(fastLayers)-1]} {
		for name, weights := range weightPatterns {
			t.Run(l.name+"/"+name, func(t *testing.T) { l.check(t, weights, inputPatterns, l.inputs[:1]) })
		}
	}
}

// The tests above would pass if no layer were computed the fast way.
func TestWhereFastAlgorithmsAreUsed(t *testing.T) {
	t.Parallel()
	for _, target := range pipeline.Targets() {
		target.Machine.PairedProducts = true
		for _, l := range fastLayers {
			isFast := func(weights string, precision optimize.Precision) bool {
				f := l.source(t, weightPatterns[weights].fill(1, l.weights, 1, true)).Funcs[0]
				must(0, optimize.Layout(f, target.Machine, precision))
				return slices.ContainsFunc(f.Nodes, func(n *graph.Node) bool { return n.Op == graph.OpMap })
			}
			for _, weights := range []string{"normal", "uneven columns", "dead columns"} {
				if isFast(weights, optimize.Model) != (target.Kind == pipeline.CPU) {
					t.Errorf("%s with %s weights on %s: want a fast algorithm in machine code alone", l.name, weights, target.Level)
				}
			}
			if isFast("normal", optimize.Strict) || isFast("sparse", optimize.Model) || isFast("pruned", optimize.Model) || isFast("infinite weight", optimize.Model) || isFast("whole", optimize.Model) {
				t.Errorf("%s on %s has a fast algorithm that it must not", l.name, target.Level)
			}
		}
	}
}
