package arith

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	"arith.constant": lower.Constant,
	"arith.select":   lower.Op(selectForm, 3, lower.Select).Moving(),
	"arith.cmpf":     lower.Binary(compareFloats).Rule(compareForm),
	"arith.cmpi":     lower.Binary(compareIntegers).Rule(compareForm),

	"arith.addf":     floats(prim2(graph.OpAdd)),
	"arith.subf":     floats(prim2(graph.OpSub)),
	"arith.mulf":     floats(prim2(graph.OpMul)),
	"arith.divf":     floats(prim2(graph.OpDiv)),
	"arith.remf":     floats(prim2(graph.OpRem)),
	"arith.minimumf": floats(prim2(graph.OpMin)),
	"arith.maximumf": floats(prim2(graph.OpMax)),
	"arith.minnumf":  floats(ignoringNaN(graph.OpMin)),
	"arith.maxnumf":  floats(ignoringNaN(graph.OpMax)),
	"arith.negf":     float(prim1(graph.OpNeg)),

	"arith.addi":       integers(signed, prim2(graph.OpAdd)),
	"arith.subi":       integers(signed, prim2(graph.OpSub)),
	"arith.muli":       integers(signed, prim2(graph.OpMul)),
	"arith.divsi":      integers(signed, prim2(graph.OpDiv)),
	"arith.divui":      integers(unsigned, prim2(graph.OpDiv)),
	"arith.remsi":      integers(signed, prim2(graph.OpRem)),
	"arith.remui":      integers(unsigned, prim2(graph.OpRem)),
	"arith.floordivsi": integers(signed, floorDiv),
	"arith.ceildivsi":  integers(signed, ceilDiv),
	"arith.ceildivui":  integers(unsigned, ceilDiv),
	"arith.minsi":      integers(signed, prim2(graph.OpMin)),
	"arith.minui":      integers(unsigned, prim2(graph.OpMin)),
	"arith.maxsi":      integers(signed, prim2(graph.OpMax)),
	"arith.maxui":      integers(unsigned, prim2(graph.OpMax)),
	"arith.shli":       integers(signed, prim2(graph.OpShl)),
	"arith.shrsi":      integers(signed, prim2(graph.OpShr)),
	"arith.shrui":      integers(unsigned, prim2(graph.OpShr)),
	"arith.andi":       prim2(graph.OpAnd).Rule(form),
	"arith.ori":        prim2(graph.OpOr).Rule(form),
	"arith.xori":       prim2(graph.OpXor).Rule(form),

	"arith.extf":         cast(floating, floating),
	"arith.truncf":       cast(floating, floating),
	"arith.extsi":        cast(signed, signed),
	"arith.extui":        cast(unsigned, unsigned),
	"arith.trunci":       cast(signed, signed),
	"arith.index_cast":   cast(signed, signed),
	"arith.index_castui": cast(unsigned, unsigned),
	"arith.sitofp":       cast(signed, floating),
	"arith.uitofp":       cast(unsigned, floating),
	"arith.fptosi":       cast(floating, signed),
	"arith.fptoui":       cast(floating, unsigned),
	"arith.bitcast":      Bitcast,
	"arith.convertf":     cast(floating, floating),

	"arith.scaling_extf":    scaling(graph.OpMul),
	"arith.scaling_truncf":  scaling(graph.OpDiv),
	"arith.addui_extended":  carrying(graph.OpAdd),
	"arith.subui_extended":  carrying(graph.OpSub),
	"arith.mulsi_extended":  fullProduct(signed),
	"arith.mului_extended":  fullProduct(unsigned),
	"arith.minimumnumf":     floats(ignoringNaN(graph.OpMin)),
	"arith.maximumnumf":     floats(ignoringNaN(graph.OpMax)),
	"arith.flush_denormals": float(flushDenormals).Whole(),

	"math.absf":      float(prim1(graph.OpAbs)),
	"math.floor":     float(prim1(graph.OpFloor)),
	"math.ceil":      float(prim1(graph.OpCeil)),
	"math.trunc":     float(prim1(graph.OpTrunc)),
	"math.roundeven": float(prim1(graph.OpRound)),
	"math.round":     float(lower.RoundAway),
	"math.sqrt":      float(prim1(graph.OpSqrt)),
	"math.rsqrt":     float(lower.Rsqrt),
	"math.cbrt":      float(lower.Cbrt),
	"math.exp":       float(prim1(graph.OpExp)),
	"math.exp2":      float(exp2),
	"math.expm1":     float(prim1(graph.OpExpm1)),
	"math.log":       float(prim1(graph.OpLog)),
	"math.log2":      float(logarithm(math.Ln2)),
	"math.log10":     float(logarithm(math.Ln10)),
	"math.log1p":     float(prim1(graph.OpLog1p)),
	"math.tanh":      float(prim1(graph.OpTanh)),
	"math.erf":       float(prim1(graph.OpErf)),
	"math.sin":       float(prim1(graph.OpSin)),
	"math.cos":       float(prim1(graph.OpCos)),
	"math.tan":       float(lower.Tan),
	"math.powf":      floats(lower.Power),
	"math.copysign":  floats(lower.CopySign),
	"math.ipowi":     integers(signed, lower.Power),
	"math.absi":      lower.Unary(magnitude).Rule(form),
	"math.ctpop":     lower.Unary(lower.PopCount).Rule(form),
	"math.ctlz":      lower.Unary(lower.LeadingZeros).Rule(form),
	"math.cttz":      lower.Unary(trailingZeros).Rule(form).Whole(),
	"math.atan":      float(prim1(graph.OpAtan)),
	"math.atan2":     floats(atan2),
	"math.asin":      composite(nn.Builder.Asin),
	"math.acos":      composite(nn.Builder.Acos),
	"math.sinh":      composite(nn.Builder.Sinh),
	"math.cosh":      composite(nn.Builder.Cosh),
	"math.asinh":     composite(nn.Builder.Asinh),
	"math.acosh":     composite(nn.Builder.Acosh),
	"math.atanh":     composite(nn.Builder.Atanh),
	"math.erfc":      composite(nn.Builder.Erfc),
	"math.sincos":    twoResults(1, sineAndCosine),
	"math.fma":       lower.Op(form, 3, multiplyAdd),
	"math.fpowi":     lower.Op(powerForm, 2, wholePower),
	"math.clampf":    lower.Op(clampForm, 3, clamp),
	"math.isnan":     test(isNaN),
	"math.isinf":     test(isInf),
	"math.isfinite":  test(lower.IsFinite),
	"math.isnormal":  test(isNormal).Whole(),
}}

