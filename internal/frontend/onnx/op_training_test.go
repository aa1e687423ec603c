package onnx

const training = "ai.onnx.preview.training."

var trainingCases = []nodeCase{
	{training + "Adagrad", 13, attrs{"decay_factor": 0.5, "norm_coefficient": 1.0, "epsilon": 0.0},
		"f32=10; i64=2; f32=1; f32=2; f32=16", "f32=-2; f32=25"},
	{training + "Adam", 13, attrs{"alpha": 0.5, "beta": 0.75, "epsilon": 0.0, "norm_coefficient_post": 0.5},
		"f32=1; i64=2; f32=10; f32=4; f32=2; f32=0", "f32=4.33856; f32=3; f32=4"},
	{training + "Momentum", 13, attrs{"alpha": 0.5, "beta": 0.25, "mode": "standard", "norm_coefficient": 0.0},
		"f32=1; i64=0; f32=10; f32=20; f32=4; f32=8; f32=2; f32=6", "f32=5; f32=9; f32=5; f32=11"},
	{training + "Momentum", 13, attrs{"alpha": 0.5, "beta": 0.25, "mode": "nesterov", "norm_coefficient": 0.0},
		"f32=1; i64=1; f32=10; f32=4; f32=2", "f32=5; f32=2"},
}

var trainingFaults = []nodeCase{
	{training + "Adam", 13, nil, "f32=1; i64=0; f32=1; f32=1; f32=1", "in sets of 4"},
}
