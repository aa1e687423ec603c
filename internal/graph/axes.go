package graph

import "slices"

// Pick returns the items at the given axes, in that order.
func Pick[S ~[]T, T any](items S, axes []int) S {
	picked := make(S, len(axes))
	for i, axis := range axes {
		picked[i] = items[axis]
	}
	return picked
}

// AxisRange returns from, from+1, ..., to-1.
func AxisRange(from, to int) []int {
	axes := make([]int, 0, max(to-from, 0))
	for axis := from; axis < to; axis++ {
		axes = append(axes, axis)
	}
	return axes
}

// OtherAxes returns the axes below rank that are not listed, in rising order.
func OtherAxes(rank int, listed []int) []int {
	return slices.DeleteFunc(AxisRange(0, rank), func(axis int) bool { return slices.Contains(listed, axis) })
}

// Invert returns the order of axes that undoes the given one.
func Invert(order []int) []int {
	inverse := make([]int, len(order))
	for i, axis := range order {
		inverse[axis] = i
	}
	return inverse
}

// AxisFirst returns the order of axes that brings one to the front.
func AxisFirst(axis, rank int) []int { return append([]int{axis}, OtherAxes(rank, []int{axis})...) }
