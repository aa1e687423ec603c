package cpu

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// wordCopy moves elements of 8 or 16 bits several to a lane, which spares narrowing each vector.
type wordCopy struct {
	*writer
	from, to fuse.Access
	parts    int // elements in a word
	lanes    int
}

// planWordCopy returns nil unless the stage only moves such elements.
func (w *writer) planWordCopy(s *fuse.Stage) *wordCopy {
	e := s.Stores[0].Value
	if !isPlainCopy(s) || e.DType.Size() > 2 || w.machine.Interpreted {
		return nil
	}
	return &wordCopy{w, e.From, s.Stores[0].To, 4 / e.DType.Size(), w.machine.Lanes(32)}
}

// place returns where an access lies, in a buffer of unsigned elements.
func (c *wordCopy) place(a fuse.Access, p point) (kernel.Buffer, *kernel.Value) {
	s := c.storageOf(a.Buffer)
	if s.DType = tensor.U8; c.parts == 2 {
		s.DType = tensor.U16
	}
	return s.Buffer, c.indexFrom(s.origin, a.Offset, p.vars)
}

func (c *wordCopy) store(p point, words *kernel.Value, count int) {
	to, index := c.place(c.to, p)
	c.Store(to.InWords(), index, c.Int(int64(count)), words)
}

// inSteps runs v over a span so many words at a time, and returns what is left.
func (c *wordCopy) inSteps(p point, v dim.Expr, s span, words int, inside func(p point, first *kernel.Value)) span {
	step := int64(c.parts * words)
	if v.Extent().AtMost(dim.Const(step - 1)) {
		return s
	}
	end := c.endOfSteps(s, words)
	c.Loop(s.from, end, step, func(first *kernel.Value) { inside(p.with(v, first), first) })
	return span{end, s.to}
}

func (c *wordCopy) endOfSteps(s span, words int) *kernel.Value {
	return c.Sub(s.to, c.Do(kernel.OpRem, c.Sub(s.to, s.from), c.Int(int64(c.parts*words))))
}

// run copies most of a span along which both sides are contiguous, and returns the rest.
func (c *wordCopy) run(p point, v dim.Expr, s span) span {
	return c.inSteps(p, v, s, c.lanes, func(p point, _ *kernel.Value) {
		from, index := c.place(c.from, p)
		c.store(p, c.Load(from.InWords(), c.lanes, index, c.Int(int64(c.lanes))), c.lanes)
	})
}

// turn transposes most of a strip's columns, and returns the rest. A word takes neighbouring columns of one row.
func (c *wordCopy) turn(q *squares, strip point, rows int, columns span) span {
	return c.turnBy(q, strip, rows, c.turnBy(q, strip, rows, columns, c.lanes), c.lanes/c.parts)
}

func (c *wordCopy) turnBy(q *squares, strip point, rows int, columns span, count int) span {
	top := strip.vars.find(q.row.Name())
	return c.inSteps(strip, q.column, columns, count, func(p point, first *kernel.Value) {
		words := make(carry, count)
		for column := range count * c.parts {
			from, index := c.place(c.from, p.with(q.column, c.Add(first, c.Int(int64(column)))))
			x := c.Load(from, c.lanes, index, c.Int(int64(rows)))
			if part := column % c.parts; part > 0 {
				x = c.Do(kernel.OpOr, words[column/c.parts], c.Do(kernel.OpShl, x, c.Const(x.Type, int64(part*32/c.parts))))
			}
			words[column/c.parts] = x
		}
		for r, x := range c.Transpose(words, rows) {
			c.store(p.with(q.row, c.Add(top, c.Int(int64(r)))), x, count)
		}
	})
}

