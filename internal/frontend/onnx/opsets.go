package onnx

// settledIn holds the operators that meant something else in the first opsets, and
// the opset since which they have not. The rest differed only by attributes,
// such as "broadcast", and those are refused where they appear.
var settledIn = map[string]int64{
	"BatchNormalization": 7, "Cast": 6, "Concat": 4, "Dropout": 7, "GlobalLpPool": 2, "GRU": 7, "LpPool": 2, "LSTM": 7,
	"Pad": 2, "PRelu": 7, "Reshape": 5, "RNN": 7, "Selu": 6, "Split": 2, "Tile": 6, "Upsample": 7,
}

func (n *node) checkOpset() {
	if since := settledIn[n.proto.operator()]; n.opset < since {
		n.check(unsupported("opset %d; convert the model to opset %d or later", n.opset, since))
	}
}
