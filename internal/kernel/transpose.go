package kernel

import "slices"

// Transpose takes the first rows of a square, with a vector for each, and returns its first
// columns. The lanes for the rows that were not given are unspecified.
func (b *Builder) Transpose(rows []*Value, columns int) []*Value {
	t := rows[0].Type
	square := make([]*Value, t.Lanes)
	copy(square, rows)
	var distances []int
	for d := 1; d < t.Lanes; d *= 2 {
		distances = append(distances, d)
	}
	// Any order gives the same square. This one leaves out the most work.
	if columns <= len(rows) {
		slices.Reverse(distances)
	}
	for _, d := range distances {
		for i, x := range square {
			switch y := square[i|d]; {
			case i&d != 0 || x == nil:
			case y == nil:
				square[i|d] = b.Emit(OpSwapLanes, t, int64(d), x)
			default:
				square[i], square[i|d] = b.Emit(OpEvenRuns, t, int64(d), x, y), b.Emit(OpOddRuns, t, int64(d), x, y)
			}
		}
	}
	return square[:columns]
}

func (l *legalizer) expandRuns(op Op, distance int64, x, y *Value) *Value {
	lane := l.b.Emit(OpIota, x.Type.With(I32), 0)
	if x.Type.Elem.Bits() == 64 {
		lane = l.b.Emit(OpIota, x.Type.With(I64), 0)
	}
	if op == OpEvenRuns {
		y = l.Emit(OpSwapLanes, y.Type, distance, y)
	} else {
		x = l.Emit(OpSwapLanes, x.Type, distance, x)
	}
	return l.Do(OpSelect, l.with(OpEq, l.with(OpAnd, lane, distance), 0), x, y)
}
