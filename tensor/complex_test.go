package tensor_test

import (
	"math"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/tensor"
)

func TestComplexLiterals(t *testing.T) {
	for text, want := range map[string]string{
		"2x2xc64=[1+2i -3][4.5j 1e-3-1e+10i]": "2x2xc64=[1+2i -3+0i][0+4.5i 0.001-1e+10i]",
		"2xc128=-inf-0i":                      "2xc128=-inf-0i -inf-0i",
		"c128=inf+nani":                       "c128=inf+nani",
		"c64=1+i":                             "",
		"c64=1+2":                             "",
		"c64=1e39i":                           "",
	} {
		if got, err := tensor.Parse(text); (err != nil) != (want == "") || err == nil && got.Literal() != want {
			t.Errorf("%s: got %v, %v, want %q", text, got, err, want)
		}
	}
}

func TestComplexTensorsShareMemory(t *testing.T) {
	numbers := []complex128{0, 1 + 2i, complex(math.NaN(), 4)}[1:]
	z, err := tensor.FromSlice(numbers, 2)
	if err != nil {
		t.Fatal(err)
	}
	if parts := z.Parts(); parts.Type() != "2x2xf64" || parts.Float(3) != 4 || z.Float(0) != 1 {
		t.Errorf("the parts of %v are %v", z, parts)
	}
	other := z.Clone()
	other.Parts().SetFloat(3, 4.25)
	if tensor.Compare(other, z, tensor.Tolerance{Abs: 0.25}) != nil || tensor.Compare(other, z, tensor.Tolerance{Abs: 0.2}) == nil {
		t.Errorf("%v and %v should be 0.25 apart", other, z)
	}
	back, err := tensor.FromParts(z.Parts())
	if err != nil {
		t.Fatal(err)
	}
	back.SetFloat(1, 7)
	if data, _ := tensor.Data[complex128](back); &data[0] != &numbers[0] || !slices.Equal(data, []complex128{1 + 2i, 7}) {
		t.Errorf("got %v, want the caller's slice", data)
	}
	if _, err := tensor.FromParts(tensor.Scalar[float32](1)); err == nil {
		t.Error("a scalar was taken for pairs")
	}
}