// turnTall takes a strip for each element of a word at once, so that it reads whole words too.
// It covers most of a run of strips and most of their columns, and returns where each part ends.
func (c *wordCopy) turnTall(q *squares, p point, strips, columns span) (stripsEnd, columnsEnd *kernel.Value) {
	count, parts := 2*c.lanes/c.parts, c.Int(int64(c.parts))
	if q.row.Extent().AtMost(dim.Const(c.parts*c.lanes-1)) || q.column.Extent().AtMost(dim.Const(c.parts*count-1)) {
		return strips.from, columns.from
	}
	full := c.Do(kernel.OpMax, strips.from, c.Do(kernel.OpMin, strips.to, c.size(dim.Div(q.row.Extent(), dim.Const(c.lanes)))))
	stripsEnd = c.Sub(full, c.Do(kernel.OpRem, c.Sub(full, strips.from), parts))
	c.Loop(strips.from, stripsEnd, int64(c.parts), func(strip *kernel.Value) {
		top := c.Mul(strip, c.Int(int64(c.lanes)))
		c.inSteps(p.with(q.row, top), q.column, columns, count, func(p point, first *kernel.Value) {
			byPart := make([]carry, c.parts) // of the row's number
			for word := range count {
				words := make(carry, c.parts)
				for i := range words {
					from, index := c.place(c.from, p.with(q.column, c.Add(first, c.Int(int64(word*c.parts+i)))))
					words[i] = c.Load(from.InWords(), c.lanes, index, c.Int(int64(c.lanes)))
				}
				for part, x := range c.turnWithinWords(words) {
					byPart[part] = append(byPart[part], x)
				}
			}
			for part, words := range byPart {
				for r, x := range c.Transpose(words, c.lanes) {
					c.store(p.with(q.row, c.Add(top, c.Int(int64(r*c.parts+part)))), x, count)
				}
			}
		})
	})
	return stripsEnd, c.endOfSteps(columns, count)
}

// turnWithinWords transposes, in each lane, the square that as many words make as they have parts.
func (c *wordCopy) turnWithinWords(words carry) carry {
	for distance := 1; distance < c.parts; distance *= 2 {
		t, bits := words[0].Type, int64(distance*32/c.parts)
		shift, lower := c.Const(t, bits), c.Const(t, math.MaxUint32/(1<<bits+1))
		for i, x := range words {
			if i&distance == 0 {
				y := words[i+distance]
				change := c.Do(kernel.OpAnd, c.Do(kernel.OpXor, c.Do(kernel.OpShr, x, shift), y), lower)
				words[i], words[i+distance] = c.Do(kernel.OpXor, x, c.Do(kernel.OpShl, change, shift)), c.Do(kernel.OpXor, y, change)
			}
		}
	}
	return words
}

// transposeRuns shares out a copy that keeps runs of 4 or 8 bytes together as a transpose of words, if it is one.
func (w *writer) transposeRuns(s *fuse.Stage, axes []dim.Expr) bool {
	load, store, last := *s.Stores[0].Value, s.Stores[0], len(axes)-1
	if !isPlainCopy(s) || last < 2 {
		return false
	}
	run := axes[last].Extent()
	parts, fixed := run.Const()
	word, isWord := map[int64]tensor.DType{4: tensor.U32, 8: tensor.U64}[parts*int64(load.DType.Size())]
	if !fixed || !isWord {
		return false
	}
	for _, a := range []*fuse.Access{&load.From, &store.To} {
		start := a.Offset.Substitute(axes[last], dim.Const(0))
		if !isContiguous(*a, axes[last]) || !dim.Mod(start, run).Is(0) {
			return false
		}
		words := w.storageOf(a.Buffer)
		words.DType, words.Parts = word, uint8(parts)
		*a = fuse.Access{Buffer: &fuse.Buffer{DType: word}, Offset: dim.Div(start, run)}
		w.buffers[a.Buffer] = words
	}
	load.DType, store.Value = word, &load
	return w.transpose(&fuse.Stage{Axes: axes[:last], Stores: []fuse.Store{store}}, axes[:last])
}

// inParts turns an index that counts a buffer's words into one that counts their parts.
func (w *writer) inParts(b kernel.Buffer, index *kernel.Value) *kernel.Value {
	if b.Parts == 0 {
		return index
	}
	return w.Mul(index, w.Int(int64(b.Parts)))
}
