package onnx

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var microsoftAttentionOperators = table{
	"com.microsoft.Attention":            {7, projectingAttention},
	"com.microsoft.GroupQueryAttention":  {17, groupQueryAttention},
	"com.microsoft.MultiHeadAttention":   {10, multiHeadAttention},
	"com.microsoft.RelativePositionBias": {3, relativePositionBias},
	"com.microsoft.RotaryEmbedding":      {4, microsoftRotary},
}

func projectingAttention(n *node) *graph.Value {
	refuseFlags(n, "past_present_share_buffer", "do_rotary")
	refuseInputs(n, 6, "past_sequence_length")
	n.ignore("rotary_embedding_dim")
	if n.floatInput().Rank() != 3 || n.in(1).Rank() != 2 {
		n.Failf("cannot project %s by %s", n.in(0).Type, n.in(1).Type)
	}
	return attendProjected(n, n.MatMul(n.in(0), n.in(1)), n.optional(3), n.optional(4), n.optional(5))
}

// attendProjected is Attention from its product on. The last three may be nil.
func attendProjected(n *node, product, mask, past, bias *graph.Value) *graph.Value {
	all := n.ApplyFrom(graph.OpAdd, product, n.Shaped(n.optional(2), "bias", n.in(1).Shape[1]), 2)
	parts := projections(n, all)
	q, k, v := parts[0], parts[1], parts[2]
	if past != nil || n.wantsOutput(1) {
		present := n.AppendToCache(past, n.Concat(0, n.Unsqueeze(k, []int{0}), n.Unsqueeze(v, []int{0})), 3)
		n.laterResults = []*graph.Value{present}
		k, v = n.Take(present, n.Integer(tensor.I64, 0), 0), n.Take(present, n.Integer(tensor.I64, 1), 0)
	}
	return n.JoinHeads(n.Attend(q, k, v, paddedAttention(n, q, k, k.Shape[2].Sub(q.Shape[2]), mask, bias)))
}

// projections cuts Attention's product into the heads of its queries, keys and values.
func projections(n *node, all *graph.Value) (parts []*graph.Value) {
	switch sizes := n.ints("qkv_hidden_sizes", nil); {
	case len(sizes) == 0:
		parts = n.EqualParts(all, 2, 3)
	case len(sizes) != 3 || slices.Min(sizes) < 0 || slices.Max(sizes) > dim.MaxSize:
		n.Failf("qkv_hidden_sizes cannot be %v", sizes)
	default:
		n.RequireEqual(all.Shape[2], dim.Const(sizes[0]+sizes[1]+sizes[2]), "qkv_hidden_sizes do not add up to ", all.Shape[2])
		parts = n.Parts(all, 2, dim.Fixed(sizes...)...)
	}
	for i, part := range parts {
		parts[i] = n.SplitHeads(part, headCount(n, "num_heads"))
	}
	return parts
}

func multiHeadAttention(n *node) *graph.Value {
	refuseInputs(n, 8, "past_sequence_length", "cache_indirection")
	if n.floatInput().Rank() == 5 || n.in(1).Rank() == 5 {
		n.check(unsupported("queries, keys and values packed into one input"))
	}
	heads := headCount(n, "num_heads")
	parts, sizes := make([]*graph.Value, 3), make([]dim.Expr, 3)
	for i := range parts {
		parts[i] = byHeads(n, n.in(i), "num_heads")
		sizes[i] = parts[i].Shape[3].Times(int64(heads))
	}
	if bias := n.Shaped(n.optional(3), "bias", sizes[0].Add(sizes[1]).Add(sizes[2])); bias != nil {
		for i, part := range n.Parts(bias, 0, sizes...) {
			if n.in(i).Rank() == 3 { // one that comes by heads has had its bias
				parts[i] = n.SplitHeads(n.ApplyFrom(graph.OpAdd, n.in(i), part, 2), heads)
			}
		}
	}
	k, v := appendCaches(n, parts[1], parts[2], 6)
	a := paddedAttention(n, parts[0], k, k.Shape[2].Sub(parts[1].Shape[2]), n.optional(4), n.optional(5))
	a.Visit = outputScores(n, nn.BiasedScores)
	y := n.Attend(parts[0], k, v, a)
	n.laterResults[2] = n.WithNumber(graph.OpMax, n.laterResults[2], -math.MaxFloat32) // the score of a hidden key
	return n.JoinHeads(y)
}

