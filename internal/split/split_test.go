package split_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/internal/split"
	"github.com/eyrie-ml/eyrie/tensor"
)

type tensors = []*tensor.Tensor

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func TestSegments(t *testing.T) {
	source := must(graph.Parse(`func main(%x: f32[n], %y: f32[m]) {
		%one = constant 1xf32=1
		%ones = broadcast %one axes=[0] : f32[2*n]
		%twice = concat %x, %x axes=[0]
		%late = neg %y
		%sum = add %twice, %ones
		call %sum, %one text=["show"]
		%r = call text=["read"] : f32[k]
		require offsets=[k-1] text=["nothing was read"]
		%product = mul %twice, %ones
		return %product, %late, %x
	}`))
	var got strings.Builder
	for _, step := range must(split.Split(source.Funcs[0])).Steps {
		if step.Segment != nil {
			got.WriteString(step.Segment.String())
		} else {
			got.WriteString(step.Node.Text[0] + "\n")
		}
	}
	const want = `private func "main#0"(%v0: f32[n]) {
  %0 = concat %v0, %v0 axes=[0] : f32[2*n]
  %1 = constant 1xf32=1
  %2 = broadcast %1 axes=[0] : f32[2*n]
  %3 = add %0, %2 : f32[2*n]
  return v0=%3, v1=%0
}
show
read
private func "main#2"(%v0: f32[m], %v1: f32[2*n], %v2: f32[k], %v3: f32[n]) {
  %0 = neg %v0 : f32[m]
  require offsets=[k-1] text=["nothing was read"]
  %1 = constant 1xf32=1
  %2 = broadcast %1 axes=[0] : f32[2*n]
  %3 = mul %v1, %2 : f32[2*n]
  return v0=%3, v1=%0
}
`
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}

func TestAFunctionWithoutCallsIsLeftAlone(t *testing.T) {
	if d := must(split.Split(must(graph.Parse("func f(%x: f32[]) { return %x }")).Funcs[0])); d != nil {
		t.Errorf("got the driver %v", d)
	}
}

// randomFunc works on vectors of i32, and calls the imports of [recorder].
func randomFunc(name string, seed uint64, g *graph.Global, steps int) *graph.Func {
	w := writer{graph.NewBuilder(), g, new(0)}
	pool := []*graph.Value{w.Param(vector(dim.Symbol("n"))), w.Param(vector(dim.Symbol("m"))), w.Constant(must(tensor.Parse("3xi32=4 5 6")))}
	return &graph.Func{Name: name, Inputs: []string{"x", "y"}, Outputs: []string{"a", "b", "c"}, Block: w.Finish(w.block(seed, pool, steps, 0)...)}
}

func vector(size dim.Expr) graph.Type { return graph.Type{DType: tensor.I32, Shape: dim.Shape{size}} }

type writer struct {
	*graph.Builder
	global *graph.Global
	calls  *int
}

// block writes the same for the same seed, as a loop's body must, and returns three vectors.
func (b writer) block(seed uint64, pool []*graph.Value, steps, depth int) []*graph.Value {
	random, pool := rand.New(rand.NewPCG(seed, 0)), slices.Clip(pool)
	pick := func() *graph.Value { return pool[len(pool)-1-random.IntN(min(len(pool), 8))] }
	for range steps {
		x, y, inner := pick(), pick(), random.Uint64()
		total := func() *graph.Value { return b.ReduceWith(graph.OpAdd, y, []int{0}) }
		few := func() *graph.Value {
			return b.Convert(b.Apply(graph.OpAnd, total(), b.Integer(tensor.I32, 3)), tensor.I64)
		}
		switch choice := random.IntN(14); {
		case choice == 0:
			x = b.Apply(graph.OpSub, x, b.Broadcast(total(), x.Shape, nil))
		case choice == 1:
			x = b.Emit(graph.OpConcat, graph.Attrs{Axes: []int{0}}, x, pool[random.IntN(3)])[0]
		case choice == 2:
			x = b.Emit(graph.OpSlice, graph.Attrs{Shape: x.Shape, Offsets: []dim.Expr{x.Shape[0].Plus(-1)}, Steps: []int{-1}}, x)[0]
		case choice == 3:
			x = b.Apply(graph.OpAdd, b.Iota(x.Type, 0), b.Broadcast(b.Size(tensor.I32, y.Shape[0]), x.Shape, nil))
		case choice == 4 && depth == 0:
			x = b.Apply(graph.OpXor, x, b.Broadcast(b.LoadGlobal(b.global), x.Shape, nil))
		case choice == 5 && depth == 0:
			b.StoreGlobal(b.global, total())
		case choice == 6:
			b.Require(dim.Const(100_000).Sub(x.Shape[0]), "too long: ", x.Shape[0])
		case choice == 7:
			b.Call("note", nil, x, y)
		case choice == 8:
			x = b.SliceAxis(x, 0, dim.Const(0), dim.Min(b.Measure(few())[0], x.Shape[0]))
		case choice == 9 && depth < 2:
			branch := func(seed uint64) func() []*graph.Value {
				return func() []*graph.Value { return b.block(seed, pool, 3, depth+1) }
			}
			pool = append(pool, b.If(b.Apply(graph.OpLt, few(), b.Integer(tensor.I64, 2)), branch(inner), branch(inner+1))...)
		case choice == 10 && depth < 2:
			last, stacked := b.Loop(few(), nil, []*graph.Value{x, y}, func(i *graph.Value, carried []*graph.Value) graph.Step {
				next := b.block(inner, slices.Concat(pool, carried), 3, depth+1)
				sum := b.Apply(graph.OpAdd, b.ReduceWith(graph.OpAdd, next[2], []int{0}), b.Convert(i, tensor.I32))
				more := b.Apply(graph.OpNe, b.Apply(graph.OpAnd, sum, b.Integer(tensor.I32, 7)), b.Integer(tensor.I32, 0))
				return graph.Step{Continue: more, Carried: []*graph.Value{b.Concat(0, carried[0], next[0]), next[1]}, Stacked: []*graph.Value{sum}}
			})
			pool, x = append(pool, last...), stacked[0]
		case choice == 11:
			x = b.Apply(graph.OpNeg, pool[2])
		default:
			*b.calls++
			size := dim.Symbol(fmt.Sprint("k", *b.calls))
			results := b.Call("odd", []graph.Type{vector(size), {DType: tensor.I32}}, x)
			x = b.Apply(graph.OpAdd, results[0], b.Broadcast(results[1], results[0].Shape, nil))
		}
		pool = append(pool, x)
	}
	return []*graph.Value{pick(), pick(), pick()}
}

