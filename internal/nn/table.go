package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// LookUp replaces each i8 or u8 code by one of a table's 256 entries. The first is for the least code.
func (b Builder) LookUp(codes, table *graph.Value) *graph.Value {
	if codes.DType != tensor.I8 && codes.DType != tensor.U8 {
		b.Failf("%s is not of 8-bit integers", codes.Type)
	}
	return b.Gather(b.tableOf(table, 256), b.rankOf(codes))
}

// LookUpBetween interpolates at i16 codes between a table's 513 integers, which are 128 codes apart.
// It gives i32 with 7 more bits than the entries, and so is exact.
func (b Builder) LookUpBetween(codes, table *graph.Value) *graph.Value {
	const fractionBits, steps = 7, 512
	if codes.DType != tensor.I16 || !table.DType.IsInteger() {
		b.Failf("cannot interpolate in %s at %s", table.Type, codes.Type)
	}
	table = b.Convert(b.tableOf(table, steps+1), tensor.I32)
	starts, ends := b.SliceAxis(table, 0, dim.Const(0), dim.Const(steps)), b.SliceAxis(table, 0, dim.Const(1), dim.Const(steps))
	rank := b.rankOf(codes)
	step := b.withInteger(graph.OpAnd, b.withInteger(graph.OpShr, rank, fractionBits), steps-1)
	rise := b.Apply(graph.OpMul, b.Gather(b.Apply(graph.OpSub, ends, starts), step), b.withInteger(graph.OpAnd, rank, 1<<fractionBits-1))
	return b.Apply(graph.OpAdd, b.Gather(b.withInteger(graph.OpShl, starts, fractionBits), step), rise)
}

// rankOf counts codes from the least, as i32. It is a difference, whose range the compiler knows, so look-ups need no check.
func (b Builder) rankOf(codes *graph.Value) *graph.Value {
	return b.withInteger(graph.OpSub, b.Convert(codes, tensor.I32), boundsOfType(codes.DType).low)
}

func (b Builder) tableOf(table *graph.Value, entries int) *graph.Value {
	if table.Rank() != 1 {
		b.Failf("the table %s is not a vector", table.Type)
	}
	b.RequireEqual(table.Shape[0], dim.Const(entries), "the table has ", table.Shape[0], " entries, not ", entries)
	return b.AssumeShape(table, dim.Shape{dim.Const(entries)})
}