// paddedAttention reads what Attention and MultiHeadAttention share. Their padding is not hidden, only made unlikely.
func paddedAttention(n *node, q, k *graph.Value, past dim.Expr, mask, bias *graph.Value) nn.Attention {
	queries, keys, penalty := q.Shape[2], k.Shape[2], n.float("mask_filter_value", -10000)
	if mask != nil {
		bias = n.HideKeys(bias, unpaddedKeys(n, mask, q.Shape[0], keys), penalty)
	}
	if n.flag("unidirectional") {
		// The last query sees every key, even if there are more new keys than queries.
		places := n.Unsqueeze(n.Count(tensor.I64, queries), []int{1})
		seen := n.Elementwise(graph.OpLe, n.Count(tensor.I64, keys), n.WithSize(graph.OpAdd, places, past))
		bias = n.HideKeys(bias, n.Elementwise(graph.OpOr, seen, n.WithSize(graph.OpEq, places, queries.Plus(-1))), math.Inf(-1))
	}
	return nn.Attention{Scale: n.float("scale", 0), Bias: bias}
}

// unpaddedKeys reads a mask of ends, of ends and then starts, or of a number for each key.
func unpaddedKeys(n *node, mask *graph.Value, batch, keys dim.Expr) *graph.Value {
	switch mask.Rank() {
	case 1:
		n.RequireEqual(dim.Min(dim.Differ(mask.Shape[0], batch), dim.Differ(mask.Shape[0], batch.Times(2))), dim.Const(0),
			"a mask of ", mask.Shape[0], " numbers is not one or two for each of ", batch, " rows")
		seen := n.KeysBefore(keys, n.SliceAxis(mask, 0, dim.Const(0), batch))
		if mask.Shape[0].Equal(batch) {
			return seen
		}
		starts := n.SliceAxis(mask, 0, mask.Shape[0].Sub(batch), batch)
		starts = n.WithSize(graph.OpMul, starts, dim.Differ(mask.Shape[0], batch))
		return n.Apply(graph.OpAnd, seen, n.Apply(graph.OpNot, n.KeysBefore(keys, starts)))
	case 2, 3:
		seen := n.Unsqueeze(n.Apply(graph.OpLt, n.Like(mask, 0), mask), graph.AxisRange(1, 5-mask.Rank()))
		// One number for all the keys of a row changes nothing.
		seen = n.Elementwise(graph.OpOr, seen, n.Size(tensor.Bool, dim.Less(seen.Shape[3], dim.Min(keys, dim.Const(2)))))
		return n.BroadcastTo(seen, dim.Shape{batch, dim.Const(1), seen.Shape[2], keys})
	}
	n.check(unsupported("a mask of rank %d", mask.Rank()))
	return nil
}

func groupQueryAttention(n *node) *graph.Value {
	refuseFlags(n, "kv_cache_bit_width", "sliding_window_cache")
	refuseInputs(n, 12, "k_scale", "v_scale", "q_norm_weight", "k_norm_weight", "query_seqlens")
	n.ignore("qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon")
	if n.text("k_quant_type", "NONE") != "NONE" || n.text("v_quant_type", "NONE") != "NONE" {
		n.check(unsupported("a quantised cache"))
	}
	q, k, v := groupedProjections(n)
	queries, past := q.Shape[2], dim.Const(0)
	if n.optional(3) != nil && n.in(3).Rank() == 4 {
		past = n.in(3).Shape[2]
	}
	keys := past.Add(queries)
	lengths := groupedLengths(n, q.Shape[0], past, keys)
	if interleaved := n.flag("rotary_interleaved"); n.flag("do_rotary") {
		positions := groupedPositions(n, q.Shape[0], past, queries)
		cos, sin := rowsAt(n, n.in(7), positions), rowsAt(n, n.in(8), positions)
		q, k = n.Rotate(q, cos, sin, interleaved), n.Rotate(k, cos, sin, interleaved)
	}
	k, v = appendCaches(n, k, v, 3)
	a := nn.Attention{Scale: n.float("scale", 0), Softcap: n.float("softcap", 0), Sink: n.optional(11)}
	if n.integer("smooth_softmax", -1) == 1 && a.Sink == nil {
		a.Sink = n.Scalar(q.DType, 0)
	}
	before, after := -1, -1
	if window := n.integer("local_window_size", -1); window > 0 {
		before = window - 1
	} else if window != -1 {
		n.Failf("local_window_size cannot be %d", window)
	}
	if n.integer("causal", 1) != 0 {
		after = 0
	}
	unpadded := n.KeysBefore(keys, lengths)
	a.Bias = n.HideOutsideBand(n.HideKeys(n.optional(10), unpadded, math.Inf(-1)), queries, keys, n.Size(tensor.I64, past), before, after)
	if n.wantsOutput(3) {
		n.check(unsupported("the output output_qk"))
	}
	n.ignore("qk_output")
	return n.JoinHeads(n.Attend(q, k, v, a))
}

