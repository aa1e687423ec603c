package onnx

import (
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	// With queries of zero, attention averages the values that it sees.
	averaging = "1x1x3x1xf32=0; 1x1x3x1xf32=1; 1x1x3x1xf32=2 4 12"
	// These scores are 0 and log 3, so the weights are 1/4 and 3/4.
	quarters    = "1x1x1x1xf32=1; 1x1x2x1xf32=0 1.0986123; 1x1x2x1xf32=4 8"
	linearSteps = "1x2x1xf32=1 2; 1x2x1xf32=2 1; 1x2x1xf32=3 4; 1x1x1x1xf32=2"
	// Position 1 turns the first pair by a quarter, and the second by a half.
	turns = "2x2xf32=1 1 0 -1; 2x2xf32=0 0 1 0"
)

var doubling = onnxtest.New(26).Input("s", tensor.F32, nil, nil, nil, nil).Node("Add", "s s", "twice", nil).Output("twice")

var attentionCases = []nodeCase{
	{"Attention", 23, nil, "1x1x2x2xf32=1; 1x1x2x2xf32=1; 1x1x2x2xf32=1; 2x2xbool=0 0 1 1", "1x1x2x2xf32=0 0 1 1"},
	{"Attention", 23, nil, "1x1x1x1xf32=inf; 1x1x1x1xf32=1; 1x1x1x1xf32=1; 1x1xf32=-inf", "1x1x1x1xf32=0"},
	{"Attention", 23, nil, "1x1x1x1xf32=1; 1x1x0x1xf32=; 1x1x0x2xf32=", "1x1x1x2xf32=0"},
	{"Attention", 23, attrs{"qk_matmul_output_mode": 3}, quarters, "1x1x1x1xf32=7; 1x1x2x1xf32=0 1.0986; 1x1x2x1xf32=4 8; 1x1x1x2xf32=.25 .75"},
	{"Attention", 23, attrs{"scale": 2.0}, quarters, "1x1x1x1xf32=7.6"},
	{"Attention", 23, attrs{"scale": 0.0}, quarters, "1x1x1x1xf32=6"},
	{"Attention", 23, attrs{"softcap": 1.0}, quarters, "1x1x1x1xf32=6.7599"},
	{"Attention", 23, attrs{"is_causal": 1}, averaging, "1x1x3x1xf32=2 3 6"},
	{"Attention", 23, attrs{"is_causal": 1}, averaging + "; _; 1x1x1x1xf32=1; 1x1x1x1xf32=6", "1x1x3x1xf32=4 4 6; 1x1x4x1xf32=1; 1x1x4x1xf32=6 2 4 12"},
	{"Attention", 24, nil, averaging + "; 2xbool=1", "1x1x3x1xf32=3"},
	{"Attention", 24, attrs{"is_causal": 1}, averaging + "; _; _; _; 1xi64=2", "1x1x3x1xf32=0 2 3"},
	{"Attention", 25, attrs{"left_window_size": 0, "right_window_size": 1}, averaging, "1x1x3x1xf32=3 8 12"},
	{"Attention", 23, attrs{"q_num_heads": 4, "kv_num_heads": 2}, "1x1x4xf32=0; 1x2x2xf32=1; 1x2x2xf32=1 10 3 30; 4x1x2xbool=1 0 1 1 0 1 1 1", "1x1x4xf32=1 2 30 20"},
	{"ai.onnx.preview.FlexAttention", 26, nil, quarters, "1x1x1x1xf32=7"},
	{"ai.onnx.preview.FlexAttention", 26, attrs{"score_mod": doubling, "prob_mod": doubling}, quarters, "1x1x1x1xf32=15.2"},
	{"RotaryEmbedding", 23, nil, "1x1x1x4xf32=1 2 3 4; " + turns + "; 1x1xi64=1", "1x1x1x4xf32=-3 -2 1 -4"},
	{"RotaryEmbedding", 23, attrs{"interleaved": 1, "num_heads": 1}, "1x1x4xf32=1 2 3 4; " + turns + "; 1x1xi64=1", "1x1x4xf32=-2 1 -3 -4"},
	{"RotaryEmbedding", 23, attrs{"rotary_embedding_dim": 2}, "1x1x1x3xf32=1 2 3; 1x1x1xf32=0; 1x1x1xf32=1", "1x1x1x3xf32=-2 1 3"},
	{"LinearAttention", 27, attrs{"q_num_heads": 1, "kv_num_heads": 1, "update_rule": "linear"}, linearSteps, "1x2x1xf32=8 24; 1x1x1x1xf32=12"},
	{"LinearAttention", 29, attrs{"q_num_heads": 1, "kv_num_heads": 1}, linearSteps + "; 1x2x1xf32=-.6931472; 1x2x1xf32=.5", "1x2x1xf32=2 5; 1x1x1x1xf32=2.5; 1x2x1x1x1xf32=2 2.5"},
	{"LinearAttention", 29, attrs{"q_num_heads": 1, "kv_num_heads": 1, "v_num_heads": 2, "update_rule": "linear"}, "1x1x1xf32=2; 1x1x1xf32=3; 1x1x2xf32=1 5", "1x1x2xf32=6 30"},
	{"CausalConvWithState", 27, nil, "1x1x2xf32=1 2; 1x1x2xf32=10 1; 1xf32=.5; 1x1x1xf32=3", "1x1x2xf32=31.5 12.5; 1x1x1xf32=2"},
	{"CausalConvWithState", 29, attrs{"dilation": 2, "activation": "silu"}, "1x1x1xf32=1; 1x1x2xf32=10 1", "1x1x1xf32=.73106; 1x1x2xf32=0 1"},
	{"GroupedMatMul", 29, nil, "1x2xf32=1 2; 2x2x1xf32=1 1 10 100; 1x3xi64=1 0 1; 2x1xf32=.5 -1", "1x3x1xf32=209 3.5 209"},
}

