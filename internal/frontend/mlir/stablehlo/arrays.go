package stablehlo

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// Arrays holds the ops that index, pad, sort and reduce windows, and the others on whole tensors that [Dialect] lacks.
var Arrays = lower.Dialect{Targets: targets, Ops: map[string]lower.Rule{
	"stablehlo.broadcast": lower.Op(with(", sizes = $broadcast_sizes"), 1, prependAxes).Moving(),
	"stablehlo.reverse":   lower.Op(with(", dims = $dimensions"), 1, reverse).Moving(),
	"stablehlo.pad":       lower.Op(with(", low = $edge_padding_low , high = $edge_padding_high , interior = $interior_padding"), 2, pad).Moving(),

	"stablehlo.gather":               lower.Op(nil, 2, gather).Moving(),
	"stablehlo.dynamic_gather":       lower.Op(nil, 3, dynamicGather).Moving(),
	"stablehlo.torch_index_select":   lower.Op(nil, 2, indexSelect).Moving(),
	"stablehlo.dynamic_slice":        lower.Op(with(", sizes = $slice_sizes"), lower.Variadic, dynamicSlice).Moving(),
	"stablehlo.dynamic_update_slice": lower.Op(plain, lower.Variadic, dynamicUpdateSlice).Moving(),
	"stablehlo.scatter":              withBody(nil, scatter),

	"stablehlo.dynamic_reshape":    lower.Op(plain, 2, dynamicReshape).Moving(),
	"stablehlo.dynamic_pad":        lower.Op(plain, 5, dynamicPad).Moving(),
	"stablehlo.real_dynamic_slice": lower.Op(plain, 4, realDynamicSlice).Moving(),
	"stablehlo.set_dimension_size": lower.Op(with(", dim = $dimension"), 2, withSize).Moving(),
	"stablehlo.dynamic_conv":       lower.Op(convolutionForm, 3, convolution),

	"stablehlo.map":                withBody(nil, mapBody),
	"stablehlo.sort":               withBody(nil, sort),
	"stablehlo.reduce_window":      withBody(nil, reduceWindow),
	"stablehlo.select_and_scatter": withBody(nil, selectAndScatter),

	"stablehlo.einsum":           lower.Op(with(", config = $einsum_config"), 2, einsum),
	"stablehlo.unary_einsum":     lower.Op(with(", config = $einsum_config"), 1, einsum),
	"stablehlo.cholesky":         taking(1, withBody(with("(? , lower = $lower ?)"), cholesky)),
	"stablehlo.triangular_solve": taking(2, withBody(nil, triangularSolve)),

	"stablehlo.batch_norm_inference": batchNorm(5, normInference),
	"stablehlo.batch_norm_training":  batchNorm(3, normTraining),
	"stablehlo.batch_norm_grad":      batchNorm(5, normGradient),

	"stablehlo.rng":               lower.Op(with(", distribution = $rng_distribution"), 3, rng),
	"stablehlo.rng_bit_generator": {Form: with(", algorithm = $rng_algorithm"), Operands: 1, Lower: bitGenerator},

	"stablehlo.all_gather":           collective,
	"stablehlo.all_reduce":           collective,
	"stablehlo.all_to_all":           collective,
	"stablehlo.collective_broadcast": collective,
	"stablehlo.collective_reduce":    collective,
	"stablehlo.cross-replica-sum":    collective,
	"stablehlo.reduce_scatter":       collective,
	"stablehlo.collective_permute":   lower.Op(nil, 1, permute).Moving(),
	"stablehlo.replica_id":           lower.Op(plain, 0, firstProcess),
	"stablehlo.partition_id":         lower.Op(plain, 0, firstProcess),

	"sdy.mesh":                {Form: meshForm, Role: lower.Global},
	"sdy.sharding_constraint": unchanged(with("$sharding")),
	"sdy.reshard":             unchanged(with("$sharding")),
	"sdy.propagation_barrier": unchanged(with("allowed_direction = $allowed_direction")),
	"sdy.sharding_group":      {Form: with("group_id = $group_id"), Operands: 1, Lower: func(*lower.Site) []lower.Value { return nil }},
}}

var collective = lower.Rule{Operands: lower.Variadic, Lower: alone}.Whole()

func meshForm(p *syntax.Parser, op *syntax.Op) {
	op.Attrs["sym_name"] = string(p.Symbol())
	syntax.Format("= $mesh attrs")(p, op)
}
