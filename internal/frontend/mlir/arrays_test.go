package mlir

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/reference"
)

// scalarRegion returns a region on %x and %y, both i32, that gives %z.
func scalarRegion(result, ops string) string {
	return fmt.Sprintf("{ ^bb0(%%x: tensor<i32>, %%y: tensor<i32>):\n%s\nstablehlo.return %%z : tensor<%s> }", ops, result)
}

func combining(op string) string {
	return scalarRegion("i32", "%z = stablehlo."+op+" %x, %y : tensor<i32>")
}

func comparing(direction string) string {
	return scalarRegion("i1", "%z = stablehlo.compare "+direction+", %x, %y : (tensor<i32>, tensor<i32>) -> tensor<i1>")
}

// lastNonZero is associative but not commutative.
var lastNonZero = scalarRegion("i32", `%set = stablehlo.convert %y : (tensor<i32>) -> tensor<i1>
	%z = stablehlo.select %set, %y, %x : tensor<i1>, tensor<i32>`)

func gathering(numbers, sizes string) string {
	return `"stablehlo.gather"(%a, %b) {dimension_numbers = #stablehlo.gather<` + numbers + `>, slice_sizes = array<i64: ` + sizes + `>} : (A, B) -> R`
}

func scattering(body, numbers string) string {
	return `"stablehlo.scatter"(%a, %b, %c) (` + body + `) {scatter_dimension_numbers = #stablehlo.scatter<` + numbers + `>} : (A, B, C) -> R`
}

func windowing(body, attrs string) string {
	return `"stablehlo.reduce_window"(%a, %b) (` + body + `) {` + attrs + `} : (A, B) -> R`
}

func choosing(attrs string) string {
	return `"stablehlo.select_and_scatter"(%a, %b, %c) (` + comparing("GE") + `, ` + combining("add") + `) {` + attrs + `} : (A, B, C) -> R`
}

func solving(left, lower bool, op string) string {
	return fmt.Sprintf(`"stablehlo.triangular_solve"(%%a, %%b) {left_side = %t, lower = %t, unit_diagonal = false,
		transpose_a = #stablehlo<transpose %s>} : (A, B) -> R`, left, lower, op)
}

