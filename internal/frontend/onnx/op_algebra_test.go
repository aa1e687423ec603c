package onnx

import "github.com/eyrie-ml/eyrie/tensor"

var algebraCases = []nodeCase{
	{"Det", 11, nil, "3x2x2xf32=0 1 2 3 1 2 2 4 0 1 0 2", "3xf32=-2 0 0"},
	{"Det", 11, nil, "3x3xf64=1e-30 2 1 1 0 3 4 5 6", "f64=17"},
	{"Det", 11, nil, "2x2xf32=1 2 nan 4", "f32=nan"},
	{"Det", 11, nil, "1x1xf16=-3", "f16=-3"},
	{"Det", 11, nil, "2x0x0xf32=", "2xf32=1"},
	{"Einsum", 12, attrs{"equation": "ij, kj -> ki"}, twoBy3 + "; 1x3xf32=1 10 100", "1x2xf32=321 654"},
	{"Einsum", 12, attrs{"equation": "aB"}, twoBy3, "3x2xf32=1 4 2 5 3 6"},
	{"Einsum", 12, attrs{"equation": "...ii->...i"}, oneTo9, "1x1x3xf32=1 5 9"},
	{"Einsum", 12, attrs{"equation": "ii"}, signed, "f32=15"},
	{"Einsum", 12, attrs{"equation": "i,j"}, "2xi64=1 2; 2xi64=3 4", "2x2xi64=3 4 6 8"},
	{"Einsum", 12, attrs{"equation": "...i,...i"}, "2x1x2xf32=1 2 3 4; 2x2xf32=1 0 1 10", "2x2xf32=1 21 3 43"},
	{"Einsum", 12, attrs{"equation": "ij,jk,k->i"}, signed + "; " + twoBy3 + "; 3xf32=1 0 1", "2xf32=-28 140"},
	{"Einsum", 12, attrs{"equation": "i,i,i,->"}, "2xf32=1 2; 1xf32=3; 2xf32=4 5; f32=10", "f32=420"},
	{"Einsum", 12, attrs{"equation": "ij,k->"}, "2x2xf16=60000; 1xf16=.125", "f16=30000"},
	{"Einsum", 12, attrs{"equation": "ij,jk"}, "2x0xf32=; 0x1xf32=", "2x1xf32=0"},
	{"EyeLike", 9, attrs{"k": 1, "dtype": tensor.I32}, twoBy3, "2x3xi32=0 1 0 0 0 1"},
	{"Gemm", 13, attrs{"alpha": 0.5, "beta": 0.25}, "1x1xi32=3; 1x2xi32=5 -5; i32=3", "1x2xi32=8 -6"},
	{"OneHot", 11, attrs{"axis": 0}, "4xi64=-1 0 3 -4; !i64=3; 2xf32=2 7", "3x4xf32=2 7 2 2 2 2 2 2 7 2 2 2"},
	{"OneHot", 9, nil, "2xf32=1.5 -1; f32=2; 2xi32=0 1", "2x2xi32=0 1 0 0"},
}

var algebraFaults = []nodeCase{
	{"Det", 11, nil, twoBy3, "not square"},
	{"Einsum", 12, attrs{"equation": "ij,jk"}, twoBy3, "2 terms for 1 inputs"},
	{"Einsum", 12, attrs{"equation": "ij,jk"}, twoBy3 + "; " + twoBy3, "cannot broadcast"},
	{"Einsum", 12, attrs{"equation": "ii"}, twoBy3, "no diagonal"},
	{"Einsum", 12, attrs{"equation": "i"}, twoBy3, "of rank 1"},
	{"Einsum", 12, attrs{"equation": "ij->k"}, twoBy3, "in no operand"},
	{"Einsum", 12, attrs{"equation": "i.j"}, twoBy3, "not a term"},
	{"OneHot", 11, nil, "i64=0; i64=-1; 2xf32=0 1", "negative"},
}
