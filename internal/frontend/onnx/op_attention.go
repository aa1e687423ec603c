package onnx

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var attentionOperators = table{
	"Attention":           {7, attention},
	"CausalConvWithState": {4, causalConvWithState},
	"GroupedMatMul":       {4, groupedMatMul},
	"LinearAttention":     {6, linearAttention},
	"RotaryEmbedding":     {4, rotaryEmbedding},

	"ai.onnx.preview.FlexAttention": {3, flexAttention},
}

func headCount(n *node, name string) int { return int(n.extent(name, 1).Guess()) }

// byHeads returns x as [batch, heads, positions, size]. The attribute counts only if x has rank 3.
func byHeads(n *node, x *graph.Value, attribute string) *graph.Value {
	if x.Rank() == 4 {
		n.ignore(attribute)
		return x
	}
	return n.SplitHeads(x, headCount(n, attribute))
}

// likeFirstInput undoes byHeads.
func likeFirstInput(n *node, y *graph.Value) *graph.Value {
	if n.in(0).Rank() == 4 {
		return y
	}
	return n.JoinHeads(y)
}

// appendCaches adds keys and values to the past ones, in input i and the next, and makes those the later results.
func appendCaches(n *node, k, v *graph.Value, i int) (keys, values *graph.Value) {
	if (n.optional(i) == nil) != (n.optional(i+1) == nil) {
		n.Failf("past keys and past values must be given together")
	}
	n.laterResults = []*graph.Value{n.AppendToCache(n.optional(i), k, 2), n.AppendToCache(n.optional(i+1), v, 2)}
	return n.laterResults[0], n.laterResults[1]
}

// outputScores makes the scores at one stage the node's next result.
func outputScores(n *node, wanted nn.AttentionStage) func(nn.AttentionStage, *graph.Value) *graph.Value {
	return func(stage nn.AttentionStage, scores *graph.Value) *graph.Value {
		if stage == wanted {
			n.laterResults = append(n.laterResults, n.Convert(scores, n.in(0).DType))
		}
		return scores
	}
}

// attendAsAsked honours scale, which here may be 0, and softmax_precision, where that is more than we would use.
func attendAsAsked(n *node, q, k, v *graph.Value, a nn.Attention) *graph.Value {
	if a.Scale = n.float("scale", 0); a.Scale == 0 && n.attribute("scale", kindFloat) != nil {
		q = n.Scale(q, 0)
	}
	if n.elementType(int64(n.integer("softmax_precision", 1))) == tensor.F64 {
		q, k = n.Convert(q, tensor.F64), n.Convert(k, tensor.F64)
	}
	return n.Convert(n.Attend(q, k, v, a), n.in(0).DType)
}

func attention(n *node) *graph.Value {
	q, fresh := byHeads(n, n.floatInput(), "q_num_heads"), byHeads(n, n.in(1), "kv_num_heads")
	k, v := appendCaches(n, fresh, byHeads(n, n.in(2), "kv_num_heads"), 4)
	queries, keys := q.Shape[2], k.Shape[2]
	bias, offset := attentionMask(n, keys), n.Size(tensor.I64, keys.Sub(fresh.Shape[2]))
	if lengths := n.Shaped(n.optional(6), "nonpad_kv_seqlen", q.Shape[0]); lengths != nil {
		if n.optional(4) != nil {
			n.Failf("nonpad_kv_seqlen cannot be given with past keys")
		}
		bias, offset = n.HideKeys(bias, n.KeysBefore(keys, lengths), math.Inf(-1)), n.WithSize(graph.OpSub, lengths, queries)
	}
	before, after := -1, -1
	if n.opset >= 25 {
		before, after = n.integer("left_window_size", -1), n.integer("right_window_size", -1)
	}
	mode := n.integer("qk_matmul_output_mode", 0)
	if min(before, after) < -1 || mode < 0 || mode > int(nn.Probabilities) {
		n.Failf("out of range: window sizes %d and %d, qk_matmul_output_mode %d", before, after, mode)
	}
	if n.flag("is_causal") {
		after = 0
	}
	return likeFirstInput(n, attendAsAsked(n, q, k, v, nn.Attention{
		Softcap: n.float("softcap", 0),
		Bias:    n.HideOutsideBand(bias, queries, keys, offset, before, after),
		Visit:   outputScores(n, nn.AttentionStage(mode)),
	}))
}

