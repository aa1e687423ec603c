package onnx

import "slices"

// identities makes every activation x, so that the results can be worked out by hand.
func identities(count int, more attrs) attrs {
	more["activations"] = slices.Repeat([]string{"Affine"}, count)
	return more
}

const (
	halfRecurrent = "2x1x1xf32=1 3; 1x1x1xf32=1; 1x1x1xf32=.5"
	oneGRUStep    = "1x1x1xf32=1; 1x3x1xf32=.5 2 3; 1x3x1xf32=0 1 2; 1x6xf32=0 0 0 0 0 1; _; 1x1x1xf32=2"
	oneLSTMStep   = "1x1x1xf32=1; 1x4x1xf32=1 2 3 4; 1x4x1xf32=1; _; _; 1x1x1xf32=1; 1x1x1xf32=2"
)

var recurrentCases = []nodeCase{
	{"RNN", 7, nil, halfRecurrent, "2x1x1x1xf32=.76159 .99769; 1x1x1xf32=.99769"},
	{"RNN", 14, identities(1, attrs{"direction": "reverse"}), halfRecurrent, "2x1x1x1xf32=2.5 3; 1x1x1xf32=2.5"},
	{"RNN", 14, identities(1, attrs{"clip": 2.0}), halfRecurrent + "; 1x2xf32=.25 .25", "2x1x1x1xf32=1.5 2"},
	{"RNN", 14, attrs{"activations": []string{"LeakyRelu"}, "activation_alpha": []float64{.5}}, "2x1x1xf32=-4 -1; 1x1x1xf32=1; 1x1x1xf32=1", "2x1x1x1xf32=-2 -1.5"},
	{
		"RNN", 14, identities(2, attrs{"direction": "bidirectional", "layout": 1}),
		"3x2x1xf32=1 3 5 7 9 9; 2x1x1xf32=1; 2x1x1xf32=.5; _; 3xi32=2 1 0; 3x2x1xf32=0 0 2 4 6 6",
		"3x2x2x1xf32=1 2.5 3.5 3 6 7 0 0 0 0 0 0; 3x2x1xf32=3.5 2.5 6 7 0 0",
	},
	{"RNN", 14, nil, "0x1x1xf32=; 1x1x1xf32=1; 1x1x1xf32=1; _; _; 1x1x1xf32=5", "0x1x1x1xf32=; 1x1x1xf32=5"},
	{"GRU", 7, identities(2, attrs{}), oneGRUStep, "1x1x1x1xf32=11"},
	{"GRU", 22, identities(2, attrs{"linear_before_reset": 1, "hidden_size": 1}), oneGRUStep, "1x1x1x1xf32=12.5"},
	{"LSTM", 7, nil, "1x1x1xf32=1; 1x4x1xf32=0; 1x4x1xf32=0; _; _; _; 1x1x1xf32=2", "1x1x1x1xf32=.38080; 1x1x1xf32=.38080; 1x1x1xf32=1"},
	{"LSTM", 14, identities(3, attrs{}), oneLSTMStep + "; 1x3xf32=1", "1x1x1x1xf32=1120; 1x1x1xf32=1120; 1x1x1xf32=32"},
	{"LSTM", 14, identities(3, attrs{"input_forget": 1}), oneLSTMStep, "1x1x1x1xf32=24; 1x1x1xf32=24; 1x1x1xf32=8"},
}

var recurrentFaults = []nodeCase{
	{"RNN", 14, attrs{"hidden_size": 2}, halfRecurrent, "hidden_size is 2"},
	{"RNN", 14, attrs{"direction": "bidirectional"}, halfRecurrent, "R must have shape"},
	{"RNN", 14, attrs{"clip": -1.0}, halfRecurrent, "must be positive"},
	{"GRU", 14, identities(3, attrs{}), oneGRUStep, "3 activations are given"},
	{"LSTM", 14, nil, halfRecurrent, "R must have shape"},
}
