package kernel

import (
	"testing"

	"github.com/eyrie-ml/eyrie/tensor"
)

// variant builds one of a family of kernels; each bit of n changes one thing.
func variant(n int, unusedValues int64) *Kernel {
	next := func() int { bit := n & 1; n >>= 1; return bit }
	b := NewBuilder()
	for i := range unusedValues {
		b.Add(b.Workgroup(), b.Int(i))
	}
	source := Buffer{Space(next()), next(), []tensor.DType{tensor.F32, tensor.F16}[next()], next() == 0, uint8(2 * next())}
	b.Loop(b.Int(0), b.Size(0), int64(1+next()), func(i *Value) {
		x := b.LoadSplat(source, 4<<next(), i)
		operands := []*Value{x, b.Const(x.Type, int64(0x7fc00000+next()))}
		first := next()
		b.Store(output, i, b.Int(1), b.Do([]Op{OpSub, OpDiv}[next()], operands[first], operands[1-first]))
	})
	return b.Finish(2+next(), 2+next())
}

func TestTextAndFingerprintIdentifyAKernel(t *testing.T) {
	texts, fingerprints := map[string]bool{}, map[[32]byte]bool{}
	const variants = 1 << 12
	for n := range variants {
		k, twin := variant(n, 0), variant(n, 3)
		if k.String() != twin.String() || k.Fingerprint() != twin.Fingerprint() {
			t.Fatalf("equal kernels are told apart:\n%s%s", k, twin)
		}
		texts[k.String()], fingerprints[k.Fingerprint()] = true, true
	}
	if len(texts) != variants || len(fingerprints) != variants {
		t.Errorf("%d kernels have %d texts and %d fingerprints", variants, len(texts), len(fingerprints))
	}
}
