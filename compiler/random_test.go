package compiler_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// caller compiles a model, and returns a function that calls it on one state and gives its output y.
func caller(t *testing.T, m *onnxtest.Model, options ...compiler.Option) func(eyrie.Values) []float64 {
	t.Helper()
	mod, err := compiler.Compile(context.Background(), m.Output("y").Bytes(), options...)
	if err != nil {
		t.Fatal(err)
	}
	session, err := eyrie.NewSession(mod)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return func(inputs eyrie.Values) []float64 {
		out, err := session.Run(context.Background(), inputs)
		if err != nil {
			t.Fatal(err)
		}
		values := make([]float64, out["y"].Len())
		for i := range values {
			values[i] = out["y"].Float(i)
		}
		return values
	}
}

func TestRandomDistributions(t *testing.T) {
	const count = 20000
	type attrs = onnxtest.Attrs
	for _, c := range []struct {
		operator, inputs string
		attrs            attrs
		mean, variance   float64
	}{
		{"RandomUniform", "", attrs{"shape": []int{count}, "low": 2.0, "high": 8.0}, 5, 3},
		{"RandomUniformLike", "quarters", attrs{"dtype": tensor.F64}, 0.5, 1.0 / 12},
		{"RandomNormal", "", attrs{"shape": []int{count}, "dtype": tensor.F64, "mean": 1.0, "scale": 3.0}, 1, 9},
		{"RandomNormalLike", "quarters", nil, 0, 1},
		{"Bernoulli", "quarters", nil, 0.25, 3.0 / 16},
		{"Dropout", "quarters quarter yes", nil, 0.25, 1.0 / 48},
		{"Multinomial", "logits", attrs{"sample_size": count}, 1.25, 11.0 / 16}, // 1/4, 1/4 and 1/2
	} {
		quarters, errQuarters := tensor.FromSlice(slices.Repeat([]float32{0.25}, count), count)
		logits, errLogits := tensor.FromSlice([]float32{5, 5, 5 + math.Ln2}, 1, 3)
		if errQuarters != nil || errLogits != nil {
			t.Fatal(errQuarters, errLogits)
		}
		m := onnxtest.New(22).Constant("quarters", quarters).Constant("logits", logits).
			Constant("quarter", tensor.Scalar[float32](0.25)).Constant("yes", tensor.Scalar(true)).Node(c.operator, c.inputs, "y", c.attrs)
		var mean, variance float64
		for _, v := range caller(t, m)(nil) {
			mean, variance = mean+v/count, variance+(v-c.mean)*(v-c.mean)/count
		}
		// Both allow four standard errors of a normal distribution.
		if math.Abs(mean-c.mean) > 4*math.Sqrt(c.variance/count) || math.Abs(variance/c.variance-1) > 4*math.Sqrt(2.0/count) {
			t.Errorf("%s has mean %v and variance %v, want %v and %v", c.operator, mean, variance, c.mean, c.variance)
		}
	}
}

func TestRandomStreams(t *testing.T) {
	stream := func(attrs onnxtest.Attrs, options ...compiler.Option) []float64 {
		attrs["shape"] = []int{4}
		call := caller(t, onnxtest.New(22).Node("RandomUniform", "", "y", attrs), options...)
		return slices.Concat(call(nil), call(nil))
	}
	usual := stream(onnxtest.Attrs{})
	if slices.Equal(usual[:4], usual[4:]) {
		t.Error("two calls draw the same")
	}
	if !slices.Equal(usual, stream(onnxtest.Attrs{}, compiler.WithTarget("vmvx"))) {
		t.Error("a new state on another target does not repeat the stream")
	}
	if slices.Equal(usual, stream(onnxtest.Attrs{}, compiler.WithSeed(1))) {
		t.Error("the seed option changes nothing")
	}
	own := stream(onnxtest.Attrs{"seed": 5.0})
	if slices.Equal(own, usual) || !slices.Equal(own, stream(onnxtest.Attrs{"seed": 5.0}, compiler.WithSeed(1))) {
		t.Error("a node's own seed does not decide")
	}
}

func TestNodesAndLoopStepsDrawApart(t *testing.T) {
	two := onnxtest.Attrs{"shape": []int{2}}
	body := onnxtest.New(22).Input("i", tensor.I64).Input("more", tensor.Bool).
		Node("RandomNormal", "", "a", two).Node("RandomNormal", "", "b", two).Output("more", "both").
		Node("Concat", "a b", "both", onnxtest.Attrs{"axis": 0})
	call := caller(t, onnxtest.New(22).Constant("steps", tensor.Scalar[int64](3)).Node("Loop", "steps _", "y", onnxtest.Attrs{"body": body}))
	if drawn := slices.Sorted(slices.Values(slices.Concat(call(nil), call(nil)))); len(slices.Compact(drawn)) != 24 {
		t.Errorf("not 24 different numbers: %v", drawn)
	}
}
