package fuse

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A stack is a buffer of [layers, rows, columns] beside a batched product. An elementwise stage
// that fills or reads all its layers at once, as Winograd's transforms do, shares rows with the product.

// stacked spaces out the stacks on both sides of a product. It returns the chain of the three stages, if that pays, or nil.
func (g regrouper) stacked(product placed) *chain {
	if !product.Is(graph.OpPackedDot) || product.Root.Node.Batch != 1 || len(product.Axes) != 3 || len(product.Root.Sum) != 1 || len(product.Stores) != 1 {
		return nil
	}
	x, y, out := product.Root.Args[0], product.Root.Args[1], product.Stores[0].To.Buffer
	if x.Kind != Load || y.Kind != Load || y.DType != tensor.F32 && !product.Root.Node.IsIntegerDot() || y.From.Buffer.Storage != Constant {
		return nil
	}
	in := x.From.Buffer
	before, after := sole(g.writers[in]), sole(g.readers[out])
	if before.Stage == nil || after.Stage == nil || before.Root != nil || after.Root != nil ||
		sole(g.readers[in]).Stage == nil || len(g.writers[out]) != 1 || in.Storage != Temporary || out.Storage != Temporary ||
		slices.ContainsFunc(before.Stores, func(s Store) bool { return s.To.Buffer != in }) ||
		slices.ContainsFunc(after.Loads(), func(a Access) bool { return a.Buffer != out && a.Buffer.Storage != Constant }) {
		return nil
	}
	own, shape := dim.Index(product.Axes), dim.Extents(product.Axes)
	term := dim.Index(product.Root.Sum)[0].Times(int64(product.Root.Node.WordTerms()))
	stacks := [2]stack{{in, shape[0], shape[1], product.Root.Sum[0].Extent().Times(int64(product.Root.Node.WordTerms()))}, {out, shape[0], shape[1], shape[2]}}
	layers := [2]map[*Access]dim.Expr{stacks[0].layersIn(before.Stage), stacks[1].layersIn(after.Stage)}
	if layers[0] == nil || layers[1] == nil || !x.From.Offset.Equal(stacks[0].at(own[0], own[1], term)) ||
		!product.Stores[0].To.Offset.Equal(stacks[1].at(own[0], own[1], own[2])) {
		return nil
	}
	if readsInEpilogue(product.Stage, in) {
		return nil
	}
	layers[1][&product.Stores[0].To] = own[0]
	Walk(product.Root.Args, func(e *Expr) { // each term of a word is a load
		if e.From.Buffer == in {
			layers[0][&e.From] = own[0]
		}
	})
	block := g.stackRows(product, stacks)
	if block == 0 && shape[0].Is(1) { // there is nothing to space out, and a chain of rows may need the buffer's shape
		return nil
	}
	for i, s := range stacks {
		s.keep(block, layers[i], int64(g.machine.CacheLine))
	}
	if block == 0 {
		return nil
	}
	ch := gather(before, product, after)
	ch.cut = Stacks(block)
	return ch
}

// readsInEpilogue reports whether a stage loads from a buffer outside its root.
func readsInEpilogue(s *Stage, b *Buffer) (reads bool) {
	Walk(s.Values(), func(e *Expr) { reads = reads || e.From.Buffer == b })
	return reads
}

// sole returns the one stage that a list holds, however often, if it has not been moved already.
func sole(all []placed) placed {
	if len(all) == 0 || slices.ContainsFunc(all, func(p placed) bool { return p.Stage != all[0].Stage }) || all[0].hasMoved() {
		return placed{}
	}
	return all[0]
}

type stack struct {
	*Buffer
	layers, rows, columns dim.Expr
}

func (s stack) at(layer, row, column dim.Expr) dim.Expr {
	return layer.Mul(s.rows).Add(row).Mul(s.columns).Add(column)
}

func (s stack) rowBytes() dim.Expr { return s.layers.Mul(s.columns).Times(int64(s.DType.Size())) }

// stackRows returns how many rows a workgroup should take, or 0 if its blocks would wait for the weights or be too few.
func (g regrouper) stackRows(product placed, stacks [2]stack) int64 {
	const leastTiles = 2 // that share each fetch of the weights
	rowBytes, fixed := stacks[0].rowBytes().Add(stacks[1].rowBytes()).Const()
	cache := int64(g.machine.L2Bytes)
	if !fixed || rowBytes == 0 || product.Root.Args[1].From.Buffer.Bytes().Guess() > 2*cache {
		return 0
	}
	tile := int64(g.machine.TileRows(max(int(product.Root.Column.Extent().Guess())/g.machine.Lanes(32), 1)))
	tiles := min(max(cache/4/rowBytes/tile, leastTiles), stacks[0].rows.Guess()/leastWorkgroups/tile)
	if tiles < leastTiles {
		return 0
	}
	return tiles * tile
}

// layersIn returns the layer of each of a stage's accesses, or nil unless all are at the stage's own row and column.
func (s stack) layersIn(stage *Stage) map[*Access]dim.Expr {
	shape, own := dim.Extents(stage.Axes), dim.Index(stage.Axes)
	last := len(shape) - 1
	if last < 1 || !shape[:last].Count().Equal(s.rows) || !shape[last].Equal(s.columns) {
		return nil
	}
	layers, here, size := map[*Access]dim.Expr{}, dim.Offset(own, shape.Strides()), shape.Count()
	aligned := true
	note := func(a *Access) {
		if a.Buffer != s.Buffer {
			return
		}
		start := a.Offset.Sub(here)
		if aligned = aligned && !start.IsIndexed(); aligned {
			layers[a] = dim.Const(start.Guess() / max(size.Guess(), 1))
			aligned = start.Equal(layers[a].Mul(size)) && layers[a].NonNegative() && layers[a].Plus(1).AtMost(s.layers)
		}
	}
	for i := range stage.Stores {
		note(&stage.Stores[i].To)
	}
	Walk(stage.Exprs(), func(e *Expr) { note(&e.From) })
	if !aligned {
		return nil
	}
	return layers
}

// keep makes the stack private, as [layers, elements] with room for a block of rows in each layer. Without a block it keeps them all.
// Layers lie an odd number of cache lines apart, or one element of all would compete for a few of the cache's sets.
func (s stack) keep(block int64, layers map[*Access]dim.Expr, lineBytes int64) {
	line := lineBytes / int64(s.DType.Size())
	elements := s.rows.Mul(s.columns)
	if block > 0 {
		s.Storage, elements = Private, s.columns.Times(block)
	}
	pitch := dim.Div(elements.Plus(line-1), dim.Const(2*line)).Times(2 * line).Plus(line)
	for a, layer := range layers {
		a.Offset = a.Offset.Add(layer.Mul(pitch.Sub(s.rows.Mul(s.columns))))
	}
	s.Shape = dim.Shape{s.layers, pitch}
}
