package cpu

import (
	"math/bits"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule/element"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	// maxInserted is the longest list that takes its elements by insertion, a vector of moves at a time.
	maxInserted = 1024
	// sortedRun is how long the lists are that a longer sort merges. It is a whole number of vectors.
	sortedRun = 64
)

// sorter writes a sort. It moves entries: an element's keys, which are the
// operands that the body reads, and then its position in the line. The other
// operands are computed last, and only at the positions that are kept.
type sorter struct {
	*writer
	*nest
	keys         []int           // numbers of operands
	lists        []kernel.Buffer // one for each part of an entry
	length, keep *kernel.Value
	line         point
}

func (w *writer) sort(n *nest, b block) {
	length, keep := n.Terms(), n.Root.Column.Extent()
	s := sorter{writer: w, nest: n, length: w.size(length), keep: w.size(keep)}
	uses := n.Root.Node.Body.Uses()
	for i := range n.Root.Args {
		if params := n.Root.Node.Body.Params; uses[params[i]]+uses[params[len(n.Root.Args)+i]] > 0 {
			s.keys = append(s.keys, i)
		}
	}
	n.lanes = min(w.lanesFor(s.keyExprs(), n.sum...), w.lanesForBody(n.Root.Node.Body))
	merges := dim.Less(dim.Const(maxInserted), keep)
	s.reserve(dim.Max(keep, length.Times(2).Mul(merges)))
	start := w.Int(int64(n.lanes)) // an insertion uses the slot before its list
	w.rowLoop(w.uniform(nil, n.lanes), n.outerRows, n.innerRow, b.acrossBatches, 1, func(points []point, _ carry) carry {
		s.line = points[0]
		s.writeOut(w.If(w.size(merges),
			func() carry { s.sortRuns(start); return carry{s.mergeRuns(start)} },
			func() carry { s.keepBest(start); return carry{start} })[0])
		return nil
	})
}

func (s *sorter) keyExprs() []*fuse.Expr {
	exprs := make([]*fuse.Expr, len(s.keys))
	for i, key := range s.keys {
		exprs[i] = s.Root.Args[key]
	}
	return exprs
}

// reserve makes room for some entries and a margin at both ends. It clears
// them, since whole vectors are read past the end of a list.
func (s *sorter) reserve(entries dim.Expr) {
	room := dim.CeilDiv(entries, dim.Const(s.lanes)).Plus(2).Times(int64(s.lanes))
	for _, e := range append(s.keyExprs(), &fuse.Expr{DType: tensor.I32}) {
		list := s.launch.Reserve(e.DType, room, nil, s.machine.CacheLine)
		s.lists = append(s.lists, list)
		s.Loop(s.Int(0), s.size(room), int64(s.lanes), func(i *kernel.Value) {
			s.Store(list, i, s.Int(int64(s.lanes)), element.Const(s.Builder, e.DType, s.lanes, 0))
		})
	}
}

// input returns the entry of an element of the line, in every lane.
func (s *sorter) input(position *kernel.Value) carry {
	keys := s.at(s.line.with(s.sum[0], position)).values(s.keyExprs())
	return append(keys, s.Emit(kernel.OpSplat, kernel.Type{Elem: kernel.I32, Lanes: s.lanes}, 0, position))
}

// entry returns the entry in a slot, in every lane.
func (s *sorter) entry(slot *kernel.Value) (entry carry) {
	for _, list := range s.lists {
		entry = append(entry, s.LoadSplat(list, s.lanes, slot))
	}
	return entry
}

// entries returns a vector of entries, from a slot on.
func (s *sorter) entries(slot *kernel.Value) (entries carry) {
	for _, list := range s.lists {
		entries = append(entries, s.Load(list, s.lanes, slot, s.Int(int64(s.lanes))))
	}
	return entries
}

func (s *sorter) put(slot *kernel.Value, count int, entries carry) {
	for i, list := range s.lists {
		s.Store(list, slot, s.Int(int64(count)), entries[i])
	}
}

func (s *sorter) before(x, y carry) *kernel.Value {
	width := len(s.Root.Args)
	params := make(carry, 2*width)
	for i, key := range s.keys {
		params[key], params[width+key] = x[i], y[i]
	}
	return s.apply(s.Root.Node.Body, s.lanes, params)[0]
}

// insert adds an entry to the sorted list of count entries from start. Every slot
// takes the entry below it, the new one or its own. With the new entry at both
// ends, which never goes before itself, the ends need no special case.
func (s *sorter) insert(entry carry, start, count *kernel.Value) {
	one, lanes := s.Int(1), s.Int(int64(s.lanes))
	s.put(s.Sub(start, one), 1, entry)
	s.put(s.Add(start, count), 1, entry)
	top := s.Sub(count, s.Do(kernel.OpRem, count, lanes))
	s.Loop(s.Int(0), s.Add(top, one), int64(s.lanes), func(down *kernel.Value) {
		slot := s.Sub(s.Add(start, top), down)
		own, below := s.entries(slot), s.entries(s.Sub(slot, one))
		yields, shifts := s.before(entry, own), s.before(entry, below)
		for i := range own {
			own[i] = s.Do(kernel.OpSelect, shifts, below[i], s.Do(kernel.OpSelect, yields, entry[i], own[i]))
		}
		s.put(slot, s.lanes, own)
	})
}

