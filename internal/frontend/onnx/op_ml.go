package onnx

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var mlOperators = table{
	"ai.onnx.ml.ArrayFeatureExtractor":  {2, arrayFeatureExtractor},
	"ai.onnx.ml.Binarizer":              {1, binarizer},
	"ai.onnx.ml.FeatureVectorizer":      {many, featureVectorizer},
	"ai.onnx.ml.Imputer":                {1, imputer},
	"ai.onnx.ml.LabelEncoder":           {1, labelEncoder},
	"ai.onnx.ml.LinearClassifier":       {1, linearClassifier},
	"ai.onnx.ml.LinearRegressor":        {1, linearRegressor},
	"ai.onnx.ml.Normalizer":             {1, normalizer},
	"ai.onnx.ml.OneHotEncoder":          {1, oneHotEncoder},
	"ai.onnx.ml.SVMClassifier":          {1, svmClassifier},
	"ai.onnx.ml.SVMRegressor":           {1, svmRegressor},
	"ai.onnx.ml.Scaler":                 {1, scaler},
	"ai.onnx.ml.TreeEnsemble":           {1, treeEnsemble},
	"ai.onnx.ml.TreeEnsembleClassifier": {1, treeClassifier},
	"ai.onnx.ml.TreeEnsembleRegressor":  {1, treeRegressor},
	"TfIdfVectorizer":                   {1, tfIdfVectorizer},
	zipMapOperator:                      {1, zipMap},
}

// asReal converts all but doubles to float.
func (n *node) asReal(x *graph.Value) *graph.Value {
	if x.DType == tensor.F64 {
		return x
	}
	return n.Convert(x, tensor.F32)
}

// asRows takes a vector for one row.
func (n *node) asRows(x *graph.Value) *graph.Value {
	switch x.Rank() {
	case 1:
		return n.Unsqueeze(x, []int{0})
	case 2:
		return x
	}
	n.Failf("%s takes rows of features, not %s", n.proto.opType, x.Type)
	return nil
}

// features returns the input as [rows, features] of float or double.
func (n *node) features() *graph.Value { return n.asReal(n.asRows(n.in(0))) }

// tensorAttribute returns nil if there is no such attribute.
func (n *node) tensorAttribute(name string) *tensor.Tensor {
	a := n.attribute(name, kindTensor)
	if a == nil {
		return nil
	}
	t, err := a.tensor.load(n.options.ReadExternal)
	n.check(err)
	return t
}

// listAttribute returns the first of some attributes that is there, be it floats, integers or a tensor; or nil.
func (n *node) listAttribute(names ...string) (list *tensor.Tensor) {
	n.ignore(names...)
	for _, a := range n.proto.attributes {
		if !slices.Contains(names, a.name) || list != nil && list.Len() > 0 {
			continue
		}
		var err error
		switch a.kind {
		case kindInts:
			list, err = tensor.FromSlice(a.ints, len(a.ints))
		case kindFloats:
			floats := n.floats(a.name)
			list, err = tensor.FromSlice(floats, len(floats))
		case kindStrings:
			err = unsupported("strings in %q", a.name)
		default:
			list = n.tensorAttribute(a.name)
		}
		n.check(err)
	}
	return list
}

func (n *node) requiredListAttribute(names ...string) *tensor.Tensor {
	list := n.listAttribute(names...)
	if list == nil {
		n.Failf("%s lacks the attribute %q", n.proto.opType, names[0])
	}
	return list
}

// reals is listAttribute as numbers.
func (n *node) reals(names ...string) []float64 {
	list := n.listAttribute(names...)
	if list == nil {
		return nil
	}
	numbers := make([]float64, list.Len())
	for i := range numbers {
		numbers[i] = list.Float(i)
	}
	return numbers
}

func (n *node) wantLength(name string, got, want int) {
	if got != want {
		n.Failf("attribute %q has %d values, want %d", name, got, want)
	}
}

// perFeature applies op to x and an attribute that has one value, or one for each of the last axis, if it is there.
func (n *node) perFeature(op graph.Op, x *graph.Value, names ...string) *graph.Value {
	numbers := n.reals(names...)
	if len(numbers) == 0 {
		return x
	}
	return n.Apply(op, x, n.alongLastAxis(names[0], nn.ListOf(n.Builder, x.DType, numbers), x.Shape))
}

func (n *node) alongLastAxis(name string, list *graph.Value, shape dim.Shape) *graph.Value {
	if list.Shape.Count().Is(1) {
		return n.Fill(n.Reshape(list, nil), shape)
	}
	if len(shape) > 0 {
		n.RequireEqual(list.Shape[0], shape[len(shape)-1], name, " has ", list.Shape[0], " values, which does not suit ", shape)
	}
	return n.BroadcastTo(list, shape)
}

