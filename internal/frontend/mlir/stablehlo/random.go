package stablehlo

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// draws stands for the global that counts how often any rng op has run.
var draws = &syntax.Op{Attrs: syntax.Dict{"sym_name": "stablehlo.rng#draws"}}

// rng draws anew in each call.
func rng(s *lower.Site) *graph.Value {
	a, b, shape := s.Arg(0), s.Arg(1), resultShape(s, 2)
	if a.Rank() > 0 || !b.Equal(a.Type) {
		s.Failf("%s needs two scalars of one type, not %s and %s", s.Op.Name, a.Type, b.Type)
	}
	counter := s.Variable(draws, syntax.NamedType("i64"), nil, true)
	count := s.Decode(s.Load(counter))
	s.Store(counter, s.WithNumber(graph.OpAdd, count, 1))
	key := s.DeriveKey(s.NewKey(0), count)
	if s.Enum("rng_distribution", "", "UNIFORM", "NORMAL") != "NORMAL" {
		return s.UniformBetween(key, shape, a, b)
	}
	standard := s.Normal(key, graph.Type{DType: s.Widen(a).DType, Shape: shape}, 0, 1)
	return s.Convert(s.ApplyFrom(graph.OpAdd, s.ApplyFrom(graph.OpMul, standard, b, 0), a, 0), a.DType)
}

func bitsType(s *lower.Site) *syntax.Type {
	if len(s.Op.ResultTypes) != 2 || s.Op.ResultTypes[1].Unranked {
		s.Failf("%s gives a state and a tensor of some rank", s.Op.Name)
	}
	return s.Op.ResultTypes[1]
}

func bitGenerator(s *lower.Site) []lower.Value {
	shape := bitsType(s).Shape
	if slices.Contains(shape, syntax.Dynamic) {
		s.Failf("%s needs a fixed shape, not %s", s.Op.Name, bitsType(s))
	}
	return generateBits(s, dim.Fixed(shape...))
}

func dynamicBitGenerator(s *lower.Site) []lower.Value { return generateBits(s, resultShape(s, 1)) }

// generateBits follows XLA, whose default on a CPU is Philox. A state is a key and then a counter.
func generateBits(s *lower.Site, shape dim.Shape) []lower.Value {
	state, dtype := stateWords(s), bitsType(s).DType()
	if !dtype.IsFloat() && !dtype.IsInteger() {
		s.Failf("%s cannot give %s", s.Op.Name, bitsType(s))
	}
	drawn := graph.Type{DType: lower.IntegerType(max(dtype.Bits(), 32), false), Shape: shape}
	s.CheckType(drawn)
	var bits *graph.Value
	var used dim.Expr
	if s.Enum("rng_algorithm", "DEFAULT", "THREE_FRY", "PHILOX") == "THREE_FRY" {
		bits, used = s.ThreefryBits(state[0], state[1], drawn)
		state[1] = s.WithSize(graph.OpAdd, state[1], used)
	} else {
		high := state[2%len(state)] // with no third word, the key serves
		bits, used = s.PhiloxBits(state[0], state[1], high, drawn)
		state[1], high = s.AddWide(state[1], high, s.Size(tensor.U64, used))
		copy(state[2:], []*graph.Value{high})
	}
	return []lower.Value{stateLike(s, state), s.Bitcast(s.Convert(bits, lower.IntegerType(dtype.Bits(), false)), dtype)}
}

// stateWords returns a state's two or three u64 scalars, or those of IREE's vector of four 32-bit words.
func stateWords(s *lower.Site) (words []*graph.Value) {
	x := s.Arg(0)
	size, _ := x.Bytes().Const()
	if x.Rank() != 1 || !x.DType.IsInteger() || x.DType.Bits() < 32 || size != 16 && (size != 24 || x.DType.Bits() != 64) {
		s.Failf("the state of %s must be a vector of 128 or 192 bits, not %s", s.Op.Name, x.Type)
	}
	at := func(i int64) *graph.Value { return s.Take(s.WithSign(x, false), s.Integer(tensor.I64, i), 0) }
	if x.DType.Bits() == 32 {
		return []*graph.Value{s.JoinWords(at(0), at(1)), s.JoinWords(at(3), at(2))}
	}
	for i := range size / 8 {
		words = append(words, at(i))
	}
	return words
}

func stateLike(s *lower.Site, words []*graph.Value) *graph.Value {
	dtype := s.Arg(0).DType
	if dtype.Bits() == 32 {
		words = []*graph.Value{words[0], s.WithNumber(graph.OpShr, words[0], 32), s.WithNumber(graph.OpShr, words[1], 32), words[1]}
	}
	for i, word := range words {
		words[i] = s.Flat(s.Convert(word, dtype))
	}
	return s.Concat(0, words...)
}
