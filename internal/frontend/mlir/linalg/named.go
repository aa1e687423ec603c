package linalg

import (
	"slices"
	"strings"
	"unicode"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/affine"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A layout has a letter for the loop along each axis of each operand, as in an einsum, with the output last.
// In the first operand a capital stands for a window: that loop times a stride, plus its small letter's times a dilation.
type layout string

// products are the ops that sum products. Those of quantized also have a form with zero points.
var products = map[string]layout{
	"dot":                 "k k ",
	"matvec":              "mk k m",
	"vecmat":              "k kn n",
	"matmul":              "mk kn mn",
	"matmul_transpose_a":  "km kn mn",
	"matmul_transpose_b":  "mk nk mn",
	"batch_matvec":        "bmk bk bm",
	"batch_vecmat":        "bk bkn bn",
	"batch_matmul":        "bmk bkn bmn",
	"batch_reduce_matmul": "bmk bkn mn",
	"mmt4d":               "mkil nkjl mnij",
	"batch_mmt4d":         "bmkil bnkjl bmnij",
	"contract":            "", // always has maps

	"batch_matmul_transpose_a": "bkm bkn bmn",
	"batch_matmul_transpose_b": "bmk bnk bmn",

	"conv_1d":             "W w W",
	"conv_2d":             "HW hw HW",
	"conv_3d":             "DHW dhw DHW",
	"conv_1d_nwc_wcf":     "nWc wcf nWf",
	"conv_1d_ncw_fcw":     "ncW fcw nfW",
	"conv_2d_nhwc_hwcf":   "nHWc hwcf nHWf",
	"conv_2d_nhwc_fhwc":   "nHWc fhwc nHWf",
	"conv_2d_nchw_fchw":   "ncHW fchw nfHW",
	"conv_2d_ngchw_fgchw": "ngcHW fgchw ngfHW",
	"conv_2d_ngchw_gfchw": "ngcHW gfchw ngfHW",
	"conv_2d_nhwgc_gfhwc": "nHWgc gfhwc nHWgf",
	"conv_3d_ndhwc_dhwcf": "nDHWc dhwcf nDHWf",
	"conv_3d_ncdhw_fcdhw": "ncDHW fcdhw nfDHW",

	"depthwise_conv_1d_nwc_wc":      "nWc wc nWc",
	"depthwise_conv_1d_ncw_cw":      "ncW cw ncW",
	"depthwise_conv_1d_nwc_wcm":     "nWc wcm nWcm",
	"depthwise_conv_2d_nhwc_hwc":    "nHWc hwc nHWc",
	"depthwise_conv_2d_nchw_chw":    "ncHW chw ncHW",
	"depthwise_conv_2d_nhwc_hwcm":   "nHWc hwcm nHWcm",
	"depthwise_conv_3d_ndhwc_dhwc":  "nDHWc dhwc nDHWc",
	"depthwise_conv_3d_ncdhw_cdhw":  "ncDHW cdhw ncDHW",
	"depthwise_conv_3d_ndhwc_dhwcm": "nDHWc dhwcm nDHWcm",
}

var quantized = strings.Fields(`quantized_matmul quantized_batch_matmul conv_2d_nhwc_hwcf_q conv_2d_nhwc_fhwc_q conv_2d_nchw_fchw_q
	conv_2d_nhwgc_gfhwc_q conv_2d_ngchw_gfchw_q conv_3d_ndhwc_dhwcf_q depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm_q`)

// Each kind of pool has each of the functions.
var (
	pools = map[string]layout{
		"nwc": "nWc w nWc", "ncw": "ncW w ncW", "nhwc": "nHWc hw nHWc", "nchw": "ncHW hw ncHW", "ndhwc": "nDHWc dhw nDHWc",
	}
	poolFunctions = map[string]string{"sum": "add", "max": "max", "min": "min", "max_unsigned": "max_unsigned", "min_unsigned": "min_unsigned"}
)

// addNamed adds the ops whose names imply their maps and bodies.
func addNamed(ops map[string]lower.Rule) map[string]lower.Rule {
	for name, l := range products {
		ops["linalg."+name] = named(l.maps, product)
	}
	for _, name := range quantized {
		ops["linalg."+name] = named(products[strings.TrimPrefix(strings.TrimSuffix(name, "_q"), "quantized_")].maps, centredProduct)
	}
	for kind, l := range pools {
		for name, function := range poolFunctions {
			ops["linalg.pooling_"+kind+"_"+name] = named(l.maps, pooling(function))
		}
	}
	for name := range functions {
		ops["linalg."+name] = named(identities, func(b *body, inputs []scalar, _ scalar) scalar { return b.apply(name, inputs...) })
	}
	return ops
}

var namedForm = Form("indexing_maps", "kind")

// named returns the rule for an op with these maps, unless it has its own.
func named(maps func(*lower.Site) []affine.Map, compute meaning) lower.Rule {
	form := func(p *syntax.Parser, op *syntax.Op) {
		if p.At("<") && op.Name == "linalg.elementwise" {
			op.Attrs["kind"] = p.BareAttr()
		}
		namedForm(p, op)
		setBody(p, op, func(b *body, params []scalar) scalar {
			return compute(b, params[:len(params)-1], params[len(params)-1])
		})
	}
	return Rule(form, func(s *lower.Site) []lower.Value {
		if s.Has("indexing_maps") {
			return generic(s)
		}
		return structured(s, maps(s), s.Region(0))
	}).Whole()
}

// identities runs the loops along all axes of each operand that is not a scalar.
func identities(s *lower.Site) (maps []affine.Map) {
	loops := len(s.Shape(s.Operands[Inputs(s)]))
	for _, operand := range s.Operands {
		maps = append(maps, affine.Projection(loops, graph.AxisRange(0, min(loops, len(s.Shape(operand))))))
	}
	return maps
}

// maps orders the loops as a convolution from any other format does: the output's, the summed channels, and the taps.
func (l layout) maps(s *lower.Site) []affine.Map {
	operands := strings.Split(string(l), " ")
	if len(operands) != 3 || len(s.Operands) < 3 {
		s.Failf("%s needs two inputs, an output and their maps", s.Op.Name)
	}
	var loops, windows []rune
	for _, letter := range operands[2] + operands[0] + operands[1] {
		if !slices.Contains(loops, letter) {
			if loops = append(loops, letter); unicode.IsUpper(letter) {
				windows = append(windows, letter)
			}
		}
	}
	strides, dilations := perWindow(s, "strides", len(windows)), perWindow(s, "dilations", len(windows))
	loop := func(letter rune) *affine.Expr { return affine.Operand(slices.Index(loops, letter)) }
	maps := slices.Repeat([]affine.Map{{Dims: len(loops)}}, len(s.Operands)) // Zero points are scalars.
	for i, operand := range []int{0, 1, len(maps) - 1} {
		for _, letter := range operands[i] {
			e := loop(letter)
			if w := slices.Index(windows, letter); w >= 0 && i == 0 {
				e = e.Times(strides[w]).Plus(loop(unicode.ToLower(letter)).Times(dilations[w]))
			}
			maps[operand].Results = append(maps[operand].Results, e)
		}
	}
	return maps
}

func perWindow(s *lower.Site, name string, count int) []int {
	if !s.Has(name) {
		return slices.Repeat([]int{1}, count)
	}
	steps := s.Ints(name)
	if len(steps) != count || slices.ContainsFunc(steps, func(step int) bool { return step < 1 || step > dim.MaxSize }) {
		s.Failf("%s needs %d positive %s", s.Op.Name, count, name)
	}
	return steps
}
