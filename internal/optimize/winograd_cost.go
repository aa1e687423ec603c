package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

const (
	maxTileInputs = 81
	leastChannels = 12
	// A plan must save this share of the time to be worth its larger weights.
	leastSaving = 0.2
)

// No layer takes more than its share of the room that is left, since the largest filters gain least.
const layersInRoom = 4

// roomForFilters returns the bytes that a function's transformed filters may add to its weights.
func roomForFilters(f *graph.Func) int64 {
	room := int64(192 << 20)
	for _, n := range f.Nodes {
		if n.Op == graph.OpConstant {
			room += byteSize(n.Results[0]) / 4
		}
	}
	return room
}

// choose returns the algorithms that take least time, or nil if none are worth it.
func (w winograd) choose(plainTime float64) (best []bilinear) {
	filtered := slices.DeleteFunc(slices.Clone(w.axes), func(a imageAxis) bool { return a.taps == 1 })
	if len(filtered) == 0 || min(w.channels().Guess(), w.columns().Guess()) < leastChannels ||
		slices.ContainsFunc(w.axes, func(a imageAxis) bool { return a.dilation > 1 && a.stride > 1 || a.taps > 2*maxPoints || a.taps < 1 }) {
		return nil
	}
	limit := maxPoints
	if len(filtered) > 1 {
		limit = maxPointsOfTwo
	}
	bestTime := (1 - leastSaving) * plainTime
	points := &accuratePoints
	if w.isInteger() {
		points = &smallPoints
	}
	var try func(chosen []bilinear, tilePoints int)
	try = func(chosen []bilinear, tilePoints int) {
		if len(chosen) == len(w.axes) {
			if time := w.time(chosen); time < bestTime {
				best, bestTime = slices.Clone(chosen), time
			}
			return
		}
		a := w.axes[len(chosen)]
		longest := (a.taps + a.stride - 1) / a.stride
		for n := longest; n <= limit && tilePoints*n <= maxTilePoints && (longest > 1 || n == 1); n++ {
			try(append(chosen, points.filtering(n-longest+1, a.taps, a.stride)), tilePoints*n)
		}
	}
	try(nil, 1)
	return best
}

func (w winograd) plainTime() float64 {
	rows, taps := 1.0, 1.0
	for _, a := range w.axes {
		rows, taps = rows*float64(a.outputs.Guess()), taps*float64(a.taps)
	}
	return w.productTime(taps, rows)
}

// productTime estimates, in multiply-adds, a batch of products with so many rows. Few rows wait for their weights.
func (w winograd) productTime(batch, rows float64) float64 {
	const rowsPerFetch, overlap = 10, 0.3
	return batch * float64(w.channels().Guess()*w.columns().Guess()) * (max(rows, rowsPerFetch) + overlap*min(rows, rowsPerFetch))
}

func (w winograd) filterBytes(algorithms []bilinear) int64 {
	bytes := w.channels().Guess() * w.columns().Guess() * int64(w.image.DType.Size())
	for _, a := range algorithms {
		bytes *= int64(a.products())
	}
	return bytes
}

func (w winograd) time(algorithms []bilinear) float64 {
	const perValue, perLayer = 6, 400_000 // the cost of passing over a value, and of starting the passes
	tiles, products, inputs, outputs := 1.0, 1, 1, 1
	for i, a := range algorithms {
		tiles *= float64(w.axes[i].tiles(a.outputs()).Guess() * int64(w.axes[i].dilation))
		products, inputs, outputs = products*a.products(), inputs*a.inputs(), outputs*a.outputs()
	}
	if inputs > maxTileInputs || w.filterBytes(algorithms) > w.room/layersInRoom || w.isInteger() && !w.isExact(algorithms) {
		return math.Inf(1)
	}
	values := int64(products+outputs)*w.channels().Guess() + int64(products+2*outputs)*w.columns().Guess()
	return w.productTime(float64(products), tiles) + perValue*tiles*float64(values) + perLayer
}
