package stablehlo

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
)

// MHLO is the dialect that StableHLO grew from. It spells the same ops under its own name, and has a few more.
var MHLO = lower.Dialect{Aliases: map[string]string{"mhlo": "stablehlo"}, Ops: map[string]lower.Rule{
	"mhlo.add_dependency": whole(plain, 2, firstOperand),
	"mhlo.copy":           whole(plain, 1, firstOperand),
}}

func firstOperand(s *lower.Site) []lower.Value { return s.Operands[:1] }
