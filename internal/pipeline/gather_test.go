package pipeline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/tensor"
)

// gathers read data of [5, 19] at indices of [n], which the tests fill from -4 to 4.
var gathers = map[string]func(m model, data, indices value) value{
	"rows":    func(m model, data, indices value) value { return m.Take(data, indices, 0) },
	"columns": func(m model, data, indices value) value { return m.Take(data, indices, 1) },
	"nested": func(m model, data, indices value) value {
		return m.Take(data, m.Take(m.weights(tensor.I16, 5), indices, 0), 0)
	},
	"elements": func(m model, data, indices value) value {
		return m.TakeAlong(m.Transpose(data, []int{1, 0}), m.BroadcastFrom(indices, dim.Shape{indices.Shape[0], dim.Const(5)}, 0), 0)
	},
	"of a view with no stride": func(m model, data, indices value) value {
		return m.Take(m.Reshape(m.Transpose(m.SliceAxis(data, 1, dim.Const(0), dim.Const(3)), []int{1, 0}), shape(15)), indices, 0)
	},
	"of computed data": func(m model, data, indices value) value { return m.Relu(m.Take(m.Square(data), indices, 0)) },
	"of a scalar fill": func(m model, data, indices value) value { return m.Take(m.Like(data, 2), indices, 0) },
	"in a reduction": func(m model, data, indices value) value {
		return m.ReduceWith(graph.OpAdd, m.Take(data, indices, 1), []int{1})
	},
	"on both sides of a product": func(m model, data, indices value) value {
		return m.MatMul(m.Take(data, indices, 1), m.Take(data, indices, 0))
	},
}

func TestGathers(t *testing.T) {
	for name, write := range gathers {
		t.Run(name, func(t *testing.T) {
			source := build(t, func(m model) values {
				m.Loc = graph.Loc{Node: "look up"}
				return values{write(m, m.input(f32, 5, 19), m.input(tensor.I64, "n"))}
			})
			c := exactChecker(t, source)
			for _, n := range []int{1, 8, 21} {
				inputs := graphtest.Inputs(source.Funcs[0], sizes{"n": n})
				for _, bad := range []int64{19, -20, 1 << 32, 1 << 62, -1 << 63} {
					indices := inputs[1].Clone()
					indices.SetInt(n-1, bad)
					c.refuse(`node "look up": index `+indices.ElementString(n-1)+" is out of range", inputs[0], indices)
				}
				c.agree(inputs...)
			}
			c.agree(graphtest.Inputs(source.Funcs[0], sizes{"n": 0})...)
		})
	}
}

func TestGatherAtTheEnds(t *testing.T) {
	takeBy := func(dtype tensor.DType) checker {
		return exactChecker(t, build(t, func(m model) values { return values{m.Gather(m.input(f32, "size"), m.input(dtype, "n"))} }))
	}
	signed := takeBy(tensor.I8)
	signed.agree(literals("3xf32=1 2 3", "4xi8=0 2 -1 -3")...)
	signed.refuse("index 3 is out of range for an axis of size 3", literals("3xf32", "1xi8=3")...)
	signed.refuse("index -4 is out of range for an axis of size 3", literals("3xf32", "1xi8=-4")...)
	signed.agree(literals("0xf32=", "0xi8=")...)
	signed.refuse("index 0 is out of range for an axis of size 0", literals("0xf32=", "9xi8=0")...)
	takeBy(tensor.U8).refuse("index 255 is out of range", literals("3xf32", "1xu8=255")...)
	takeBy(tensor.U32).refuse("index 4294967295 is out of range", literals("3xf32", "1xu32=4294967295")...)
	takeBy(tensor.U64).refuse("is out of range", literals("3xf32", "1xu64=18446744073709551615")...)
}

// The sizes are dynamic, so only the running kernel knows whether offsets fit in 32 bits.
func TestGatherByNarrowIndices(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Bool, tensor.U8, tensor.F16, f32, tensor.F64} {
		source := build(t, func(m model) values {
			data, indices := m.input(dtype, "rows", "columns"), m.input(tensor.I32, "n")
			flat := m.Reshape(data, dim.Shape{data.Shape.Count()})
			return values{m.Gather(data, indices, m.Reverse(indices, 0)), m.Take(flat, indices, 0)}
		})
		c := exactChecker(t, source)
		inputs := graphtest.Inputs(source.Funcs[0], sizes{"rows": 5, "columns": 7, "n": 43})
		c.agree(inputs...)
		inputs[1].SetInt(21, -36)
		c.refuse("index -36 is out of range", inputs...)
	}
}

