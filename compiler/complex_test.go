package compiler_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/tensor"
)

func TestComplexSlicesGoInAndOut(t *testing.T) {
	sess := start(t, []byte(`!z = tensor<2xcomplex<f64>>
	func.func @main(%z: !z, %squared: tensor<i1>) -> !z {
		%r = "stablehlo.if"(%squared) ({
			%square = chlo.square %z : !z -> !z
			stablehlo.return %square : !z
		}, {
			stablehlo.return %z : !z
		}) : (tensor<i1>) -> !z
		return %r : !z
	}`))
	if got := sess.Signature().Outputs[0].Type(); got != "c128[2]" {
		t.Errorf("the output is %s", got)
	}
	inputs := []*tensor.Tensor{must(tensor.FromSlice([]complex128{1 + 2i, 3i}, 2)), tensor.Scalar(true)}
	outputs := must(sess.NewOutputs(inputs))
	numbers := must(tensor.Data[complex128](outputs[0]))
	if err := sess.RunInto(t.Context(), inputs, outputs); err != nil || !slices.Equal(numbers, []complex128{-3 + 4i, -9}) {
		t.Errorf("got %v, %v", numbers, err)
	}
	wantOutput(t, sess, eyrie.Values{"z": inputs[0], "squared": tensor.Scalar(false)}, "output0", inputs[0])

	err := sess.RunInto(t.Context(), inputs, []*tensor.Tensor{literal("2x2xf64")})
	if wantError(t, err, `output "output0": want c128[2], got f64[2,2]`); !errors.Is(err, eyrie.ErrBadInput) {
		t.Errorf("%v is not bad input", err)
	}
}
