package pipeline_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// scatters change data of [5, 600] at indices of [n], which the tests fill from -4 to 4.
var scatters = map[string]func(m model, data, indices value) values{
	"rows": func(m model, data, indices value) values {
		return values{m.ScatterRows(data, indices, m.input(f32, "n", 600), 0, nn.MergeReplace)}
	},
	"columns": func(m model, data, indices value) values {
		return values{m.ScatterRows(data, indices, m.input(f32, 5, "n"), 1, nn.MergeAdd)}
	},
	"in place, twice": func(m model, data, indices value) values {
		once := m.ScatterRows(m.Square(data), indices, m.input(f32, "n", 600), 0, nn.MergeAdd)
		return values{m.Relu(m.ScatterRows(once, indices, m.input(f32, 5, "n"), 1, nn.MergeMin))}
	},
	"into data that is read later": func(m model, data, indices value) values {
		square := m.Square(data)
		return values{m.Apply(graph.OpSub, m.ScatterRows(square, indices, m.Take(square, indices, 0), 0, nn.MergeAdd), square)}
	},
	"into a concatenation whose part is read later": func(m model, data, indices value) values {
		square := m.Square(data)
		changed := m.ScatterRows(m.Concat(1, square, data), indices, m.input(f32, 5, "n"), 1, nn.MergeReplace)
		return values{m.Apply(graph.OpSub, m.SliceAxis(changed, 1, dim.Const(0), dim.Const(600)), square)}
	},
	"inside a concatenation": func(m model, data, indices value) values {
		return values{m.Concat(1, data, m.ScatterRows(m.Relu(data), indices, m.input(f32, "n", 600), 0, nn.MergeMax))}
	},
}

func TestScatters(t *testing.T) {
	for name, write := range scatters {
		t.Run(name, func(t *testing.T) {
			source := build(t, func(m model) values {
				m.Loc = graph.Loc{Node: "write"}
				return write(m, m.input(f32, 5, 600), m.input(tensor.I64, "n"))
			})
			c := exactChecker(t, source)
			for _, n := range []int{0, 1, 21} {
				c.agree(graphtest.Inputs(source.Funcs[0], sizes{"n": n})...)
			}
			inputs := graphtest.Inputs(source.Funcs[0], sizes{"n": 3})
			for _, bad := range []int64{1200, -1201, 1 << 32, -1 << 63} {
				inputs[1].SetInt(2, bad)
				c.refuse(`node "write": index `+inputs[1].ElementString(2)+" is out of range", inputs...)
			}
		})
	}
}

func TestScans(t *testing.T) {
	check(t, build(t, func(m model) (all values) {
		x := m.input(f32, 9, "n", "m")
		for axis := range 3 {
			all = append(all, m.CumSum(m.Relu(x), axis), m.Accumulate(graph.OpAdd, x, axis, nn.Running{Exclusive: true, Reverse: true}))
		}
		return all
	}), exactly, sizes{"n": 3, "m": 301}, sizes{"n": 70, "m": 1}, sizes{"n": 0, "m": 4}, sizes{"n": 2, "m": 0})
}

// unsorted has ties, both zeros, infinities and NaN.
func unsorted(rows, length int) *tensor.Tensor {
	x, random := must(tensor.New(f32, rows, length)), rand.New(rand.NewPCG(3, 4))
	special := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1)}
	for i := range x.Len() {
		if x.SetFloat(i, float64(random.IntN(length)-length/2)); random.IntN(50) == 0 {
			x.SetFloat(i, special[random.IntN(len(special))])
		}
	}
	return x
}

// The sizes lie on both sides of a vector, of a sorted run and of the longest list that is filled by insertion.
func TestSorts(t *testing.T) {
	for _, direction := range []nn.Direction{nn.Ascending, nn.Descending} {
		c := exactChecker(t, build(t, func(m model) values {
			m.Loc = graph.Loc{Node: "top"}
			sorted, indices := m.TopK(m.input(f32, "rows", "n"), 1, m.input(f32, "k", 0).Shape[0], direction)
			return values{sorted, indices}
		}))
		for _, s := range [][3]int{
			{2, 0, 0}, {2, 9, 0}, {0, 9, 2}, {3, 1, 1}, {3, 9, 8}, {3, 9, 9}, {40, 33, 32}, {2, 999, 1}, {2, 999, 50},
			{1, 1100, 1024}, {2, 1025, 1025}, {1, 2048, 2048}, {1, 4200, 1030},
		} {
			c.agree(unsorted(s[0], s[1]), must(tensor.New(f32, s[2], 0)))
		}
		c.refuse(`node "top": cannot take 4 elements along axis 1 of [2, 3]`, literals("2x3xf32", "4x0xf32")...)
	}
}

func TestSortAcrossRows(t *testing.T) {
	check(t, build(t, func(m model) values {
		x := m.input(tensor.I64, "n", 3)
		sorted, _ := m.Sort(m.Square(x), 0, nn.Ascending)
		_, indices := m.Sort(m.Transpose(x, []int{1, 0}), 1, nn.Descending)
		return values{sorted, indices}
	}), exactly, each("n", 0, 5, 1100)...)
}

// Each line's position is read from one place in scratch, so that load must stay in the loop over lines.
func TestSortKeepsOneOfEachLine(t *testing.T) {
	check(t, parse(t, `func main(%keys: f32[16, 3], %others: i64[16, 3]) {
  %0, %1 = sort %keys, %others shape=[1] axes=[1] with=(%a: f32[], %i: i64[], %b: f32[], %j: i64[]) {
    %less = lt %a, %b
    return %less
  }
  return %1
}`), exactly)
}
