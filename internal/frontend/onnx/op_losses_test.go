package onnx

const logits = "3x2xf32=-1 -2 -3 -inf -5 -6"

var lossCases = []nodeCase{
	{"NegativeLogLikelihoodLoss", 13, nil, logits + "; 3xi64=1 0 0", "f32=3.33333"},
	{"NegativeLogLikelihoodLoss", 13, attrs{"ignore_index": 1, "reduction": "none"}, logits + "; 3xi32=0 1 0", "3xf32=1 0 5"},
	{"NegativeLogLikelihoodLoss", 13, attrs{"ignore_index": 99}, logits + "; 3xi64=0 99 1; 2xf32=1 3", "f32=4.75"},
	{"SoftmaxCrossEntropyLoss", 13, attrs{"reduction": "sum"}, "1x2x2xf32=0 1000 0 1001; 1x2xi64=0 1",
		"f32=1.00641; 1x2x2xf32=-.69315 -1.3133 -.69315 -.31326"},
}

var lossFaults = []nodeCase{
	{"NegativeLogLikelihoodLoss", 13, nil, logits + "; 3xi64=2", "out of range"},
	{"NegativeLogLikelihoodLoss", 13, nil, logits + "; 2xi64=0", "the targets must have shape"},
}
