package vhlo

import (
	"slices"
	"strings"
)

// Lists of attributes that several rows share.
const (
	accuracy      = "result_accuracy "
	groups        = "channel_id replica_groups "
	batchNorm     = "epsilon feature_index "
	transfer      = "channel_id channel_type is_host_transfer "
	composite     = "composite_attributes decomposition name version "
	customCall    = "api_version backend_config call_target_name called_computations has_side_effect operand_layouts output_operand_aliases result_layouts "
	window        = "padding window_dimensions window_strides "
	dotAxes       = "lhs_batching_dimensions lhs_contracting_dimensions rhs_batching_dimensions rhs_contracting_dimensions "
	dot           = dotAxes + "precision_config "
	gatherAxes    = "collapsed_slice_dims index_vector_dim offset_dims start_index_map "
	gatherBatch   = "operand_batching_dims start_indices_batching_dims "
	scatterAxes   = "index_vector_dim inserted_window_dims scatter_dims_to_operand_dims update_window_dims "
	scatterBatch  = "input_batching_dims scatter_indices_batching_dims "
	dotAlgorithm  = "accumulation_type allow_imprecise_accumulation lhs_component_count lhs_precision_type num_primitive_operations rhs_component_count rhs_precision_type "
	convolutionOf = "batch_group_count feature_group_count lhs_dilation precision_config rhs_dilation window_reversal window_strides " + layouts
	layouts       = "input_batch_dimension input_feature_dimension input_spatial_dimensions " +
		"kernel_input_feature_dimension kernel_output_feature_dimension kernel_spatial_dimensions " +
		"output_batch_dimension output_feature_dimension output_spatial_dimensions "
)