func TestArrayOps(t *testing.T) {
	const points, runs = "inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1",
		"update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1"
	replace := scalarRegion("i32", "%z = stablehlo.convert %y : tensor<i32>")
	for _, c := range []struct{ op, inputs, want string }{
		{gathering("offset_dims = [1], start_index_map = [0], index_vector_dim = 1", "2"), "4xi32=1 2 3 4; 3xi8=-9 1 9", "3x2xi32=1 2 2 3 3 4"},
		{gathering("collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1", "1"), "3xi32=1 2 3; 2xu64=18446744073709551615 0", "2xi32=3 1"},
		{gathering("collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [1], start_index_map = [1], index_vector_dim = 2", "1, 1"),
			"2x2xi32=1 2 3 4; 2x2xi32=0 1 1 0", "2x2xi32=1 4 2 3"},
		{scattering(replace, points), "3xi32=1 2 3; 4xi32=-1 1 3 1; 4xi32=5 6 7 8", "3xi32=1 8 3"},
		{scattering(combining("add"), runs), "3xi32=0; 3xi64=-1 2 9223372036854775807; 3x2xi32=1 2 3 4 5 6", "3xi32=2 0 3"},
		{scattering(combining("subtract"), points), "2xi32=9 9; 3xi32=0 2 0; 3xi32=1 2 3", "2xi32=5 9"},
		{"stablehlo.dynamic_slice %a, %b, sizes = [2] : (A, B) -> R", "3xi32=1 2 3; u32=4000000000", "2xi32=2 3"},
		{"stablehlo.dynamic_update_slice %a, %b, %c : (A, B, C) -> R", "3xi32=1 2 3; 2xi32=8 9; i32=-1", "3xi32=8 9 3"},
		{"stablehlo.pad %a, %b, low = [-1], high = [1], interior = [1] : (A, B) -> R", "3xi32=1 2 3; i32=9", "5xi32=9 2 9 3 9"},
		{"stablehlo.dynamic_pad %a, %b, %c, %c, %c : (A, B, C, C, C) -> R", "2xi32=1 2; i32=9; 1xi32=1", "5xi32=9 1 9 2 9"},
		{"stablehlo.real_dynamic_slice %a, %b, %c, %b : (A, B, C, B) -> R", "6xi32=1 2 3 4 5 6; 1xi32=2; 1xi32=5", "2xi32=3 5"},
		{"stablehlo.dynamic_reshape %a, %b : (A, B) -> R", "2xi32=1 2; 2xi32=2 1", "2x1xi32=1 2"},
		{"stablehlo.set_dimension_size %a, %b, dim = 0 : (A, B) -> R", "3xi32=1 2 3; i32=2", "2xi32=1 2"},
		{"stablehlo.broadcast %a, sizes = [2] : (A) -> R", "2xi32=1 2", "2x2xi32=1 2 1 2"},
		{"stablehlo.reverse %a, dims = [1] : A", "2x2xi32=1 2 3 4", "2x2xi32=2 1 4 3"},
		{`"stablehlo.sort"(%a) (` + comparing("GT") + `) : (A) -> R`, "2x2xi32=1 2 4 3", "2x2xi32=2 1 4 3"},
		{`"stablehlo.map"(%a, %b) (` + combining("subtract") + `) {dimensions = array<i64: 0>} : (A, B) -> R`, "2xi32=5 6; 2xi32=1 4", "2xi32=4 2"},
		{`"stablehlo.reduce"(%a, %b) (` + lastNonZero + `) {dimensions = array<i64: 0, 1>} : (A, B) -> R`, "2x9xi32=1 0 0 0 0 0 0 0 2 0 3 0 0 0 0 0 0 0; i32=0", "i32=3"},
		{windowing(lastNonZero, "window_dimensions = array<i64: 4>, padding = dense<[[0, 3]]> : tensor<1x2xi64>"), "4xi32=1 0 2 0; i32=0", "4xi32=2 2 2 0"},
		{windowing(combining("add"), "window_dimensions = array<i64: 2>, padding = dense<[[1, 0]]> : tensor<1x2xi64>"), "2xi32=1 2; i32=10", "2xi32=21 13"},
		{windowing(combining("add"), "window_dimensions = array<i64: 2>, base_dilations = array<i64: 2>, window_dilations = array<i64: 2>"), "3xi32=1 2 3; i32=0", "3xi32=3 0 5"},
		{choosing("window_dimensions = array<i64: 3>, window_strides = array<i64: 2>, padding = dense<1> : tensor<1x2xi64>"), "5xi32=-3 -1 -2 -2 -2; 3xi32=1 2 4; i32=0", "5xi32=0 3 0 4 0"},
		{choosing("window_dimensions = array<i64: 17>, padding = dense<[[14, 1]]> : tensor<1x2xi64>"), "3xi32=1 5 9; 2xi32=1 2; i32=0", "3xi32=0 0 3"},
		{`stablehlo.einsum %a, %b, config = "ij,kj->ki" : (A, B) -> R`, "2x2xi32=1 2 3 4; 1x2xi32=1 10", "1x2xi32=21 43"},
		{"stablehlo.cholesky %a, lower = true : A", "2x2xf32=4 nan 2 10", "2x2xf32=2 0 1 3"},
		{"stablehlo.cholesky %a : A", "2x2xf32=1 2 0 1", "2x2xf32=nan nan 0 nan"},
		{solving(true, true, "NO_TRANSPOSE"), "2x2xf32=2 nan 1 4; 2x1xf32=2 9", "2x1xf32=1 2"},
		{solving(true, true, "TRANSPOSE"), "2x2xf32=2 nan 1 4; 2x1xf32=4 8", "2x1xf32=1 2"},
		{solving(false, false, "NO_TRANSPOSE"), "2x2xf32=2 1 nan 4; 1x2xf32=2 9", "1x2xf32=1 2"},
		{`"stablehlo.batch_norm_inference"(%a, %b, %c, %c, %b) {epsilon = 0.0 : f32, feature_index = 1} : (A, B, C, C, B) -> R`, "2x1xf32=1 3; 1xf32=4; 1xf32=1", "2x1xf32=1 5"},
		{`"stablehlo.all_reduce"(%a) (` + combining("add") + `) {replica_groups = dense<0> : tensor<1x1xi64>} : (A) -> R`, "2xi8=1 2", "2xi32=1 2"},
	} {
		wantOp(t, c.op, c.inputs, c.want)
	}
}

func TestScatterWhoseResultsDependOnEachOther(t *testing.T) {
	wantRun(t, `func.func @f(%x: tensor<2xi32>, %y: tensor<2xi32>, %i: tensor<4xi32>, %u: tensor<4xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
		%r:2 = "stablehlo.scatter"(%x, %y, %i, %u, %u) ({
		^bb0(%last: tensor<i32>, %before: tensor<i32>, %new: tensor<i32>, %unused: tensor<i32>):
			stablehlo.return %new, %last : tensor<i32>, tensor<i32>
		}) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
			: (tensor<2xi32>, tensor<2xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> (tensor<2xi32>, tensor<2xi32>)
		return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
	}`, "2xi32=1 2; 2xi32=0; 4xi32=0 1 0 2; 4xi32=5 6 7 8", "2xi32=7 6; 2xi32=5 2")
}

