// Package vmath is the math library, written once in kernel IR for vectors of
// F32 and F64. Special cases are those of C. A lane's result never depends on
// the other lanes, and no function uses lanes of another width.
//
// The stated errors are in units in the last place (ULP) of the exact result,
// denormals included, on a target whose FMA rounds once. For F32 they come from
// AVX2 code run on every 127th number, and on every number in the ranges where
// Exp, Tanh and Erf do worst. For F64, Logistic, OnePlusErf and Pow they come
// from random samples.
//
// The polynomials are minimax fits, which fit.py makes and describes.
//
// Imports: internal/kernel.
package vmath