// attentionMask returns the mask as a bias, which hides the keys past its end, or nil.
func attentionMask(n *node, keys dim.Expr) *graph.Value {
	mask := n.optional(3)
	if mask == nil {
		return nil
	}
	if mask.DType == tensor.Bool {
		mask = n.HideKeys(nil, mask, math.Inf(-1))
	} else if !mask.DType.IsFloat() {
		mask = n.Convert(mask, n.in(0).DType)
	}
	last := mask.Rank() - 1
	if last < 0 || n.opset < 24 && mask.Shape[last].Is(1) {
		return mask
	}
	low, high := make([]dim.Expr, mask.Rank()), make([]dim.Expr, mask.Rank())
	high[last] = keys.Sub(mask.Shape[last])
	n.Require(high[last], "the mask ", mask.Shape, " is longer than the ", keys, " keys")
	return n.Pad(mask, n.Scalar(mask.DType, math.Inf(-1)), low, high)
}

func flexAttention(n *node) *graph.Value {
	precision := n.Widen(n.floatInput()).DType
	if a := n.attribute("softmax_precision", kindInt); a != nil {
		precision = n.elementType(a.integer)
	}
	edits := map[nn.AttentionStage]*attribute{
		nn.ScaledScores: n.attribute("score_mod", kindGraph), nn.Probabilities: n.attribute("prob_mod", kindGraph),
	}
	visit := func(stage nn.AttentionStage, scores *graph.Value) *graph.Value {
		edit := edits[stage]
		if edit == nil {
			return scores
		}
		results := n.inlineGraph(edit.graph, []*graph.Value{n.Convert(scores, precision)})
		if len(results) != 1 {
			n.Failf("%q has %d outputs, not 1", edit.name, len(results))
		}
		return results[0]
	}
	return attendAsAsked(n, n.in(0), n.in(1), n.in(2), nn.Attention{Visit: visit})
}

func rotaryEmbedding(n *node) *graph.Value {
	x := byHeads(n, n.floatInput(), "num_heads")
	pairs := rotatedPairs(n, x)
	angles := func(cache *graph.Value) *graph.Value {
		if positions := n.optional(3); positions != nil {
			cache = rowsAt(n, cache, positions)
		}
		if cache.Rank() != 3 {
			n.Failf("%s is not a cosine or sine for each position", cache.Type)
		}
		return n.Shaped(cache, "the cosines and sines", cache.Shape[0], cache.Shape[1], pairs)
	}
	return likeFirstInput(n, n.Rotate(x, angles(n.in(1)), angles(n.in(2)), n.flag("interleaved")))
}

func rotatedPairs(n *node, x *graph.Value) dim.Expr {
	size := x.Shape[3]
	if given := n.integer("rotary_embedding_dim", 0); given != 0 {
		size = dim.Const(min(max(given, -1), dim.MaxSize))
	}
	n.RequireEqual(dim.Mod(size, dim.Const(2)), dim.Const(0), "cannot rotate ", size, " elements in pairs")
	return dim.Div(size, dim.Const(2))
}

// rowsAt looks rows up in a matrix.
func rowsAt(n *node, table, rows *graph.Value) *graph.Value {
	if table.Rank() != 2 {
		n.Failf("%s is not a table of rows", table.Type)
	}
	return n.Take(table, rows, 0)
}