func TestBatchNormGradient(t *testing.T) {
	wantRun(t, `!x = tensor<4x1xf32>
	!v = tensor<1xf32>
	func.func @f(%x: !x, %scale: !v, %g: !x) -> (!x, !x, !v, !v) {
		%y:3 = "stablehlo.batch_norm_training"(%x, %scale, %scale) {epsilon = 0.0 : f32, feature_index = 1} : (!x, !v, !v) -> (!x, !v, !v)
		%d:3 = "stablehlo.batch_norm_grad"(%x, %scale, %y#1, %y#2, %g) {epsilon = 0.0 : f32, feature_index = 1} : (!x, !v, !v, !v, !x) -> (!x, !v, !v)
		return %y#0, %d#0, %d#1, %d#2 : !x, !x, !v, !v
	}`, "4x1xf32=1 1 5 5; 1xf32=6; 4x1xf32=4 0 0 0", "4x1xf32=0 0 12 12; 4x1xf32=6 -6 0 0; 1xf32=-4; 1xf32=4")
}

func countOps(fn *graph.Func, op graph.Op) (count int) {
	for _, n := range fn.Nodes {
		if n.Op == op {
			count++
		}
	}
	return count
}

func TestCumulativeSumIsAScan(t *testing.T) {
	m := mustImport(t, `func.func @f(%a: tensor<1000xi32>) -> tensor<1000xi32> {
		%b = stablehlo.constant dense<0> : tensor<i32>
		%r = "stablehlo.reduce_window"(%a, %b) (`+combining("add")+`) {window_dimensions = array<i64: 1000>, padding = dense<[[999, 0]]> : tensor<1x2xi64>}
			: (tensor<1000xi32>, tensor<i32>) -> tensor<1000xi32>
		return %r : tensor<1000xi32>
	}`, frontend.Options{})
	if countOps(m.Funcs[0], graph.OpScan) != 1 || countOps(m.Funcs[0], graph.OpWindow) != 0 {
		t.Errorf("got %s, want one scan", m.Funcs[0])
	}
}

func TestTransposedProductSwapsItsOperands(t *testing.T) {
	const text = `func.func @f(%x: tensor<1x2xi32>, %y: tensor<1x3xi32>) -> tensor<3x2xi32> {
		%p = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<1x2xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
		%r = stablehlo.transpose %p, dims = [1, 0] : (tensor<2x3xi32>) -> tensor<3x2xi32>
		return %r : tensor<3x2xi32>
	}`
	wantRun(t, text, "1x2xi32=1 10; 1x3xi32=1 2 3", "3x2xi32=1 10 2 20 3 30")
	if fn := mustImport(t, text, frontend.Options{}).Funcs[0]; fn.Results[0].From(graph.OpDot) == nil {
		t.Errorf("got %s, want the product as the result", fn)
	}
}

// The expected words are the known answers for a key and a counter of zeros, from the generators' authors.
func TestRandomBits(t *testing.T) {
	for _, c := range []struct{ algorithm, bits, want string }{
		{"THREE_FRY", "2xui32", "2xu32=1797259609 2579123966"},
		{"PHILOX", "4xui32", "4xu32=1713891541 3781805453 3159862348 2600524760"},
	} {
		wantRun(t, fmt.Sprintf(`func.func @f(%%s: tensor<2xui64>) -> (tensor<2xui64>, tensor<%s>) {
			%%next, %%bits = stablehlo.rng_bit_generator %%s, algorithm = %s : (tensor<2xui64>) -> (tensor<2xui64>, tensor<%[1]s>)
			return %%next, %%bits : tensor<2xui64>, tensor<%[1]s>
		}`, c.bits, c.algorithm), "2xu64=0", "2xu64=0 1; "+c.want)
	}
}

func TestUniformNumbersCoverTheirRangeAnewInEachCall(t *testing.T) {
	m := mustImport(t, `func.func @f(%low: tensor<i8>, %high: tensor<i8>) -> tensor<99xi8> {
		%shape = stablehlo.constant dense<99> : tensor<1xi64>
		%r = stablehlo.rng %low, %high, %shape, distribution = UNIFORM : (tensor<i8>, tensor<i8>, tensor<1xi64>) -> tensor<99xi8>
		return %r : tensor<99xi8>
	}`, frontend.Options{})
	e, calls, seen := reference.NewEvaluator(m), map[string]bool{}, map[int64]bool{}
	for range 2 {
		outputs, err := e.Run(m.Funcs[0], literals(t, "i8=-1; i8=2"))
		if err != nil {
			t.Fatal(err)
		}
		calls[string(outputs[0].Bytes())] = true
		for i := range outputs[0].Len() {
			seen[outputs[0].Int(i)] = true
		}
	}
	if len(calls) != 2 || len(seen) != 3 || !seen[-1] || !seen[0] || !seen[1] {
		t.Errorf("got %d different results with the numbers %v", len(calls), seen)
	}
}

