package fuse

import (
	"cmp"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/target"
)

// Limits on a chain. Work is counted in multiply-adds.
const (
	maxChainStages = 12
	maxRowWork     = 1 << 19 // a row is the least that a worker can take
	smallWork      = 1 << 18 // not worth sharing among workers
	manyRows       = 96      // enough to share products by rows alone
)

// chain is a dispatch that may still grow.
type chain struct {
	drafts  []draft
	aligned int // how many leading axes every stage reads its predecessors at unchanged
	closed  bool
	cut     Cut // or nil, for rows
}

// chainer takes stages in order. A chain runs once a stage outside it needs
// what it wrote, so whatever it reads has run before it.
type chainer struct {
	machine  target.Machine
	all      []*chain
	order    []*chain
	producer map[*graph.Value]*chain
	writers  map[*Buffer][]*chain
}

func newChainer(machine target.Machine) *chainer {
	return &chainer{machine: machine, producer: map[*graph.Value]*chain{}, writers: map[*Buffer][]*chain{}}
}

func (c *chainer) add(d draft) {
	into := c.chainFor(d)
	for _, r := range d.reads {
		for _, source := range c.sources(r) {
			if source != into {
				c.close(source)
			}
		}
		if c.producer[r.value] == nil { // spares the next reader a walk over the closed ones
			c.writers[r.buffer] = slices.DeleteFunc(c.writers[r.buffer], func(ch *chain) bool { return ch.closed })
		}
	}
	into.drafts = append(into.drafts, d)
	for i, v := range d.job.values {
		if !d.job.isCopy {
			c.producer[v] = into
		}
		buffer := d.job.homes[i].buffer
		c.writers[buffer] = append(c.writers[buffer], into)
	}
}

// sources returns the chains that wrote what r reads. It may leave out closed ones.
func (c *chainer) sources(r read) []*chain {
	if producer := c.producer[r.value]; producer != nil {
		return []*chain{producer}
	}
	return c.writers[r.buffer]
}

func (c *chainer) close(ch *chain) {
	if !ch.closed {
		ch.closed = true
		c.order = append(c.order, ch)
	}
}

// chainFor returns the chain that a stage joins, which may be a new one.
func (c *chainer) chainFor(d draft) *chain {
	if n := len(c.all); n > 0 && sharesBorder(c.all[n-1], d) {
		c.all[n-1].aligned = 0
		return c.all[n-1]
	}
	latestFirst := slices.SortedStableFunc(slices.Values(d.reads), func(a, b read) int { return b.value.ID - a.value.ID })
	for _, r := range latestFirst {
		ch := c.producer[r.value]
		if ch == nil || ch.closed {
			continue
		}
		if grown := (chain{drafts: append(slices.Clip(ch.drafts), d), aligned: c.alignment(ch, d)}); c.pays(grown) && !grown.holdsBackLast() {
			ch.aligned = grown.aligned
			return ch
		}
	}
	c.all = append(c.all, &chain{aligned: len(d.Axes)})
	return c.all[len(c.all)-1]
}

// sharesBorder reports whether the chain and the stage fill small parts of one border.
func sharesBorder(ch *chain, d draft) bool {
	small := func(d draft) bool {
		work, fixed := d.Work(0).Const()
		return fixed && work <= smallWork
	}
	return d.job.border != nil && ch.drafts[0].job.border == d.job.border && !ch.closed && small(d) && small(ch.drafts[0])
}

// alignment returns how many leading axes would stay aligned if the stage joined the chain.
func (c *chainer) alignment(ch *chain, d draft) int {
	own := dim.Index(d.Axes)
	aligned := min(ch.aligned, commonPrefix(dim.Extents(d.Axes), dim.Extents(ch.drafts[0].Axes)))
	for _, r := range d.reads {
		if c.producer[r.value] == ch {
			aligned = min(aligned, commonPrefix(own, r.index))
		} else if slices.Contains(c.sources(r), ch) {
			return 0
		}
	}
	return aligned
}

func commonPrefix(a, b []dim.Expr) int {
	n := 0
	for n < min(len(a), len(b)) && a[n].Equal(b[n]) {
		n++
	}
	return n
}

// rows leaves an axis for vectors to run along.
func (ch chain) rows() int {
	widest := 0
	for _, d := range ch.drafts {
		rank := len(d.Axes)
		for rank > 0 && d.Axes[rank-1].Extent().Is(1) {
			rank--
		}
		if d.reducesAlongMemory() {
			rank = len(d.Axes) + 1
		}
		widest = max(widest, rank)
		if d.Is(graph.OpPackedDot) {
			ch.aligned = min(ch.aligned, len(d.Axes)-1)
		}
	}
	return max(min(ch.aligned, widest-1), 0)
}

// holdsBackLast reports whether a chain that began with fixed work would keep to one worker
// a reduction with any number of results, such as a token's scores against a cache.
func (ch chain) holdsBackLast() bool {
	last := ch.drafts[len(ch.drafts)-1]
	results := dim.Extents(last.Axes)
	return last.Is(graph.OpReduce) && results[:min(ch.rows(), len(results))].Count().Is(1) && !results.Count().IsConst() &&
		ch.drafts[0].Work(0).IsConst()
}

func (s *Stage) reducesAlongMemory() bool {
	const leastTerms = 64
	return s.Is(graph.OpReduce) && len(s.Root.Sum) > 0 && s.Terms().Guess() >= leastTerms && !slices.ContainsFunc(s.Loads(), func(a Access) bool {
		stride, even := a.Offset.Stride(s.Root.Sum[len(s.Root.Sum)-1])
		return !even || !stride.Is(0) && !stride.Is(1)
	})
}

// pays reports whether the stages run better as one dispatch, shared out by rows.
func (c *chainer) pays(ch chain) bool {
	rows := ch.rows()
	if rows == 0 || len(ch.drafts) > maxChainStages {
		return false
	}
	var rowWork, weights, operands int64
	for _, d := range ch.drafts {
		rowWork += d.Work(rows).Guess()
		switch {
		case d.IsSerial(), d.Is(graph.OpPack), d.Is(graph.OpPackedDot) && rows != len(d.Axes)-1:
			return false
		case d.Is(graph.OpPackedDot):
			n := d.Root.Node
			bytes := graph.Type{DType: n.Args[1].DType, Shape: n.Args[1].Shape[n.Batch:]}.Bytes().Guess()
			if n.Batch == 0 {
				weights += bytes
			}
			operands += bytes
		}
	}
	// Each block of rows reads all of the second operands, so those must stay
	// in cache. Batched ones may spill a little: the chain saves far more.
	cache, count := int64(c.machine.L2Bytes), dim.Extents(ch.drafts[0].Axes[:rows]).Count().Guess()
	return rowWork <= maxRowWork && weights <= cache/2 && operands <= 2*cache &&
		(operands == 0 || count >= manyRows || count*rowWork <= smallWork)
}

func (c *chainer) finish() []*Dispatch {
	for _, ch := range c.all {
		c.close(ch)
	}
	c.order = regroup(c.order, c.machine)
	dispatches := make([]*Dispatch, len(c.order))
	for i, ch := range c.order {
		dispatches[i] = &Dispatch{Cut: cmp.Or[Cut](ch.cut, Rows(ch.rows()))}
		for _, d := range ch.drafts {
			dispatches[i].Stages = append(dispatches[i].Stages, d.Stage)
		}
	}
	keepPrivate(c.order)
	finishInPlace(c.order)
	return dispatches
}