// A recorder supplies imports, and notes their arguments.
type recorder struct{ log []string }

func (r *recorder) note(args tensors) (tensors, error) {
	r.log = append(r.log, fmt.Sprint(args))
	return nil, nil
}

// odd returns a vector's odd numbers, and how many calls there have been.
func (r *recorder) odd(args tensors) (tensors, error) {
	_, err := r.note(args)
	odd := slices.DeleteFunc(must(tensor.Data[int32](args[0].Clone())), func(n int32) bool { return n%2 == 0 })
	return tensors{must(tensor.FromSlice(odd, len(odd))), tensor.Scalar(int32(len(r.log)))}, err
}

func (r *recorder) session(t testing.TB, source *graph.Module) *eyrie.Session {
	targets := pipeline.Targets()
	result := must(pipeline.Run(t.Context(), source, pipeline.Options{Target: targets[slices.IndexFunc(targets, pipeline.Target.RunsHere)]}))
	supply := func(name string, f reference.Func) eyrie.Option {
		return eyrie.WithImport(name, func(_ context.Context, args tensors) (tensors, error) { return f(args) })
	}
	sess := must(eyrie.NewSession(result.Public(), supply("note", r.note), supply("odd", r.odd)))
	t.Cleanup(func() { must(0, sess.Close()) })
	return sess
}

// randomModule has functions with calls and, most likely, without.
func randomModule(seed uint64, steps int) *graph.Module {
	g := &graph.Global{Name: "g", Initial: tensor.Scalar[int32](3)}
	return &graph.Module{Globals: []*graph.Global{g}, Funcs: []*graph.Func{
		randomFunc("first", 3*seed, g, 2), randomFunc("main", 3*seed+1, g, steps), randomFunc("last", 3*seed+2, g, 2),
	}}
}

func TestRandomProgramsAgreeWithTheReference(t *testing.T) {
	for seed := range uint64(80) {
		var got, want recorder
		sess, source := got.session(t, randomModule(seed, 30)), randomModule(seed, 30)
		oracle := reference.NewEvaluator(source)
		oracle.Imports = map[string]reference.Func{"note": want.note, "odd": want.odd}
		for _, literals := range [][2]string{{"3xi32=1 2 7", "2xi32=5 -3"}, {"0xi32=", "1xi32=9"}} {
			inputs := tensors{must(tensor.Parse(literals[0])), must(tensor.Parse(literals[1]))}
			for _, f := range source.Funcs {
				outputs := make(tensors, 3)
				err := must(sess.Function(f.Name)).RunInto(t.Context(), inputs, outputs)
				if expected := must(oracle.Run(f, inputs)); err != nil || fmt.Sprint(outputs, got) != fmt.Sprint(expected, want) {
					t.Fatalf("seed %d: got %v after %v, %v\nwant %v after %v\n%s", seed, outputs, got, err, expected, want, f)
				}
			}
		}
	}
}

func TestARequirementFailsBetweenItsCalls(t *testing.T) {
	var r recorder
	sess := r.session(t, must(graph.Parse(`func main(%x: i32[n]) {
		%odd, %count = call %x text=["odd"] : i32[k], i32[]
		require offsets=[k-2, k] text=["only ", " are odd"]
		call %count text=["note"]
		return
	}`)))
	err := sess.RunInto(t.Context(), tensors{must(tensor.Parse("2xi32=1 2"))}, nil)
	if err == nil || err.Error() != "only 1 are odd" || len(r.log) != 1 {
		t.Errorf("got error %v after the calls %v", err, r.log)
	}
}

// The time for each step should not grow with their number.
func BenchmarkCompileAndRunManyCalls(b *testing.B) {
	for _, steps := range []int{2_000, 8_000, 32_000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			x := must(tensor.Parse("2xi32=1 2"))
			for b.Loop() {
				must(0, new(recorder).session(b, randomModule(1, steps)).RunInto(b.Context(), tensors{x, x}, make(tensors, 3)))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*steps), "µs/step")
		})
	}
}