// keepBest leaves the first entries of the order in a list from start. Once the
// list is full, one comparison with its last entry rules out most vectors of the line.
func (s *sorter) keepBest(start *kernel.Value) {
	lanes := s.Int(int64(s.lanes))
	full := s.Mul(s.Do(kernel.OpDiv, s.Add(s.keep, s.Int(int64(s.lanes-1))), lanes), lanes)
	s.Loop(s.Int(0), s.Do(kernel.OpMin, full, s.length), 1, func(position *kernel.Value) {
		s.insert(s.input(position), start, s.Do(kernel.OpMin, position, s.keep))
	})
	last := s.Add(s.Add(start, s.keep), s.Int(-1))
	s.When(s.Do(kernel.OpLt, full, s.length), func() {
		s.vectorLoop([]point{s.line}, s.sum[0], span{full, s.length}, 1, nil, func(points []point, _ carry) carry {
			p := points[0]
			first := p.vars.find(s.sum[0].Name())
			s.When(s.anyLane(s.before(s.at(p).values(s.keyExprs()), s.entry(last))), func() {
				s.Loop(first, s.Add(first, p.count), 1, func(position *kernel.Value) {
					entry := s.input(position)
					s.When(s.anyLane(s.before(entry, s.entry(last))), func() { s.insert(entry, start, s.keep) })
				})
			})
			return nil
		})
	})
}

// sortRuns copies the line to the slots from start, in sorted runs. It does the
// last run first, since an insertion overwrites the slot before its list.
func (s *sorter) sortRuns(start *kernel.Value) {
	run, last := s.Int(sortedRun), s.Sub(s.length, s.Int(1))
	top := s.Sub(last, s.Do(kernel.OpRem, last, run))
	s.Loop(s.Int(0), s.length, sortedRun, func(down *kernel.Value) {
		first := s.Sub(top, down)
		s.Loop(s.Int(0), s.Do(kernel.OpMin, s.Sub(s.length, first), run), 1, func(count *kernel.Value) {
			s.insert(s.input(s.Add(first, count)), s.Add(start, first), count)
		})
	})
}

// mergeRuns merges pairs of runs from one half of the room into the other until one run is left, and returns where.
func (s *sorter) mergeRuns(start *kernel.Value) *kernel.Value {
	passes := s.Int(int64(bits.Len(dim.MaxSize / sortedRun)))
	return s.For(s.Int(0), passes, 1, carry{start, s.Add(start, s.length), s.Int(sortedRun)}, func(_ *kernel.Value, state carry) carry {
		from, to, run := state[0], state[1], state[2]
		return s.If(s.Do(kernel.OpLt, run, s.length), func() carry {
			double := s.Add(run, run)
			pairs := s.Do(kernel.OpDiv, s.Add(s.length, s.Sub(double, s.Int(1))), double)
			part := func(first *kernel.Value) span {
				end := s.Do(kernel.OpMin, s.Add(first, s.Do(kernel.OpMin, run, s.keep)), s.length)
				return span{s.Add(from, s.Do(kernel.OpMin, first, s.length)), s.Add(from, end)}
			}
			s.Loop(s.Int(0), pairs, 1, func(pair *kernel.Value) {
				first := s.Mul(pair, double)
				s.merge(part(first), part(s.Add(first, run)), s.Add(to, first))
			})
			return carry{to, from, double}
		}, func() carry { return state })
	})[0]
}

// merge writes as many entries of two sorted lists as are kept, in order, from a slot on.
func (s *sorter) merge(left, right span, to *kernel.Value) {
	count := s.Do(kernel.OpMin, s.Add(s.Sub(left.to, left.from), s.Sub(right.to, right.from)), s.keep)
	s.For(to, s.Add(to, count), 1, carry{left.from, right.from}, func(slot *kernel.Value, heads carry) carry {
		i, j := heads[0], heads[1]
		wins := s.Do(kernel.OpMin, s.anyLane(s.before(s.entry(j), s.entry(i))), s.Do(kernel.OpLt, j, right.to))
		takesRight := s.Do(kernel.OpMax, wins, s.Do(kernel.OpLe, left.to, i))
		s.put(slot, 1, s.entry(s.Do(kernel.OpSelect, takesRight, j, i)))
		return carry{s.Sub(s.Add(i, s.Int(1)), takesRight), s.Add(j, takesRight)}
	})
}

// writeOut stores the results, given the slot from which the sorted entries lie.
func (s *sorter) writeOut(start *kernel.Value) {
	s.Loop(s.Int(0), s.keep, 1, func(column *kernel.Value) {
		entry := s.entry(s.Add(start, column))
		position := s.Emit(kernel.OpFirstLane, kernel.Type{}, 0, entry[len(s.keys)])
		vars := s.line.vars.with(s.sum[0], position).with(s.Root.Column, column)
		for _, store := range s.Stores {
			operand := int(store.Value.Bits)
			p := s.uniform(vars, s.lanesFor(s.Root.Args[operand:operand+1]))
			if key := slices.Index(s.keys, operand); key >= 0 {
				s.write(store.To, p, entry[key])
			} else {
				s.write(store.To, p, s.at(p).value(s.Root.Args[operand]))
			}
		}
	})
}
