package nn

import (
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The answers are those that the generator's authors publish, with the first word in the low bits.
func TestThreefry(t *testing.T) {
	for _, c := range []struct{ key, counter, want uint64 }{
		{0, 0, 0x99ba4efe_6b200159},
		{1<<64 - 1, 1<<64 - 1, 0xbb002be7_1cb996fc},
		{0x03707344_13198a2e, 0x85a308d3_243f6a88, 0x483df7a0_c4923a9c},
	} {
		b := Builder{graph.NewBuilder()}
		words := b.DeriveKey(b.NewKey(c.key), b.Integer(tensor.I64, int64(c.counter)))
		fn := &graph.Func{Outputs: []string{"low", "high"}, Block: b.Finish(words[:]...)}
		out, err := reference.Run(&graph.Module{Funcs: []*graph.Func{fn}}, fn, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := uint64(out[0].Int(0) | out[1].Int(0)<<32); got != c.want {
			t.Errorf("key %#x and counter %#x give %#x, want %#x", c.key, c.counter, got, c.want)
		}
	}
}