var attentionFaults = []nodeCase{
	{"Attention", 23, nil, "1x3x1x1xf32=0; 1x2x1x1xf32=0; 1x2x1x1xf32=0", "3 heads cannot share 2"},
	{"Attention", 23, attrs{"q_num_heads": 0, "kv_num_heads": 1}, "1x1x1xf32=0; 1x1x1xf32=0; 1x1x1xf32=0", "q_num_heads cannot be 0"},
	{"Attention", 24, nil, averaging + "; 4xf32=0", "longer than the 3 keys"},
	{"Attention", 24, nil, averaging + "; _; 1x1x1x1xf32=1", "given together"},
	{"RotaryEmbedding", 23, nil, "1x1x1x4xf32=0; " + turns + "; 1x1xi64=2", "out of range"},
	{"LinearAttention", 27, attrs{"q_num_heads": 1, "kv_num_heads": 1}, linearSteps, "decay must be given"},
	{"CausalConvWithState", 27, nil, "1x1x2xf32=0; 1x1x2xf32=0; _; 1x1x2xf32=0", "past_state must have shape"},
	{"GroupedMatMul", 29, nil, "1x1xf32=1; 2x1x1xf32=1; 1x1xi64=2", "out of range"},
}

func TestLengthsOutOfRangeNameTheirRule(t *testing.T) {
	for _, c := range []nodeCase{
		{"RNN", 14, nil, halfRecurrent + "; _; 1xi32=3", "sequence_lens must lie between"},
		{"RNN", 14, nil, halfRecurrent + "; _; 1xi32=-1", "sequence_lens must lie between"},
		{"com.microsoft.GroupQueryAttention", 21, twoHeadsShareOne, groupedStep + "; 1xi32=0; !i32=2", "padding in a cache is not supported"},
	} {
		c.eachBinding(t, 1, func(t *testing.T, _ []*tensor.Tensor, err error) { checkError(t, err, `node "it`, c.want) })
	}
}
