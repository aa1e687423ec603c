package pipeline_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/internal/mem"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

type (
	value  = *graph.Value
	values = []*graph.Value
	// sizes gives each named size a value.
	sizes map[string]int
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// shape takes numbers and the names of sizes.
func shape(axes ...any) dim.Shape {
	s := make(dim.Shape, len(axes))
	for i, size := range axes {
		s[i] = must(dim.Parse(fmt.Sprint(size)))
	}
	return s
}

// model writes a function.
type model struct {
	nn.Builder
	random *rand.Rand
}

func (m model) input(dtype tensor.DType, axes ...any) value {
	return m.Param(graph.Type{DType: dtype, Shape: shape(axes...)})
}

func (m model) weights(dtype tensor.DType, axes ...int) value {
	return m.Constant(graphtest.SmallNumbers(m.random, dtype, axes...))
}

func build(t testing.TB, write func(m model) values) *graph.Module {
	t.Helper()
	f := &graph.Func{Name: "main"}
	err := graph.Catch(func() {
		m := model{nn.Builder{Builder: graph.NewBuilder()}, rand.New(rand.NewPCG(1, 2))}
		f.Block = m.Finish(write(m)...)
	})
	if err != nil {
		t.Fatal(err)
	}
	for i := range f.Params {
		f.Inputs = append(f.Inputs, "x"+strconv.Itoa(i))
	}
	for i := range f.Results {
		f.Outputs = append(f.Outputs, "y"+strconv.Itoa(i))
	}
	source := &graph.Module{Funcs: []*graph.Func{f}}
	// Copying numbers the parameters first, wherever they were added.
	if err := errors.Join(f.Rewrite((*graph.Builder).Copy), source.Verify()); err != nil {
		t.Fatal(err)
	}
	return source
}

func parse(t testing.TB, text string) *graph.Module {
	t.Helper()
	source, err := graph.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// compile leaves the source as it is.
func compile(t testing.TB, source *graph.Module, target pipeline.Target) pipeline.Result {
	t.Helper()
	return compileWith(t, source, pipeline.Options{Target: target})
}

func compileWith(t testing.TB, source *graph.Module, options pipeline.Options) pipeline.Result {
	t.Helper()
	options.Sanitizer = *sanitizer
	copied := &graph.Module{Globals: source.Globals}
	for _, f := range source.Funcs {
		copied.Funcs = append(copied.Funcs, new(*f))
	}
	result, err := pipeline.Run(t.Context(), copied, options)
	if err != nil {
		t.Fatalf("%s: %v\n%.4000s", options.Target.Level, err, source)
	}
	return result
}

// sessions compiles for every target, and opens the modules that run here. A
// short run, which is for emulators, takes only the best of those.
func sessions(t *testing.T, source *graph.Module, targets []pipeline.Target, opts ...eyrie.Option) map[string]*eyrie.Session {
	t.Helper()
	open := map[string]*eyrie.Session{}
	for _, target := range slices.Backward(targets) {
		if testing.Short() && (len(open) > 0 || !target.RunsHere()) {
			continue
		}
		if result := compile(t, source, target); target.RunsHere() {
			open[target.Level] = session(t, result, opts...)
			if target.Kind == pipeline.CPU && !testing.Short() {
				open[target.Level+" with guard pages"] = session(t, result, eyrie.WithGuardPages())
			}
		}
	}
	return open
}

func session(t *testing.T, result pipeline.Result, opts ...eyrie.Option) *eyrie.Session {
	sess := must(eyrie.NewSession(result.Public(), opts...))
	t.Cleanup(func() { must(0, sess.Close()) })
	return sess
}

// guarded copies x to just after, or just before, a page that faults when touched.
func guarded(t *testing.T, x *tensor.Tensor, atEnd bool) *tensor.Tensor {
	block, err := mem.Guarded(x.Bytes(), mem.Side(atEnd))
	if errors.Is(err, errors.ErrUnsupported) { // only vmvx runs there, and it checks every access
		return x.Clone()
	}
	must(0, err)
	t.Cleanup(block.Free)
	return must(tensor.FromBytes(x.DType(), block.Bytes(), x.Shape()...))
}

// call runs a session with every tensor starting at a guard page, or else ending at one.
func call(t *testing.T, sess *eyrie.Session, inputs []*tensor.Tensor, atEnd bool) ([]*tensor.Tensor, error) {
	t.Helper()
	outputs, err := sess.NewOutputs(inputs)
	if err != nil {
		return nil, err
	}
	for i, out := range outputs {
		outputs[i] = guarded(t, out, atEnd)
		for j := range outputs[i].Bytes() {
			outputs[i].Bytes()[j] = 0x5a // shows an element that nothing writes
		}
	}
	placed := slices.Clone(inputs)
	for i, in := range inputs {
		placed[i] = guarded(t, in, atEnd)
	}
	err = sess.RunInto(t.Context(), placed, outputs)
	for i, in := range inputs {
		if !slices.Equal(placed[i].Bytes(), in.Bytes()) {
			t.Fatalf("the call changed input %d", i)
		}
	}
	return outputs, err
}

// A judge says how an output differs from the reference's, if it does.
type judge func(got, want *tensor.Tensor) error

func within(tolerance tensor.Tolerance) judge {
	return func(got, want *tensor.Tensor) error { return tensor.Compare(got, want, tolerance) }
}

var exactly = within(tensor.Tolerance{})

// check compiles once, and compares with the reference on small whole numbers at each set of sizes.
func check(t *testing.T, source *graph.Module, differs judge, at ...sizes) {
	t.Helper()
	if len(at) == 0 {
		at = []sizes{nil}
	}
	c := newChecker(t, source, differs, pipeline.Targets())
	for _, s := range at {
		c.agree(graphtest.Inputs(source.Funcs[0], s)...)
	}
}

// checkCalls is like check for given inputs.
func checkCalls(t *testing.T, source *graph.Module, differs judge, calls ...[]*tensor.Tensor) {
	t.Helper()
	c := newChecker(t, source, differs, pipeline.Targets())
	for _, inputs := range calls {
		c.agree(inputs...)
	}
}

// checker keeps a session of each target in step with the reference.
type checker struct {
	*testing.T
	source  *graph.Module
	differs judge
	open    map[string]*eyrie.Session
	oracle  *reference.Evaluator
}

func newChecker(t *testing.T, source *graph.Module, differs judge, targets []pipeline.Target) checker {
	t.Helper()
	return checker{t, source, differs, sessions(t, source, targets), reference.NewEvaluator(source)}
}

func (c checker) agree(inputs ...*tensor.Tensor) {
	c.Helper()
	var want []*tensor.Tensor
	for _, atEnd := range []bool{false, true} {
		if !atEnd || len(c.source.Globals) > 0 {
			want = must(c.oracle.Run(c.source.Funcs[0], inputs))
		}
		for level, sess := range c.open {
			got, err := call(c.T, sess, inputs, atEnd)
			for i := 0; err == nil && i < len(want); i++ {
				if err = c.differs(got[i], want[i]); err != nil {
					err = fmt.Errorf("output %d: %w", i, err)
				}
			}
			if err != nil {
				c.Fatalf("%s: %v\ninputs %.60s\n%.4000s", level, err, inputs, c.source)
			}
		}
	}
}

// refuse expects a call to fail with a message that holds want.
func (c checker) refuse(want string, inputs ...*tensor.Tensor) {
	c.Helper()
	for level, sess := range c.open {
		for _, atEnd := range []bool{false, true} {
			if _, err := call(c.T, sess, inputs, atEnd); err == nil || !strings.Contains(err.Error(), want) {
				c.Errorf("%s: got error %v, want one with %q", level, err, want)
			}
		}
	}
}

// each returns a set of sizes for each value of one name.
func each(name string, numbers ...int) []sizes {
	all := make([]sizes, len(numbers))
	for i, n := range numbers {
		all[i] = sizes{name: n}
	}
	return all
}

func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too much work for a short run")
	}
}

func exactChecker(t *testing.T, source *graph.Module) checker {
	t.Helper()
	return newChecker(t, source, exactly, pipeline.Targets())
}

func literals(texts ...string) []*tensor.Tensor {
	tensors := make([]*tensor.Tensor, len(texts))
	for i, text := range texts {
		tensors[i] = must(tensor.Parse(text))
	}
	return tensors
}