func TestGatherReportsTheFirstBadIndex(t *testing.T) {
	c := exactChecker(t, build(t, func(m model) values { return values{m.Gather(m.weights(f32, 3), m.input(tensor.I32, "n"))} }))
	c.refuse("index 7 is out of range", literals("8xi32=0 1 2 7 8 -9 0 5")...)
}

// An index needs no check if it is held in range, but does if it may be one past.
func TestGatherByLimitedIndices(t *testing.T) {
	for limit, inRange := range map[float64]bool{3: true, 4: false} {
		for _, hold := range []func(m model, x value) value{
			func(m model, x value) value { return m.Clamp(x, 0, limit) },
			func(m model, x value) value { return m.WithNumber(graph.OpAnd, x, limit) },
			func(m model, x value) value { return m.WithNumber(graph.OpMin, m.Convert(x, tensor.U32), limit) },
		} {
			c := exactChecker(t, build(t, func(m model) values { return values{m.Gather(m.weights(f32, 4), hold(m, m.input(tensor.I32, "n")))} }))
			if inputs := literals("9xi32=0 1 2 3 -1 77 -2147483648 2147483647 4"); inRange {
				c.agree(inputs...)
			} else {
				c.refuse("index 4 is out of range", inputs...)
			}
		}
	}
}

// Each step uses the last one three times, which must not multiply the work of compiling.
func TestGathersThatFollowLinks(t *testing.T) {
	for _, size := range []any{1, "n"} {
		source := build(t, func(m model) values {
			links, at := m.input(tensor.I32, 16), m.input(tensor.I32, size)
			mask := m.Like(at, 15)
			for range 40 {
				held := m.Apply(graph.OpAnd, at, mask)
				at = m.Apply(graph.OpAdd, at, m.Apply(graph.OpAdd, m.Gather(links, held), m.Gather(m.Reverse(links, 0), held)))
			}
			return values{at}
		})
		exactChecker(t, source).agree(graphtest.Inputs(source.Funcs[0], sizes{"n": 77})...)
	}
}

func TestGatherFromNothing(t *testing.T) {
	c := exactChecker(t, build(t, func(m model) values { return values{m.Take(m.weights(f32, 0, 3), m.input(tensor.I32, "n"), 0)} }))
	c.refuse("out of range for an axis of size 0", literals("2xi32=0")...)
	c.agree(literals("0xi32=")...)
}

func TestConstantIndexOutOfRange(t *testing.T) {
	source := parse(t, `func main() {
		%data = constant 3xf32=1 2 3
		%index = constant 2xi64=0 3
		%0 = gather %data, %index @ "m.onnx":0:0 "pick"
		return %0
	}`)
	_, err := pipeline.Run(t.Context(), source, pipeline.Options{Target: pipeline.Targets()[0]})
	if err == nil || !strings.Contains(err.Error(), `node "pick": index 3 is out of range`) {
		t.Errorf("got error %v", err)
	}
}

// The table's pages are never touched but for a few, so it takes little memory.
func TestOffsetsPast32Bits(t *testing.T) {
	slow(t)
	const rows, columns, row = 1 << 18, 8960, 239680
	source := build(t, func(m model) values {
		table, rowsOf := m.input(tensor.I8, rows, columns), m.input(tensor.I32, 9)
		return values{
			m.Take(table, m.input(tensor.I32), 0),
			m.SliceAxis(table, 0, shape(row)[0], shape(1)[0]),
			m.Slice(table, shape(0, 5), shape(2, 1), []int{row, 1}),
			m.Take(m.SliceAxis(table, 1, shape(5)[0], shape(1)[0]), rowsOf, 0),
			m.Take(m.SliceAxis(table, 1, shape(5)[0], shape(1)[0]), m.Apply(graph.OpAbs, m.Convert(rowsOf, tensor.I64)), 0),
			m.Take(m.Reshape(table, shape(int64(rows*columns))), m.input(tensor.I32, 9), 0),
		}
	})
	nine := func(index int32) *tensor.Tensor { return must(tensor.FromSlice(slices.Repeat([]int32{index}, 9), 9)) }
	for level, sess := range sessions(t, source, pipeline.Targets()) {
		inputs := []*tensor.Tensor{must(tensor.New(tensor.I8, rows, columns)), nine(row), tensor.Scalar[int32](row), nine((row-rows)*columns + 5)}
		inputs[0].SetInt(row*inputs[0].Dim(1)+5, 42)
		got := must(sess.NewOutputs(inputs))
		must(0, sess.RunInto(t.Context(), inputs, got))
		if found := [...]int64{got[0].Int(5), got[1].Int(5), got[2].Int(1), got[3].Int(3), got[4].Int(3), got[5].Int(3)}; found != [...]int64{42, 42, 42, 42, 42, 42} {
			t.Errorf("%s: the gathers and slices find %d, want 42", level, found)
		}
	}
}
