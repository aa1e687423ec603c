package onnx

var twoHeadsShareOne = attrs{"num_heads": 2, "kv_num_heads": 1}

const (
	// The queries are zero, so each averages the values that it sees.
	projectedToValues = "1x3x1xf32=1 3 11; 1x3xf32=0 0 1; 3xf32=0 0 1"
	unprojected       = "1x3x1xf32=0; 1x3x1xf32=1; 1x3x1xf32=2 4 12"
	groupedStep       = "1x1x2xf32=0; 1x1x1xf32=7; 1x1x1xf32=4; 1x1x1x1xf32=5; 1x1x1x1xf32=2"
)

var microsoftCases = []nodeCase{
	{"com.microsoft.Attention", 11, attrs{"num_heads": 1}, projectedToValues + "; 1xi32=2", "1x3x1xf32=3"},
	{"com.microsoft.Attention", 11, attrs{"num_heads": 1}, projectedToValues + "; 2xi32=3 1", "1x3x1xf32=8"},
	{"com.microsoft.Attention", 11, attrs{"num_heads": 1}, projectedToValues + "; 1x3xi32=0", "1x3x1xf32=6"},
	{
		"com.microsoft.Attention", 11, attrs{"num_heads": 1, "unidirectional": 1}, projectedToValues + "; _; 2x1x1x1x1xf32=9 6",
		"1x3x1xf32=4 4 6; 2x1x1x4x1xf32=9 0 0 0 6 2 4 12",
	},
	{"com.microsoft.MultiHeadAttention", 17, attrs{"num_heads": 1}, unprojected + "; 3xf32=0 0 1; 1x3xi32=1 0 1", "1x3x1xf32=8; 1x1x3x1xf32=1; 1x1x3x1xf32=3 5 13"},
	{"com.microsoft.MultiHeadAttention", 17, attrs{"num_heads": 1}, "1x1x1xf32=0; 1x1x2x1xf32=1; 1x1x2x1xf32=4 8; _; _; 1x1x1x2xf32=0 1.0986123", "1x1x1xf32=7"},
	{"com.microsoft.GroupQueryAttention", 21, twoHeadsShareOne, groupedStep + "; 1xi32=1; !i32=2", "1x1x2xf32=3; 1x1x2x1xf32=5 7; 1x1x2x1xf32=2 4"},
	{"com.microsoft.GroupQueryAttention", 21, attrs{"num_heads": 2, "kv_num_heads": 1, "local_window_size": 1}, groupedStep + "; 1xi32=1; i32=2", "1x1x2xf32=4"},
	{"com.microsoft.GroupQueryAttention", 21, twoHeadsShareOne, groupedStep + "; 1xi32=1; !i32=2; _; _; _; _; 2xf32=0 1.3862944", "1x1x2xf32=2 1"},
	{
		"com.microsoft.GroupQueryAttention", 21, attrs{"num_heads": 1, "kv_num_heads": 1, "do_rotary": 1},
		"1x2x6xf32=0 0 1 2 2 4 0 0 3 4 4 8; _; _; _; _; 1xi32=1; !i32=2; 2x1xf32=1 0; 2x1xf32=0 1",
		"1x2x2xf32=2 4 3 6; 1x1x2x2xf32=1 2 -4 3",
	},
	{"com.microsoft.RotaryEmbedding", 17, nil, "1x1x4xf32=1 2 3 4; 1xi64=1; " + turns, "1x1x4xf32=-3 -2 1 -4"},
	{"com.microsoft.RelativePositionBias", 17, attrs{"max_distance": 8}, "!4x1xf32=10 11 12 13; !i64=5; !i64=1", "1x1x5x1xf32=10 11 12 12 13"},
	{"com.microsoft.RelativePositionBias", 17, attrs{"max_distance": 8, "is_bidirectional": 1}, "!4x2xf32=0 1 2 3 4 5 6 7; !i64=2; !i64=2", "1x2x2x2xf32=0 3 1 0 4 7 5 4"},

	{"SimplifiedLayerNormalization", 14, nil, "1x2xf32=1 7; 2xf32=1 2", "1x2xf32=.2 2.8; 1x1xf32=.2"},
	{"LayerNormalization", 11, nil, "2xf32=10 30; 2xf32=1 2", "2xf32=-1 2"},
	{"com.microsoft.SkipLayerNormalization", 11, nil, "1x2xf32=1 2; 1x2xf32=0 2; 2xf32=1 2; 2xf32=5 5; 2xf32=0 1", "1x2xf32=4 7; 1x1xf32=3; 1x1xf32=.5; 1x2xf32=1 5"},
	{"com.microsoft.SkipSimplifiedLayerNormalization", 14, nil, "1x1x2xf32=1 3; 1x2xf32=0 4; 2xf32=1 2", "1x1x2xf32=.2 2.8; 1x1x1xf32=0; 1x1x1xf32=.2; 1x1x2xf32=1 7"},
	{
		"com.microsoft.EmbedLayerNormalization", 11, nil,
		"1x2xi32=1 0; 1x2xi32=0 1; 2x2xf32=1 2 3 9; 3x2xf32=0 1 2 0 9 9; 2x2xf32=0 0 5 0; 2xf32=1 2; 2xf32=0 1; 1x2xi32=1 0",
		"1x2x2xf32=-1 3 1 -1; 1xi32=1; 1x2x2xf32=3 10 8 2",
	},
	{"com.microsoft.Gelu", 11, nil, "f32=1", "f32=.84134"},
	{"com.microsoft.BiasGelu", 11, nil, "1x1xf32=3; 1xf32=-2", "1x1xf32=.84134"},
	{"com.microsoft.FastGelu", 11, nil, "f32=1", "f32=.84119"},
	{"com.microsoft.QuickGelu", 11, nil, "f32=1", "f32=.84580"},
	{"com.microsoft.BiasSplitGelu", 11, nil, "1x1x2xf32=1 0; 2xf32=1", "1x1x1xf32=1.68269"},
	{"com.microsoft.BiasAdd", 11, nil, "1x2x1xf32=1 2; 1xf32=10; 1x2x1xf32=100 200", "1x2x1xf32=111 212"},
	{"com.microsoft.BiasSoftmax", 11, attrs{"axis": 2, "is_inner_broadcast": 1}, "2x2x2xf32=0; 2x1x2xf32=0 0 0 1.0986123", "2x2x2xf32=.5 .5 .5 .5 .25 .75 .25 .75"},
	{"com.microsoft.BiasSoftmax", 11, attrs{"axis": 2, "is_inner_broadcast": 0}, "2x2x2xf32=0; 2x2xf32=0 0 0 1.0986123", "2x2x2xf32=.5 .5 .25 .75 .5 .5 .25 .75"},
	{"com.microsoft.FusedMatMul", 11, attrs{"transA": 1, "alpha": 2.0}, twoBy3 + "; 2x1xf32=1 10", "3x1xf32=82 104 126"},
	{"com.microsoft.FusedMatMul", 11, attrs{"transBatchA": 1}, "2x3x1xf32=1 2 3 4 5 6; 3x1x1xf32=1", "3x2x1xf32=1 4 2 5 3 6"},
	{"com.microsoft.FusedGemm", 11, attrs{"activation": "LeakyRelu", "activation_alpha": .5}, "2x1xf32=1 -2; 1x1xf32=3", "2x1xf32=3 -3"},
	{"com.microsoft.FusedConv", 11, attrs{"activation": "Clip", "activation_params": []float64{0, 6}}, oneTo5 + "; 1x1x3xf32=1; 1xf32=-1; 1x1x3xf32=-9 -4 0", "1x1x3xf32=0 4 6"},
	{"com.microsoft.NhwcConv", 11, nil, "1x3x2xf32=1 2 3 4 5 6; 1x2x2xf32=1 10 100 1000", "1x2x1xf32=4321 6543"},
	{"com.microsoft.GroupNorm", 11, attrs{"groups": 2, "activation": 0}, "1x1x2x2xf32=10 50 30 0; 2xf32=1 2; 2xf32=0 1", "1x1x2x2xf32=-1 3 1 -1"},
	{"com.microsoft.GroupNorm", 11, attrs{"groups": 1, "activation": 1, "channels_last": 0}, "1x1x1x2xf32=10 30; 1xf32=1; 1xf32=0", "1x1x1x2xf32=-.26894 .73106"},
}

var microsoftFaults = []nodeCase{
	{"com.microsoft.Attention", 11, attrs{"num_heads": 1}, projectedToValues + "; 5xi32=0", "one or two for each"},
	{"com.microsoft.GroupQueryAttention", 21, twoHeadsShareOne, groupedStep + "; 1xi32=0; i32=1", "a cache with spare room"},
	{"com.microsoft.FusedConv", 11, attrs{"activation": "Clip"}, oneTo5 + "; 1x1x3xf32=1", "activation_params has only 0"},
	{"com.microsoft.SkipLayerNormalization", 11, nil, "1x2xf32=0; 1x3xf32=0; 2xf32=0", "cannot broadcast"},
}