// versions gives the names of an op's attributes in version 1, 2 and so on.
var versions = map[string][]string{
	"abs": {""}, "add": {""}, "after_all": {""}, "and": {""}, "async_done": {""}, "async_start": {""}, "atan2": {""},
	"bitcast_convert": {""}, "case": {""}, "ceil": {""}, "clamp": {""}, "complex": {""}, "convert": {""},
	"count_leading_zeros": {""}, "create_token": {""}, "divide": {""}, "dynamic_pad": {""}, "dynamic_reshape": {""},
	"dynamic_update_slice": {""}, "floor": {""}, "fma": {""}, "if": {""}, "imag": {""}, "is_finite": {""}, "maximum": {""},
	"minimum": {""}, "multiply": {""}, "negate": {""}, "not": {""}, "optimization_barrier": {""}, "or": {""},
	"partition_id": {""}, "popcnt": {""}, "power": {""}, "real": {""}, "real_dynamic_slice": {""}, "remainder": {""},
	"replica_id": {""}, "reshape": {""}, "return": {""}, "round_nearest_afz": {""}, "round_nearest_even": {""},
	"select": {""}, "shift_left": {""}, "shift_right_arithmetic": {""}, "shift_right_logical": {""}, "sign": {""},
	"subtract": {""}, "tuple": {""}, "uniform_dequantize": {""}, "uniform_quantize": {""}, "while": {""}, "xor": {""},

	"cbrt": {"", accuracy}, "cosine": {"", accuracy}, "exponential": {"", accuracy}, "exponential_minus_one": {"", accuracy},
	"log": {"", accuracy}, "log_plus_one": {"", accuracy}, "logistic": {"", accuracy}, "rsqrt": {"", accuracy},
	"sine": {"", accuracy}, "sqrt": {"", accuracy}, "tan": {"", accuracy}, "tanh": {"", accuracy},
	"exp2": {accuracy}, "log2": {accuracy},

	"all_gather":               {groups + "all_gather_dim use_global_device_ids", groups + "all_gather_dim use_global_device_ids"},
	"all_reduce":               {groups + "use_global_device_ids", groups + "use_global_device_ids"},
	"all_to_all":               {groups + "concat_dimension split_count split_dimension", groups + "concat_dimension split_count split_dimension"},
	"batch_norm_grad":          {batchNorm},
	"batch_norm_inference":     {batchNorm},
	"batch_norm_training":      {batchNorm},
	"broadcast":                {"broadcast_sizes"},
	"broadcast_in_dim":         {"broadcast_dimensions"},
	"call":                     {"callee"},
	"cholesky":                 {"lower"},
	"collective_broadcast":     {groups, groups + "has_dynamic_root"},
	"collective_permute":       {"channel_id source_target_pairs"},
	"collective_reduce":        {groups + "has_dynamic_root use_global_device_ids"},
	"compare":                  {"compare_type comparison_direction"},
	"composite":                {composite, composite},
	"concatenate":              {"dimension"},
	"constant":                 {"value"},
	"convolution":              {convolutionOf + "padding"},
	"cross-replica-sum":        {"replica_groups"},
	"custom_call":              {customCall, customCall + "result_tilings"},
	"dot":                      {"precision_config"},
	"dot_general":              {dot, dot + dotAlgorithm, dot + dotAlgorithm + "block_scaling_config sparsity_config"},
	"dynamic_broadcast_in_dim": {"broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions"},
	"dynamic_conv":             {convolutionOf + "padding", convolutionOf},
	"dynamic_gather":           {gatherAxes + "indices_are_sorted", gatherAxes + gatherBatch + "indices_are_sorted"},
	"dynamic_iota":             {"iota_dimension"},
	"dynamic_slice":            {"slice_sizes"},
	"einsum":                   {"einsum_config"},
	"fft":                      {"fft_length fft_type"},
	"func":                     {"arg_attrs function_type res_attrs sym_name sym_visibility"},
	"gather":                   {gatherAxes + "indices_are_sorted slice_sizes", gatherAxes + gatherBatch + "indices_are_sorted slice_sizes"},
	"get_dimension_size":       {"dimension"},
	"get_tuple_element":        {"index"},
	"infeed":                   {"infeed_config layout"},
	"iota":                     {"iota_dimension"},
	"map":                      {"dimensions"},
	"outfeed":                  {"outfeed_config"},
	"pad":                      {"edge_padding_high edge_padding_low interior_padding"},
	"recv":                     {transfer, transfer + "source_target_pairs"},
	"reduce":                   {"dimensions"},
	"reduce_precision":         {"exponent_bits mantissa_bits"},
	"reduce_scatter":           {groups + "scatter_dimension use_global_device_ids"},
	"reduce_window":            {window + "base_dilations window_dilations"},
	"reverse":                  {"dimensions"},
	"rng":                      {"rng_distribution"},
	"rng_bit_generator":        {"rng_algorithm"},
	"scatter":                  {scatterAxes + "indices_are_sorted unique_indices", scatterAxes + scatterBatch + "indices_are_sorted unique_indices"},
	"select_and_scatter":       {window},
	"send":                     {transfer, transfer + "source_target_pairs"},
	"set_dimension_size":       {"dimension"},
	"slice":                    {"limit_indices start_indices strides"},
	"sort":                     {"dimension is_stable"},
	"torch_index_select":       {"batch_dims dim"},
	"transpose":                {"permutation"},
	"triangular_solve":         {"left_side lower transpose_a unit_diagonal"},
	"unary_einsum":             {"einsum_config"},
}

// lookUp returns the name of an op such as vhlo.add_v1 without its dialect and version, and
// its attributes in the order in which they are stored. The name is empty if the op is unknown.
func lookUp(versioned string) (name string, properties []string) {
	rest, isVHLO := strings.CutPrefix(versioned, "vhlo.")
	name, digit, _ := strings.CutLast(rest, "_v")
	if !isVHLO || len(digit) != 1 || int(digit[0]-'1') >= len(versions[name]) {
		return "", nil
	}
	return name, slices.Sorted(strings.FieldsSeq(versions[name][digit[0]-'1']))
}
