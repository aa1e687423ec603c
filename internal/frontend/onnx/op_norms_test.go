package onnx

var normCases = []nodeCase{
	{"BatchNormalization", 15, attrs{"training_mode": 1, "epsilon": 0.0, "momentum": 0.75},
		"2x1xf32=2 6; 1xf32=3; 1xf32=10; 1xf32=8; 1xf32=12", "2x1xf32=7 13; 1xf32=7; 1xf32=10"},
	{"BatchNormalization", 9, attrs{"epsilon": 0.0, "momentum": 0.5},
		"2x1xf32=2 6; 1xf32=1; 1xf32=0; 1xf32=0; 1xf32=2", "2x1xf32=-1 1; 1xf32=2; 1xf32=3; 1xf32=4; 1xf32=4"},
	{"GroupNormalization", 18, attrs{"num_groups": 2, "epsilon": 0.0}, "1x4xf32=1 3 9 5; 2xf32=2 3; 2xf32=0 10", "1x4xf32=-2 2 13 7"},
	{"GroupNormalization", 21, attrs{"num_groups": 2, "epsilon": 0.0}, "1x4x1xf32=1 3 9 5; 4xf32=1 2 3 4; 4xf32=10", "1x4x1xf32=9 12 13 6"},
	{"LpNormalization", 7, nil, "2x2xf32=3 -4 0 0", "2x2xf32=.6 -.8 0 0"},
	{"LpNormalization", 22, attrs{"p": 1, "axis": 0}, "2x1xf32=1 -3", "2x1xf32=.25 -.75"},
	{"MeanVarianceNormalization", 13, nil, "2x2x1x1xf32=40000 5 40002 5", "2x2x1x1xf32=-1 0 1 0"},
	{"MeanVarianceNormalization", 29, attrs{"axes": []int{}, "epsilon": 2.0}, "2xf32=0 4", "2xf32=-.5 .5"},
}

var normFaults = []nodeCase{
	{"GroupNormalization", 21, attrs{"num_groups": 2}, "1x3xf32=0; 3xf32=1; 3xf32=0", "into 2 groups"},
	{"GroupNormalization", 21, attrs{"num_groups": 0}, "1x3xf32=0; 3xf32=1; 3xf32=0", "into 0 groups"},
	{"LpNormalization", 22, attrs{"p": 3}, "2xf32=1", "p cannot be 3"},
}