func linearAttention(n *node) *graph.Value {
	n.ignore("chunk_size") // a hint for speed
	queryHeads, heads := headCount(n, "q_num_heads"), headCount(n, "kv_num_heads")
	a := nn.LinearAttention{Queries: n.SplitHeads(n.Widen(n.floatInput()), queryHeads), Scale: n.float("scale", 0), KeepsStates: n.wantsOutput(2)}
	batch, steps, keySize := a.Queries.Shape[0], a.Queries.Shape[2], a.Queries.Shape[3]
	perStep := func(i, heads int) *graph.Value {
		x := n.SplitHeads(n.Convert(n.in(i), a.Queries.DType), heads)
		return n.Shaped(x, "an input, split into heads,", batch, x.Shape[1], steps, x.Shape[3])
	}
	a.Keys = n.Shaped(perStep(1, heads), "the key, split into heads,", batch, dim.Const(heads), steps, keySize)
	if valueHeads := n.integer("v_num_heads", 0); valueHeads != 0 {
		if queryHeads != heads || headCount(n, "v_num_heads")%heads != 0 {
			n.Failf("%d heads of values do not suit %d of queries and %d of keys", valueHeads, queryHeads, heads)
		}
		a.Queries, a.Keys, heads = n.RepeatHeads(a.Queries, valueHeads), n.RepeatHeads(a.Keys, valueHeads), valueHeads
	}
	a.Values = perStep(2, heads)
	type rule struct{ decays, corrects bool }
	update := choice(n, "update_rule", "gated_delta", map[string]rule{
		"linear": {}, "gated": {decays: true}, "delta": {corrects: true}, "gated_delta": {true, true},
	})
	if update != (rule{n.optional(4) != nil, n.optional(5) != nil}) {
		n.Failf("decay must be given just with a gated rule, and beta just with a delta rule")
	}
	if update.decays {
		a.LogDecay = perStep(4, heads)
	}
	if update.corrects {
		a.Rate = n.Transpose(perStep(5, 1), []int{0, 3, 2, 1})
	}
	shape := dim.Shape{batch, dim.Const(heads), keySize, a.Values.Shape[3]}
	past := stateOrZeros(n, 3, shape)
	a.State = n.Convert(past, a.Queries.DType)
	output, last, states := n.AttendLinearly(a)
	n.laterResults = []*graph.Value{n.Convert(last, past.DType)}
	if a.KeepsStates {
		n.laterResults = append(n.laterResults, n.Transpose(n.Convert(states, past.DType), []int{1, 0, 2, 3, 4}))
	}
	return n.Convert(n.JoinHeads(output), n.in(0).DType)
}

func stateOrZeros(n *node, i int, shape dim.Shape) *graph.Value {
	if n.optional(i) == nil {
		return n.Fill(n.Scalar(n.in(0).DType, 0), shape)
	}
	return n.Shaped(n.in(i), "past_state", shape...)
}

func causalConvWithState(n *node) *graph.Value {
	x, filters, dilation := n.floatInput(), n.in(1), 1
	if n.opset >= 29 {
		dilation = n.integer("dilation", 1)
	}
	if x.Rank() != 3 || filters.Rank() != 3 || dilation < 1 || dilation >= dim.MaxSize {
		n.Failf("cannot convolve %s with %s at dilation %d", x.Type, filters.Type, dilation)
	}
	channels, length, taps := x.Shape[1], x.Shape[2], filters.Shape[2]
	n.Require(taps.Plus(-1), "the weights ", filters.Shape, " have no taps")
	history := taps.Plus(-1).Times(int64(dilation))
	all := n.AppendToCache(stateOrZeros(n, 3, dim.Shape{x.Shape[0], channels, history}), x, 2)
	n.laterResults = []*graph.Value{n.SliceAxis(all, 2, length, history)}
	filters = n.Shaped(filters, "weight", channels, dim.Const(1), taps)
	y := n.Sum(n.ApplyFrom(graph.OpMul, n.Widen(n.Window(all, 2, length, taps, 1, dilation)), filters, 1), []int{3})
	y = n.ApplyFrom(graph.OpAdd, y, n.Shaped(n.optional(2), "bias", channels), 1)
	if choice(n, "activation", "none", map[string]bool{"none": false, "silu": true, "swish": true}) {
		y = n.Swish(y, 1)
	}
	return n.Convert(y, x.DType)
}

func groupedMatMul(n *node) *graph.Value {
	x, weights, groups := n.floatInput(), n.in(1), n.in(2)
	if x.Rank() != 2 || weights.Rank() != 3 || groups.Rank() != 2 {
		n.Failf("cannot multiply %s by the groups %s of %s", x.Type, groups.Type, weights.Type)
	}
	if n.flag("transB") {
		weights = n.Transpose(weights, []int{0, 2, 1})
	}
	groups = n.Shaped(groups, "group_indices", x.Shape[0], groups.Shape[1])
	return n.GroupedMatMul(x, weights, n.Shaped(n.optional(3), "bias", weights.Shape[0], weights.Shape[2]), groups)
}