var (
	prim1 = lower.Primitive1
	prim2 = lower.Primitive2
)

var (
	operandsForm  = syntax.Format("operands")
	typesForm     = syntax.Format("attrs : types")
	predicateForm = syntax.Format("$predicate ,")
)

// form passes over flags such as fastmath<fast>, which only permit shortcuts.
func form(p *syntax.Parser, op *syntax.Op) {
	operandsForm(p, op)
	if slices.ContainsFunc(roundingModes, p.At) {
		op.Attrs["roundingmode"] = syntax.Keyword(p.Word())
	}
	for p.At("fastmath") || p.At("overflow") || p.At("exact") || p.At("nneg") {
		p.BareAttr()
	}
	typesForm(p, op)
}

// selectForm leaves out the type of a condition that is a scalar.
func selectForm(p *syntax.Parser, op *syntax.Op) {
	if form(p, op); len(op.OperandTypes) == 3 && op.OperandTypes[0] == op.OperandTypes[1] {
		op.OperandTypes[0] = syntax.NamedType("i1")
	}
}

func compareForm(p *syntax.Parser, op *syntax.Op) {
	predicateForm(p, op)
	givesBools(p, op)
}

func float(f lower.Unary) lower.Rule {
	return lower.Unary(func(s *lower.Site, x *graph.Value) *graph.Value { return f(s, floating.read(s, x)) }).Rule(form)
}

func floats(f lower.Binary) lower.Rule {
	return lower.Binary(func(s *lower.Site, x, y *graph.Value) *graph.Value { return f(s, floating.read(s, x), y) }).Rule(form)
}

func integers(as reading, f lower.Binary) lower.Rule {
	return lower.Binary(func(s *lower.Site, x, y *graph.Value) *graph.Value {
		return truncate(s, f(s, as.read(s, x), as.read(s, y)), x.DType)
	}).Rule(form)
}

// reading is how an op understands the bits of a value.
type reading uint8

const (
	floating reading = iota
	signed
	unsigned
)

var roundingModes = []string{"to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"}

// read returns x in a type that understands it so. A signed i1 is 0 or -1.
func (as reading) read(s *lower.Site, x *graph.Value) *graph.Value {
	s.Need(func(t tensor.DType) bool { return t.IsFloat() == (as == floating) }, x)
	switch {
	case as == floating:
		if s.Has("roundingmode") && s.Enum("roundingmode", roundingModes...) != roundingModes[0] {
			s.Unsupportedf("rounding other than to nearest even")
		}
		return x
	case as == unsigned && isSize(x): // which a conversion leaves known
		return s.Convert(x, lower.IntegerType(x.DType.Bits(), false))
	case x.DType != tensor.Bool:
		return s.WithSign(x, as == signed)
	case as == signed:
		return s.Apply(graph.OpNeg, s.Convert(x, tensor.I8))
	}
	return s.Convert(x, tensor.U8)
}

func isSize(x *graph.Value) bool {
	sizes, known := x.Ints()
	return known && x.Rank() == 0 && x.DType.Bits() >= 32 && sizes[0].NonNegative()
}

// truncate converts an integer, keeping only its lowest bit for an i1.
func truncate(s *lower.Site, x *graph.Value, to tensor.DType) *graph.Value {
	if to == tensor.Bool {
		x = s.WithNumber(graph.OpAnd, x, 1)
	}
	return s.Convert(x, to)
}

func cast(from, to reading) lower.Rule {
	return lower.Op(form, 1, func(s *lower.Site) *graph.Value {
		x, dtype := from.read(s, s.Arg(0)), s.Result().DType()
		if dtype.IsFloat() != (to == floating) {
			s.Failf("%s does not give %s", s.Op.Name, dtype)
		}
		if from == floating && to != floating {
			x = s.Convert(x, lower.IntegerType(dtype.Bits(), to == signed))
		}
		return truncate(s, x, dtype)
	})
}
