package kernel

// Gather reads count elements, each at its lane's offset from index.
func (b *Builder) Gather(buf Buffer, index, count, offsets *Value) *Value {
	return b.load(OpGather, buf, offsets.Type.Lanes, index, count, offsets)
}

// FirstWhere returns, as an index, the lowest lane of an integer vector in which mask is true.
func (b *Builder) FirstWhere(mask, x *Value) *Value {
	for distance := int64(1); distance < int64(x.Type.Lanes); distance *= 2 {
		x = b.Do(OpSelect, mask, x, b.Emit(OpSwapLanes, x.Type, distance, x))
		mask = b.Do(OpOr, mask, b.Emit(OpSwapLanes, mask.Type, distance, mask))
	}
	return b.Emit(OpFirstLane, Type{}, 0, x)
}

// Lane returns one lane of an integer vector as an index.
func (b *Builder) Lane(x, lane *Value) *Value {
	n, known := lane.Const()
	if !known {
		return b.FirstWhere(b.Do(OpEq, b.Emit(OpIota, x.Type, 0), b.Emit(OpSplat, x.Type, 0, lane)), x)
	}
	for distance := int64(x.Type.Lanes / 2); distance > 0; distance /= 2 {
		if n&distance != 0 {
			x = b.Emit(OpSwapLanes, x.Type, distance, x)
		}
	}
	return b.Emit(OpFirstLane, Type{}, 0, x)
}

// gather expands to one that fills every lane, and if need be to a load for each.
func (l *legalizer) gather(buf Buffer, index, count, offsets *Value) *Value {
	b, t := l.b, offsets.Type
	if all := b.Int(int64(t.Lanes)); count != all {
		inUse := b.Do(OpLt, b.Emit(OpIota, t, 0), b.Emit(OpSplat, t, 0, count))
		first := b.Emit(OpSplat, t, 0, b.Lane(offsets, b.Int(0)))
		return l.load(OpGather, buf, t.Lanes, index, all, b.Do(OpSelect, inUse, offsets, first))
	}
	return l.loadByLane(buf, t.Lanes, count, func(lane *Value) *Value { return b.Add(index, b.Lane(offsets, lane)) })
}