// groupedProjections returns GroupQueryAttention's queries, keys and values by heads. They may come in one input.
func groupedProjections(n *node) (q, k, v *graph.Value) {
	heads, groups := headCount(n, "num_heads"), headCount(n, "kv_num_heads")
	if n.optional(1) == nil && n.optional(2) == nil {
		parts := n.Parts(n.SplitHeads(n.floatInput(), heads+2*groups), 1, dim.Fixed(heads, groups, groups)...)
		return parts[0], parts[1], parts[2]
	}
	q = n.SplitHeads(n.floatInput(), heads)
	likeQueries := func(i int) *graph.Value {
		return n.Shaped(n.SplitHeads(n.in(i), groups), "keys and values, split into heads,", q.Shape[0], dim.Const(groups), q.Shape[2], q.Shape[3])
	}
	return q, likeQueries(1), likeQueries(2)
}

// groupedLengths returns how many keys each row has. New keys always go after the
// whole of the past, so rows may be shorter than that only if there is none.
func groupedLengths(n *node, batch, past, keys dim.Expr) *graph.Value {
	if !n.in(6).DType.IsInteger() {
		n.Failf("total_sequence_length is %s, not an integer", n.in(6).Type)
	}
	total := n.folder.Ints(n.scalar(6))[0]
	n.RequireEqual(total, keys, "total_sequence_length is ", total, ", but the past and new keys number ", keys,
		": a cache with spare room is not supported")
	least := keys.Plus(-1).Mul(dim.Min(past, dim.Const(1)))
	last := n.Within(n.Reshape(n.in(5), dim.Shape{batch}), least, keys.Plus(-1),
		"seqlens_k must be total_sequence_length - 1 (or less, if there is no past: padding in a cache is not supported)")
	return n.WithNumber(graph.OpAdd, last, 1)
}

// groupedPositions returns where the new queries and keys are, as [batch or 1, queries].
func groupedPositions(n *node, batch, past, queries dim.Expr) *graph.Value {
	if n.optional(9) == nil {
		return positionsFrom(n, n.Size(tensor.I64, past), queries)
	}
	given := n.Shaped(n.Convert(n.in(9), tensor.I64), "position_ids", batch, queries)
	// With no past, every row counts on from the very first of them.
	first := n.Gather(given, n.Like(given, 0), n.Like(given, 0))
	return n.Elementwise(graph.OpSelect, n.Size(tensor.Bool, past), given, n.Apply(graph.OpAdd, first, n.Iota(given.Type, 1)))
}

func positionsFrom(n *node, first *graph.Value, count dim.Expr) *graph.Value {
	return n.Unsqueeze(n.Elementwise(graph.OpAdd, n.Count(first.DType, count), first), []int{0})
}

func microsoftRotary(n *node) *graph.Value {
	refuseFlags(n, "is_packed_batching")
	if n.float("scale", 1) != 1 {
		n.check(unsupported("a scale other than 1"))
	}
	x, positions, cos := n.floatInput(), n.in(1), n.in(2)
	if x.Rank() == 3 && n.integer("num_heads", 0) == 0 && cos.Rank() == 2 {
		size := cos.Shape[1].Times(2) // of a head, which turns whole
		x = n.Transpose(n.ReshapeInferring(x, dim.Shape{x.Shape[0], x.Shape[1], dim.Div(x.Shape[2], size), size}), []int{0, 2, 1, 3})
	}
	x = byHeads(n, x, "num_heads")
	if positions.Rank() < 2 {
		positions = positionsFrom(n, n.scalar(1), x.Shape[2])
	} else {
		positions = n.Shaped(positions, "position_ids", x.Shape[0], x.Shape[2])
	}
	angles := func(cache *graph.Value) *graph.Value {
		return n.SliceAxis(rowsAt(n, cache, positions), 2, dim.Const(0), rotatedPairs(n, x))
	}
	return likeFirstInput(n, n.Rotate(x, angles(cos), angles(n.in(3)), n.flag("interleaved")))
}

func relativePositionBias(n *node) *graph.Value {
	table := n.floatInput()
	if table.Rank() != 2 {
		n.Failf("%s is not a table of biases", table.Type)
	}
	length := func(i int) dim.Expr { return n.folder.Ints(n.Convert(n.scalar(i), tensor.I64))[0] }
	count := n.numbers(table.Shape[:1])[0]
	buckets := n.RelativeBuckets(length(1), length(2), count, int(n.required("max_distance", kindInt).integer), n.flag("is_bidirectional"))
	// Whatever its shape says, the table is stored head by head.
	return n.Unsqueeze(n.Take(n.AssumeShape(table, dim.Shape{table.Shape[1], table.Shape[0]}), buckets, 1), []int{0})
}
