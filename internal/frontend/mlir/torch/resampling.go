package torch

import (
	"cmp"
	"fmt"
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var (
	nearest      = nn.Resampling{Alignment: nn.AlignStarts, Snap: nn.SnapDown}
	nearestExact = nn.Resampling{Alignment: nn.AlignCells, Snap: nn.SnapDown}
	linearly     = nn.Resampling{Interpolation: nn.Linear, Alignment: nn.AlignEdges}
	cubically    = nn.Resampling{Interpolation: nn.Cubic, CubicSlope: -0.75, Alignment: nn.AlignEdges}
)

var resampling = table{
	"upsample_nearest1d.vec upsample_nearest2d.vec upsample_nearest3d.vec":                      op(3, upsample(nearest)),
	"_upsample_nearest_exact1d.vec _upsample_nearest_exact2d.vec _upsample_nearest_exact3d.vec": op(3, upsample(nearestExact)),
	"upsample_linear1d.vec upsample_bilinear2d.vec upsample_trilinear3d.vec":                    op(4, upsample(linearly)),
	"upsample_bicubic2d.vec":      op(4, upsample(cubically)),
	"_upsample_bilinear2d_aa.vec": op(4, upsample(antialiased(linearly))),
	"_upsample_bicubic2d_aa.vec":  op(4, upsample(antialiased(cubically))),
	"upsample_nearest1d":          op(3, upsample(nearest)),
	"upsample_nearest2d":          op(4, upsample(nearest)),
	"upsample_nearest3d":          op(5, upsample(nearest)),
	"_upsample_nearest_exact1d":   op(3, upsample(nearestExact)),
	"_upsample_nearest_exact2d":   op(4, upsample(nearestExact)),
	"_upsample_nearest_exact3d":   op(5, upsample(nearestExact)),
	"upsample_linear1d":           op(4, upsample(linearly)),
	"upsample_bilinear2d":         op(5, upsample(linearly)),
	"upsample_trilinear3d":        op(6, upsample(linearly)),
	"upsample_bicubic2d":          op(5, upsample(cubically)),
	"_upsample_bilinear2d_aa":     op(5, upsample(antialiased(linearly))),
	"_upsample_bicubic2d_aa":      op(5, upsample(antialiased(cubically))),

	"grid_sampler grid_sampler_2d grid_sampler_3d": op(5, gridSample),
	"affine_grid_generator":                        op(3, affineGrid),
}

func antialiased(r nn.Resampling) nn.Resampling {
	r.Antialias, r.ExcludeOutside, r.CubicSlope = true, true, -0.5
	return r
}

// upsample reads sizes, then whether corners meet unless it takes the nearest, and then factors: in a list, or one by one.
func upsample(how nn.Resampling) func(call) *graph.Value {
	return func(c call) *graph.Value {
		x, how, first := c.ranked(0, 3), how, 2
		if how.Interpolation != nn.Nearest {
			if first++; c.flag(2) {
				how.Alignment = nn.AlignCorners
			}
		}
		if how.Antialias && how.Alignment == nn.AlignCorners {
			c.Unsupportedf("antialiasing with aligned corners")
		}
		var factors []float64 // 0 where none is given
		for i := first; i < len(c.Operands); i++ {
			factors = append(factors, each(c, i, call.float)...)
			if !c.given(i) {
				factors = append(factors, 0)
			}
		}
		sizes, scalings := c.shape(1), make([]nn.Scaling, x.Rank()-2)
		if cmp.Or(len(sizes), len(factors)) != len(scalings) {
			c.Failf("%s needs a size or a factor for each spatial axis of %s", c.Op.Name, x.Type)
		}
		factors = append(factors, make([]float64, len(scalings))...)
		for i := range scalings {
			s, from := nn.Scaling{Axis: 2 + i}, x.Shape[2+i]
			if len(sizes) > 0 {
				s.Size = sizes[i]
			} else {
				s.Size = c.scaledSize(from, factors[i])
			}
			if factors[i] > 0 && !isExact(from, s.Size, factors[i]) {
				s.Scale = c.Scalar(tensor.F64, factors[i])
			}
			scalings[i] = s
		}
		return c.Resize(x, scalings, how)
	}
}

func isWhole(factor float64) bool { return factor == math.Trunc(factor) && factor <= dim.MaxSize }

// isExact reports whether a factor is the ratio of two sizes.
func isExact(from, to dim.Expr, factor float64) bool {
	return isWhole(factor) && from.Times(int64(factor)).Equal(to)
}

// scaledSize rounds down.
func (c call) scaledSize(size dim.Expr, factor float64) dim.Expr {
	switch n, known := size.Const(); {
	case !(factor > 0 && factor <= dim.MaxSize):
		c.Failf("cannot scale an axis by %g", factor)
	case known:
		return dim.Const(int64(min(float64(n)*factor, 2*graph.MaxElements)))
	case isWhole(factor):
		return size.Times(int64(factor))
	}
	return c.Measure(c.Convert(c.Scale(c.Size(tensor.F64, size), factor), tensor.I64))[0]
}

// numbered returns the meaning of an enumerator.
func numbered[T any](c call, i int, meanings ...T) T {
	n := c.integer(i)
	if n < 0 || n >= len(meanings) {
		c.bad(i, fmt.Sprintf("from 0 to %d", len(meanings)-1))
	}
	return meanings[n]
}

func gridSample(c call) *graph.Value {
	filter := numbered(c, 2, linearly.Filter, nearest.Filter, cubically.Filter)
	return c.GridSample(c.Arg(0), c.Arg(1), filter, numbered(c, 3, nn.SurroundZeros, nn.SurroundEdge, nn.SurroundMirror), c.flag(4))
}

func affineGrid(c call) *graph.Value {
	shape := c.shape(1)
	if len(shape) < 3 {
		c.bad(1, "the shape of some images")
	}
	return c.AffineGrid(c.Arg(0), shape[0], shape[2:], c.flag(2))
}
