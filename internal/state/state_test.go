package state_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// decoder appends x to a cache, counts its calls, and gives a row of the cache times the count.
func decoder(width int) []byte {
	return onnxtest.New(21).
		Input("x", tensor.F32, "batch", "new", width).Input("row", tensor.I64).
		Input("past.cache", tensor.F32, "batch", "past", width).Input("past.count", tensor.F32).
		Constant("one", tensor.Scalar[float32](1)).
		Node("Concat", "past.cache x", "next.cache", onnxtest.Attrs{"axis": 1}).Node("Add", "past.count one", "next.count", nil).
		Node("Gather", "next.cache row", "picked", onnxtest.Attrs{"axis": 1}).Node("Mul", "picked next.count", "y", nil).
		Output("next.cache", "y", "next.count").Bytes()
}

func open(t *testing.T, model []byte, opts []compiler.Option, run ...eyrie.Option) *eyrie.Session {
	sess := must(eyrie.NewSession(must(compiler.Compile(t.Context(), model, append(opts, compiler.WithState("past.*", "next.*"))...)), run...))
	t.Cleanup(func() { must(0, sess.Close()) })
	return sess
}

func TestStateFeedsTheNextCall(t *testing.T) {
	for name, opts := range map[string][]compiler.Option{
		"cpu": nil, "vmvx": {compiler.WithTarget("vmvx")},
		"address": {compiler.WithSanitizer("address")}, "memory": {compiler.WithSanitizer("memory")}, "thread": {compiler.WithSanitizer("thread")},
	} {
		t.Run(name, func(t *testing.T) { converse(t, open(t, decoder(1), opts)) })
	}
	converse(t, open(t, decoder(1), nil, eyrie.WithGuardPages()))
}

func converse(t *testing.T, sess *eyrie.Session) {
	expect := func(sess *eyrie.Session, x string, row int64, want string) {
		t.Helper()
		out, err := sess.Run(t.Context(), eyrie.Values{"x": must(tensor.Parse(x)), "row": tensor.Scalar(row)})
		if got := fmt.Sprint(out, err); !strings.Contains(got, want) {
			t.Errorf("%s, row %d: got %s, want %s", x, row, got, want)
		}
	}
	expect(sess, "2x2x1xf32=1 2 3 4", 1, "map[y:2x1xf32=[2][4]]")
	expect(sess, "2x1x1xf32=5 6", 0, "[2][6]")
	expect(sess, "2x1x1xf32=0 0", 9, "index 9 is out of range")
	expect(sess, "1x1x1xf32=0", 0, `state "past.cache" has a size of 2 where these inputs need 1`)
	expect(sess.WithState(sess.NewState()), "1x1x1xf32=9", 0, "[9]")
	expect(sess, "2x1x1xf32=7 8", 3, "[21][24]")
	expect(sess, "2x0x1xf32=", 2, "[20][24]")
	sess.State().Reset()
	expect(sess, "1x1x1xf32=9", -1, "[9]")
}

func TestABatchMayHaveANameInEachInput(t *testing.T) {
	sess := open(t, onnxtest.New(21).
		Input("x", tensor.F32, "a", "new").Input("past.h", tensor.F32, "b", 1).Input("past.c", tensor.F32, "c", 1).Input("past.all", tensor.F32, "d", "past").
		Node("Concat", "past.all x", "next.all", onnxtest.Attrs{"axis": 1}).
		Constant("last", must(tensor.Parse("1xi64=1"))).Node("ReduceSum", "next.all last", "sum", nil).
		Node("Add", "past.h sum", "next.h", nil).Node("Add", "past.c next.h", "next.c", nil).Node("Neg", "next.c", "y", nil).
		Output("y", "next.h", "next.c", "next.all").Bytes(), nil)
	for _, step := range [][2]string{
		{"2x1xf32=1 2", "[-1][-2]"},
		{"1x1xf32=1", "has a size of 2 where these inputs need 1"},
		{"2x2xf32=1 1 2 2", "[-5][-10]"},
	} {
		if got := fmt.Sprint(sess.Run(t.Context(), eyrie.Values{"x": must(tensor.Parse(step[0]))})); !strings.Contains(got, step[1]) {
			t.Errorf("%s: got %s, want %s", step[0], got, step[1])
		}
	}
}

func TestACacheGrowsInPlace(t *testing.T) {
	const width, steps = 1 << 12, 200
	sess := open(t, decoder(width), nil, eyrie.WithProfiling())
	inputs := []*tensor.Tensor{must(tensor.New(tensor.F32, 2, 1, width)), tensor.Scalar[int64](0)}
	outputs := []*tensor.Tensor{must(tensor.New(tensor.F32, 2, width))}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range steps {
		must(0, sess.RunInto(t.Context(), inputs, outputs))
	}
	runtime.ReadMemStats(&after)
	if cache := uint64(steps * len(inputs[0].Bytes())); after.TotalAlloc-before.TotalAlloc > 5*cache {
		t.Errorf("a cache of %d bytes took %d", cache, after.TotalAlloc-before.TotalAlloc)
	}
	for _, d := range sess.Profile() {
		if d.Calls != steps || len(sess.Profile()) > 3 { // the new rows, the count and y
			t.Errorf("the old rows are copied: %v", sess.Profile())
		}
	}
}

func TestBadPairs(t *testing.T) {
	unsized := onnxtest.New(21).Input("s", tensor.F32, "n").Node("Neg", "s", "t", nil).Output("t").Bytes()
	for _, c := range []struct {
		model               []byte
		input, output, want string
	}{
		{decoder(1), "none*", "next.*", `no input is named "none*"`},
		{decoder(1), "past.*", "future.*", `no output is named "future.cache"`},
		{decoder(1), "row", "y", `cannot feed the input "row"`},
		{unsized, "s", "t", `nothing gives the size "n"`},
	} {
		_, err := compiler.Compile(t.Context(), c.model, compiler.WithState(c.input, c.output))
		if !errors.Is(err, compiler.ErrBadOption) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want one with %q", err, c.want)
		}
	}
}
