package onnx

import (
	"maps"
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// operator builds every version of one ONNX operator, and returns its first result.
type operator struct {
	maxInputs int
	build     func(n *node) *graph.Value
}

const many = math.MaxInt

// A table holds operators by name, with the domain in front unless it is the standard one.
type table map[string]operator

// operators joins the tables. It is filled late because control flow refers back to it.
var operators = table{}

func init() {
	for _, t := range []table{
		basicOperators,
		mlOperators,
		visionOperators,
		signalOperators,
		serialOperators,
		controlOperators, sequenceOperators, optionalOperators,
		recurrentOperators,
		attentionOperators,
		microsoftAttentionOperators,
		microsoftLayerOperators,
		pointwiseOperators,
		statisticOperators,
		algebraOperators,
		trainingOperators,
		randomOperators,
		integerLayerOperators,
		integerOperators,
		quantizeOperators,
		packedOperators,
	} {
		maps.Copy(operators, t)
	}
}

var basicOperators = table{
	// Elementwise.
	"Abs":            primitive(graph.OpAbs),
	"Add":            primitive(graph.OpAdd),
	"And":            primitive(graph.OpAnd),
	"BitwiseAnd":     primitive(graph.OpAnd),
	"BitwiseNot":     primitive(graph.OpNot),
	"BitwiseOr":      primitive(graph.OpOr),
	"BitwiseXor":     primitive(graph.OpXor),
	"Cast":           {1, cast},
	"CastLike":       {2, castLike},
	"Ceil":           primitive(graph.OpCeil),
	"Clip":           {3, clip},
	"Cos":            primitive(graph.OpCos),
	"Div":            primitive(graph.OpDiv),
	"Equal":          primitive(graph.OpEq),
	"Erf":            primitive(graph.OpErf),
	"Exp":            primitive(graph.OpExp),
	"Floor":          primitive(graph.OpFloor),
	"Greater":        swapped(graph.OpLt),
	"GreaterOrEqual": swapped(graph.OpLe),
	"IsInf":          {1, isInf},
	"IsNaN":          unary(nn.Builder.IsNaN),
	"Less":           primitive(graph.OpLt),
	"LessOrEqual":    primitive(graph.OpLe),
	"Log":            unary(nn.Builder.Log),
	"Max":            variadic(graph.OpMax),
	"Mean":           {many, mean},
	"Min":            variadic(graph.OpMin),
	"Mod":            {2, mod},
	"Mul":            primitive(graph.OpMul),
	"Neg":            primitive(graph.OpNeg),
	"Not":            primitive(graph.OpNot),
	"Or":             primitive(graph.OpOr),
	"Pow":            dyadic(nn.Builder.Pow),
	"Reciprocal":     floatUnary(nn.Builder.Reciprocal),
	"Round":          primitive(graph.OpRound),
	"Sign":           unary(nn.Builder.Sign),
	"Sin":            primitive(graph.OpSin),
	"Sqrt":           primitive(graph.OpSqrt),
	"Sub":            primitive(graph.OpSub),
	"Sum":            {many, sum},
	"Where":          primitive(graph.OpSelect),
	"Xor":            primitive(graph.OpXor),

	// Activations.
	"Elu":         {1, elu},
	"Gelu":        {1, gelu},
	"HardSigmoid": {1, hardSigmoid},
	"HardSwish":   floatUnary(nn.Builder.HardSwish),
	"LeakyRelu":   {1, leakyRelu},
	"LogSoftmax":  softmax(nn.Builder.LogSoftmax),
	"PRelu":       dyadic(nn.Builder.PRelu),
	"Relu":        unary(nn.Builder.Relu),
	"Sigmoid":     primitive(graph.OpLogistic),
	"Softmax":     softmax(plainSoftmax),
	"Softplus":    floatUnary(nn.Builder.Softplus),
	"Tanh":        primitive(graph.OpTanh),

	// Layers.
	"AveragePool":           {1, averagePool},
	"BatchNormalization":    {5, batchNorm},
	"Conv":                  {3, conv},
	"Gemm":                  {3, gemm},
	"GlobalAveragePool":     globalPool(nn.Builder.Mean),
	"GlobalLpPool":          {1, globalLpPool},
	"GlobalMaxPool":         globalPool(folding(graph.OpMax)),
	"InstanceNormalization": {3, instanceNorm},
	"LayerNormalization":    {3, layerNorm},
	"MatMul":                dyadic(nn.Builder.MatMul),
	"MaxPool":               {1, maxPool},
	"RMSNormalization":      {2, rmsNorm},

	// Reductions, with the opset in which their axes became an input.
	"ArgMax":          argExtreme(graph.OpMax),
	"ArgMin":          argExtreme(graph.OpMin),
	"ReduceL1":        reduce(18, nn.Builder.NormL1),
	"ReduceL2":        reduce(18, nn.Builder.NormL2),
	"ReduceLogSum":    reduce(18, nn.Builder.LogSum),
	"ReduceLogSumExp": reduce(18, nn.Builder.LogSumExp),
	"ReduceMax":       reduce(18, folding(graph.OpMax)),
	"ReduceMean":      reduce(18, nn.Builder.Mean),
	"ReduceMin":       reduce(18, folding(graph.OpMin)),
	"ReduceProd":      reduce(18, folding(graph.OpMul)),
	"ReduceSum":       reduce(13, nn.Builder.Sum),
	"ReduceSumSquare": reduce(18, nn.Builder.SumSquares),

	// Sources.
	"Constant":        {0, constant},
	"ConstantOfShape": {1, constantOfShape},
	"Range":           {3, numberRange},
	"Shape":           {1, shapeOf},
	"Size":            {1, sizeOf},

	// Rearranging.
	"Concat":         {many, concat},
	"Expand":         {2, expand},
	"Flatten":        {1, flatten},
	"Gather":         gather(nn.Builder.Take),
	"GatherElements": gather(nn.Builder.TakeAlong),
	"GatherND":       {2, gatherND},
	"Identity":       givingItem(1, identity),
	"Pad":            {4, pad},
	"Reshape":        {2, reshape},
	"Slice":          {5, slice},
	"Split":          {2, split},
	"Squeeze":        {2, squeeze},
	"Tile":           {2, tile},
	"Transpose":      {1, transpose},
	"Trilu":          {2, trilu},
	"Unsqueeze":      {2, unsqueeze},
}
