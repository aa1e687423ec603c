package onnx

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var randomOperators = table{
	"Bernoulli":         {1, bernoulli},
	"Dropout":           {3, dropout},
	"Multinomial":       {1, multinomial},
	"RandomNormal":      {0, func(n *node) *graph.Value { return normal(n, declaredType(n)) }},
	"RandomNormalLike":  {1, func(n *node) *graph.Value { return normal(n, inputType(n)) }},
	"RandomUniform":     {0, func(n *node) *graph.Value { return uniform(n, declaredType(n)) }},
	"RandomUniformLike": {1, func(n *node) *graph.Value { return uniform(n, inputType(n)) }},
}

// randomness is what a model's random operators share.
type randomness struct {
	counter   *graph.Global // of the calls so far, which makes each draw anew
	calls     *graph.Value
	draws     int64    // built so far
	operators []string // that draw, each once
}

// start reads the counter, which a branch or a loop could not do. If nothing draws, the load is dead.
func (r *randomness) start(b nn.Builder) {
	r.counter = &graph.Global{Name: "calls", Initial: tensor.Scalar[int64](0)}
	r.calls = b.LoadGlobal(r.counter)
}

// finish counts this call and returns the model's globals: none unless it draws.
func (r *randomness) finish(b nn.Builder) []*graph.Global {
	if r.draws == 0 {
		return nil
	}
	b.StoreGlobal(r.counter, b.WithNumber(graph.OpAdd, r.calls, 1))
	return []*graph.Global{r.counter}
}

// randomKey returns a key that differs from call to call, and from step to step of each
// loop around the node. Nodes that name the same seed share it; all others have their own.
func (n *node) randomKey(seed uint64, seeded bool) nn.RandomKey {
	r, stream := &n.random, int64(0)
	if r.draws++; !seeded {
		seed, stream = n.options.Seed, r.draws
	}
	if !slices.Contains(r.operators, n.proto.opType) {
		r.operators = append(r.operators, n.proto.opType)
	}
	key := n.NewKey(seed)
	for _, number := range slices.Concat([]*graph.Value{n.Integer(tensor.I64, stream), r.calls}, n.iterations) {
		key = n.DeriveKey(key, number)
	}
	return key
}

// floatSeeded returns the key of an operator whose seed is a float.
func floatSeeded(n *node) nn.RandomKey {
	return n.randomKey(math.Float64bits(n.float("seed", 0)), n.attribute("seed", kindFloat) != nil)
}

func declaredType(n *node) graph.Type {
	n.required("shape", kindInts)
	return graph.Type{DType: n.typeAttribute("dtype", tensor.F32), Shape: dim.Fixed(n.ints("shape", nil)...)}
}

func inputType(n *node) graph.Type {
	return graph.Type{DType: n.typeAttribute("dtype", n.in(0).DType), Shape: n.in(0).Shape}
}

func normal(n *node, t graph.Type) *graph.Value {
	return n.Normal(floatSeeded(n), t, n.float("mean", 0), n.float("scale", 1))
}

func uniform(n *node, t graph.Type) *graph.Value {
	return n.Uniform(floatSeeded(n), t, n.float("low", 0), n.float("high", 1))
}

func bernoulli(n *node) *graph.Value {
	return n.Convert(n.Bernoulli(floatSeeded(n), n.floatInput()), inputType(n).DType)
}

func multinomial(n *node) *graph.Value {
	classes := n.Categorical(floatSeeded(n), n.floatInput(), dim.Const(n.integer("sample_size", 1)))
	return n.Convert(classes, n.typeAttribute("dtype", tensor.I32))
}

func dropout(n *node) *graph.Value {
	n.ignore("ratio", "seed") // before opset 12 there is no training mode
	y, kept := n.in(0), n.Fill(n.Scalar(tensor.Bool, 1), n.in(0).Shape)
	if ratio := dropRatio(n); ratio != nil {
		y, kept = n.Dropout(n.randomKey(uint64(n.integer("seed", 0)), n.attribute("seed", kindInt) != nil), n.floatInput(), ratio)
	}
	if n.opset < 10 {
		kept = n.Convert(kept, y.DType)
	}
	n.laterResults = []*graph.Value{kept}
	return y
}

// dropRatio returns the ratio, which is 0 outside training, or nil if it is sure to be 0.
func dropRatio(n *node) *graph.Value {
	isZero := func(v *graph.Value) bool {
		c := n.folder.Fold(v).Splat()
		return c != nil && c.Float(0) == 0
	}
	if n.optional(2) == nil || isZero(n.in(2)) {
		return nil
	}
	ratio := n.Scalar(tensor.F32, 0.5)
	if n.optional(1) != nil {
		ratio = n.scalar(1)
	}
	if isZero(ratio) {
		return nil
	}
	return n.Apply(graph.OpSelect, n.scalar(2), ratio, n.Like(ratio, 0))
}