func arrayFeatureExtractor(n *node) *graph.Value {
	x, indices := n.in(0), n.in(1)
	if x.Rank() < 2 {
		x = n.asRows(x)
	}
	return n.Take(x, n.Reshape(indices, dim.Shape{indices.Shape.Count()}), x.Rank()-1)
}

func binarizer(n *node) *graph.Value {
	x := n.asReal(n.in(0))
	return n.Convert(n.Apply(graph.OpLt, n.Like(x, n.float("threshold", 0)), x), n.in(0).DType)
}

func featureVectorizer(n *node) *graph.Value {
	widths, parts := n.ints("inputdimensions", nil), slices.Clone(n.all())
	n.wantLength("inputdimensions", len(widths), len(parts))
	for i, x := range parts {
		if x.Rank() > 2 {
			x = n.Reshape(x, dim.Shape{x.Shape[0], x.Shape[1:].Count()})
		}
		x = n.Convert(n.asRows(x), tensor.F32)
		parts[i] = n.PadOrCrop(x, n.Scalar(tensor.F32, 0), dim.Fixed(0, 0), []dim.Expr{dim.Const(0), dim.Const(widths[i]).Sub(x.Shape[1])})
	}
	return n.Concat(1, parts...)
}

func imputer(n *node) *graph.Value {
	x, name := n.in(0), "imputed_value_floats"
	n.ignore(name, "imputed_value_int64s", "replaced_value_float", "replaced_value_int64")
	var missing *graph.Value
	switch replaced := n.float("replaced_value_float", 0); {
	case !x.DType.IsFloat():
		name = "imputed_value_int64s"
		missing = n.Elementwise(graph.OpEq, n.Convert(x, tensor.I64), n.Integer(tensor.I64, int64(n.integer("replaced_value_int64", 0))))
	case math.IsNaN(replaced):
		missing = n.IsNaN(x)
	default:
		missing = n.WithNumber(graph.OpEq, x, replaced)
	}
	imputed := n.Convert(n.flatConstant(n.requiredListAttribute(name)), x.DType)
	return n.Apply(graph.OpSelect, missing, n.alongLastAxis(name, imputed, x.Shape), x)
}

func (n *node) flatConstant(t *tensor.Tensor) *graph.Value {
	return n.Reshape(n.Constant(t), dim.Fixed(t.Len()))
}

func labelEncoder(n *node) *graph.Value {
	keys := n.requiredListAttribute("keys_tensor", "keys_int64s", "keys_floats", "keys_strings", "classes_strings")
	values := n.requiredListAttribute("values_tensor", "values_int64s", "values_floats", "values_strings")
	if keys.Len() != values.Len() {
		n.Failf("there are %d keys but %d values", keys.Len(), values.Len())
	}
	n.ignore("default_int64", "default_float", "default_string")
	var otherwise *graph.Value
	switch given := n.tensorAttribute("default_tensor"); {
	case given != nil:
		otherwise = n.Constant(given)
	case values.DType().IsFloat():
		otherwise = n.Scalar(values.DType(), n.float("default_float", float32(math.Copysign(0, -1))))
	default:
		otherwise = n.Convert(n.Integer(tensor.I64, int64(n.integer("default_int64", -1))), values.DType())
	}
	return n.Gather(n.Concat(0, n.flatConstant(values), n.Reshape(otherwise, dim.Fixed(1))), n.Locate(n.in(0), keys))
}

func normalizer(n *node) *graph.Value {
	norm := choice(n, "norm", "MAX", map[string]func(nn.Builder, *graph.Value, []int) *graph.Value{
		"MAX": folding(graph.OpMax), "L1": nn.Builder.NormL1, "L2": nn.Builder.NormL2,
	})
	unlessZero := func(b nn.Builder, x *graph.Value, axes []int) *graph.Value {
		length := norm(b, x, axes)
		return b.Apply(graph.OpSelect, b.WithNumber(graph.OpEq, length, 0), b.Like(length, 1), length)
	}
	return n.Convert(n.Reshape(n.DivideByNorm(n.features(), []int{1}, unlessZero), n.in(0).Shape), tensor.F32)
}

func oneHotEncoder(n *node) *graph.Value {
	categories := n.requiredListAttribute("cats_int64s", "cats_strings")
	at, all := n.Locate(n.Convert(n.in(0), tensor.I64), categories), n.Count(tensor.I32, dim.Const(categories.Len()))
	if n.integer("zeros", 1) == 0 {
		at = n.Gather(all, at) // which fails for an unknown category
	}
	return n.Convert(n.Elementwise(graph.OpEq, n.Unsqueeze(at, []int{at.Rank()}), all), tensor.F32)
}

func scaler(n *node) *graph.Value {
	return n.Convert(n.perFeature(graph.OpMul, n.perFeature(graph.OpSub, n.asReal(n.in(0)), "offset"), "scale"), tensor.F32)
}
