package pipeline_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// fixedPointLayer convolves codes, adds a bias and requantises.
func (m *byteModel) fixedPointLayer(x value, zero, outputZero int64, filters, taps, groups int) value {
	channels := int(x.Shape[1].Guess()) / groups
	q := nn.Requantization{Axis: 1, RoundTwice: true, To: tensor.I8, Zero: outputZero}
	var biases []int64
	for range filters {
		q.Scales = append(q.Scales, nn.FixedPointOf((1+m.r.Float64())/300/math.Sqrt(float64(channels*taps*taps))))
		biases = append(biases, m.r.Int64N(20000)-10000)
	}
	window := nn.Window{Taps: dim.Const(taps), Stride: 1, Dilation: 1, Padding: nn.SameUpper}
	weights := m.Centre(m.codes(true, tensor.I8, filters, channels, taps, taps), nil)
	return m.Requantize(m.Conv(m.Centre(x, m.Integer(tensor.I8, zero)), weights, nn.ListOf(m.Builder, tensor.I32, biases), []nn.Window{window, window}, groups), q)
}

// Zero points cancel between these layers, and the depthwise sums are taken in f32 up to 8 by 8 taps.
func TestFixedPointLayers(t *testing.T) {
	for _, c := range []struct{ channels, taps int }{{16, 3}, {11, 8}, {8, 9}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			checkOnBytes(t, func(m *byteModel) values {
				x := m.fixedPointLayer(m.codes(false, tensor.I8, 1, 4, 9, 9), 5, -128, c.channels, 1, 1)
				x = m.fixedPointLayer(x, -128, 7, c.channels, c.taps, c.channels)
				return values{m.fixedPointLayer(x, 9, -3, 10, 1, 1)}
			})
		})
	}
}

func TestOffsetsThatWrapDoNotCancel(t *testing.T) {
	checkOnBytes(t, func(m *byteModel) (results values) {
		x := m.Centre(m.codes(false, tensor.I8, 40), nil)
		for _, limit := range []float64{27, 28} {
			codes := m.Convert(m.WithNumber(graph.OpAdd, m.WithNumber(graph.OpMin, x, limit), 100), tensor.I8)
			results = append(results, m.Centre(codes, m.Integer(tensor.I8, 100)))
		}
		return results
	})
}

// Only a pad with the zero point is the same as one of centred codes with 0.
func TestPaddedCodes(t *testing.T) {
	checkOnBytes(t, func(m *byteModel) (results values) {
		x, border := m.codes(false, tensor.I8, 1, 8, 5, 5), dim.Fixed(0, 0, 1, 1)
		for _, fill := range []int64{-7, 0} {
			padded := m.Pad(x, m.Integer(tensor.I8, fill), border, border)
			results = append(results, m.fixedPointLayer(padded, -7, 1, 8, 3, 8), m.fixedPointLayer(padded, -7, 1, 8, 1, 1))
		}
		return results
	})
}
