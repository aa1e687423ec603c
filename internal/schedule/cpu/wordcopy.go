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
func (c *wordCopy) inSteps(p point, v dim.Expr, s span, words int, inside func(point)) span {
	step := int64(c.parts * words)
	if v.Extent().AtMost(dim.Const(step - 1)) {
		return s
	}
	end := c.Sub(s.to, c.Do(kernel.OpRem, c.Sub(s.to, s.from), c.Int(step)))
	c.Loop(s.from, end, step, func(first *kernel.Value) { inside(p.with(v, first)) })
	return span{end, s.to}
}

// inOverlappingSteps covers a span of at least one step. The last goes back over some elements, which a copy may.
func (c *wordCopy) inOverlappingSteps(s span, step int, inside func(first *kernel.Value)) {
	last := c.Sub(s.to, c.Int(int64(step)))
	c.Loop(s.from, s.to, int64(step), func(first *kernel.Value) { inside(c.Do(kernel.OpMin, first, last)) })
}

// spans returns whether a span has at least so many elements.
func (c *wordCopy) spans(s span, n int) *kernel.Value {
	return c.Do(kernel.OpLe, c.Int(int64(n)), c.Sub(s.to, s.from))
}

// run copies a span along which both sides are contiguous, unless it has fewer elements than lanes. It returns what is left.
func (c *wordCopy) run(p point, v dim.Expr, s span) span {
	by := func(words int, s span) span {
		step := c.parts * words
		if v.Extent().AtMost(dim.Const(step - 1)) {
			return s
		}
		fits := c.spans(s, step)
		c.When(fits, func() {
			c.inOverlappingSteps(s, step, func(first *kernel.Value) {
				from, index := c.place(c.from, p.with(v, first))
				c.store(p.with(v, first), c.Load(from.InWords(), c.lanes, index, c.Int(int64(words))), words)
			})
		})
		return span{c.Do(kernel.OpSelect, fits, s.to, s.from), s.to}
	}
	for words := c.lanes; words >= c.lanes/c.parts; words /= 2 {
		s = by(words, s)
	}
	return s
}

// turn transposes most of a strip's columns, and returns the rest. A word takes neighbouring columns of one row.
func (c *wordCopy) turn(q *squares, strip point, rows *kernel.Value, columns span) span {
	read, known := rows.Const()
	part := columns
	if read != int64(c.lanes) && rowsFollow(c.from, q.column, q.row) {
		// A whole vector is far quicker to read than a part, and runs on into the next columns, if there are enough.
		enough := c.size(dim.Max(q.column.Extent().Sub(dim.CeilDiv(dim.Const(c.lanes), atLeastOne(q.row.Extent()))), dim.Const(0)))
		read, part.to = int64(c.lanes), c.Do(kernel.OpMax, part.from, c.Do(kernel.OpMin, part.to, enough))
	} else if !known {
		return columns
	}
	for _, count := range []int{c.lanes, c.lanes / c.parts} {
		part = c.inSteps(strip, q.column, part, count, func(p point) { c.turnStep(q, p, int(read), rows, count) })
	}
	return span{part.from, columns.to}
}

// turnStep reads so many elements of each column, and writes count words of each row.
func (c *wordCopy) turnStep(q *squares, p point, read int, rows *kernel.Value, count int) {
	top, first := p.vars.find(q.row.Name()), p.vars.find(q.column.Name())
	words := make(carry, count)
	for column := range count * c.parts {
		from, index := c.place(c.from, p.with(q.column, c.Add(first, c.Int(int64(column)))))
		x := c.Load(from, c.lanes, index, c.Int(int64(read)))
		if part := column % c.parts; part > 0 {
			x = c.Do(kernel.OpOr, words[column/c.parts], c.Do(kernel.OpShl, x, c.Const(x.Type, int64(part*32/c.parts))))
		}
		words[column/c.parts] = x
	}
	for r, x := range c.Transpose(words, q.atMost(rows)) {
		row := c.Int(int64(r))
		c.When(c.Do(kernel.OpLt, row, rows), func() { c.store(p.with(q.row, c.Add(top, row)), x, count) })
	}
}

// turnTall takes a strip for each element of a word at once, so that it reads whole words too.
// It covers most of a run of strips, unless they have too few columns, and returns the rest.
func (c *wordCopy) turnTall(q *squares, p point, strips, columns span) span {
	count, parts := 2*c.lanes/c.parts, c.Int(int64(c.parts))
	if q.row.Extent().AtMost(dim.Const(c.parts*c.lanes-1)) || q.column.Extent().AtMost(dim.Const(c.parts*count-1)) {
		return strips
	}
	full := c.Do(kernel.OpMax, strips.from, c.Do(kernel.OpMin, strips.to, c.size(dim.Div(q.row.Extent(), dim.Const(c.lanes)))))
	end := c.Do(kernel.OpSelect, c.spans(columns, c.parts*count), c.Sub(full, c.Do(kernel.OpRem, c.Sub(full, strips.from), parts)), strips.from)
	c.Loop(strips.from, end, int64(c.parts), func(strip *kernel.Value) {
		top := c.Mul(strip, c.Int(int64(c.lanes)))
		c.inOverlappingSteps(columns, c.parts*count, func(first *kernel.Value) {
			p := p.with(q.row, top).with(q.column, first)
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
	return span{end, strips.to}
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