func TestShapeAssertion(t *testing.T) {
	m := mustImport(t, `func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
		%n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xi32>) -> tensor<i32>
		%two = stablehlo.constant dense<2> : tensor<i32>
		%ok = stablehlo.compare GE, %n, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
		stablehlo.custom_call @shape_assertion(%ok, %n) {error_message = "{b} is {0}"} : (tensor<i1>, tensor<i32>) -> ()
		return %x : tensor<?xi32>
	}`, frontend.Options{})
	wantCall(t, reference.NewEvaluator(m), m.Funcs[0], "2xi32=1 2", "2xi32=1 2")
	if _, err := reference.Run(m, m.Funcs[0], literals(t, "1xi32=1")); err == nil || !strings.Contains(err.Error(), "{b} is 1") {
		t.Errorf("got %v, want the assertion's message", err)
	}
}

func TestShapeDialect(t *testing.T) {
	m := mustImport(t, `func.func @f(%x: tensor<?xi32>, %y: tensor<?x?xi32>) -> (tensor<?x?xi32>, index) {
		%a = shape.shape_of %x : tensor<?xi32> -> tensor<1xindex>
		%b = shape.shape_of %y : tensor<?x?xi32> -> tensor<2xindex>
		%c = shape.const_shape [1] : tensor<1xindex>
		%w = shape.cstr_broadcastable %a, %b : tensor<1xindex>, tensor<2xindex>
		%all = shape.assuming_all %w, %w
		%r:2 = shape.assuming %all -> (tensor<?x?xi32>, index) {
			%s = shape.broadcast %a, %b, %c : tensor<1xindex>, tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
			%n = shape.num_elements %s : tensor<2xindex> -> index
			%z = stablehlo.dynamic_broadcast_in_dim %x, %s, dims = [1] : (tensor<?xi32>, tensor<2xindex>) -> tensor<?x?xi32>
			shape.assuming_yield %z, %n : tensor<?x?xi32>, index
		}
		return %r#0, %r#1 : tensor<?x?xi32>, index
	}`, frontend.Options{})
	wantCall(t, reference.NewEvaluator(m), m.Funcs[0], "2xi32=1 2; 2x1xi32=0", "2x2xi32=1 2 1 2; i64=4")
	if _, err := reference.Run(m, m.Funcs[0], literals(t, "2xi32=0; 1x3xi32=0")); err == nil || !strings.Contains(err.Error(), "cannot broadcast") {
		t.Errorf("got %v, want an error about broadcasting", err)
	}
}

func TestArrayErrors(t *testing.T) {
	const unsupported = "unsupported: "
	types := strings.NewReplacer("(A", "(tensor<4xi32>", " B", " tensor<i32>", " C", " tensor<i32>", " R", " tensor<4xi32>")
	for op, want := range map[string]string{
		gathering("offset_dims = [3], start_index_map = [0]", "1"):                                   "do not suit",
		gathering("offset_dims = [0], start_index_map = [-1]", "1"):                                  "do not suit",
		gathering("offset_dims = [0], start_index_map = [0], index_vector_dim = 9", "1"):             "do not suit",
		gathering("offset_dims = [0], start_index_map = [0]", "5"):                                   "cannot take slices",
		gathering("offset_dims = [0], start_index_map = [0]", "1, 1"):                                "do not suit",
		scattering(comparing("LT"), "inserted_window_dims = [0]"):                                    "not scalars of one type",
		scattering(combining("add"), "update_window_dims = [0], scatter_dims_to_operand_dims = [0]"): "do not suit",
		windowing(combining("add"), "window_dimensions = array<i64: 0>"):                             "cannot have size 0",
		windowing(combining("add"), "window_dimensions = array<i64: 9223372036854775807>"):           "out of range",
		"stablehlo.pad %a, %b, low = [0], high = [0], interior = [-1] : (A, B) -> R":                 "is negative",
		"stablehlo.reverse %a, dims = [1] : (A) -> R":                                                "cannot reverse",
		"stablehlo.cholesky %a : (A) -> R":                                                           "not a matrix",
		"stablehlo.custom_call @ApproxTopK(%a, %b) {called_computations = [@f]} : (A, B) -> R":       "calls itself",
		"stablehlo.custom_call @elsewhere(%a) : (A) -> R":                                            unsupported + "elsewhere",
		`"stablehlo.all_gather"(%a) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (A) -> R`: unsupported + "more than one device",
	} {
		text := "func.func @f(%a: tensor<4xi32>, %b: tensor<i32>, %c: tensor<i32>) {\n%r = " + types.Replace(op) + "\nreturn\n}"
		want, lacking := strings.CutPrefix(want, unsupported)
		if _, _, err := Import([]byte(text), frontend.Options{}); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, errors.ErrUnsupported) != lacking {
			t.Errorf("%s: got %v, want %q", op, err, want)
		}
	}
}
