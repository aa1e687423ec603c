package fuse

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Patches shares out a product, the window that slides over its result, and perhaps a pool of that.
// Each stage's axes are [images, lines, ..., channels]. A workgroup takes some channels of a band of
// one image through all of them, so the product's result and its border never leave the worker's scratch.
type Patches struct {
	Columns      int64   // channels in a patch, which is also the last axis of the private image
	Steps, Block int64   // that an image is cut into, and that a patch takes
	Image        Reach   // into the private image
	Stages       []Reach // into each stage's lines
}

// Reach says that the steps from a up to b need the lines from a*Step+From up to b*Step+To, as far as there are any.
type Reach struct{ Step, From, To int64 }

// Lines returns the length of a stage's second axis, which a pool of whole images may lack.
func (s *Stage) Lines() dim.Expr { return dim.Extents(s.Axes[1:min(2, len(s.Axes)-1)]).Count() }

// Limits on patches.
const (
	patchVectors = 4 // that an epilogue works on side by side
	maxHaloWork  = 3 // for each element of the image, about what keeping it in cache saves
)

// around returns the chain of patches that has this window, or nil.
func (g regrouper) around(window placed) *chain {
	at := slices.IndexFunc(window.reads, func(r read) bool { return g.makesImage(window, r) })
	if at < 0 {
		return nil
	}
	image := window.reads[at].buffer
	reach, ok := window.reachInto(window.reads[at])
	if !ok {
		return nil
	}
	members := slices.Concat(g.writers[image], []placed{window})
	product := members[slices.IndexFunc(members, func(m placed) bool { return m.Root != nil })]
	var patches *Patches
	if pool, lines := g.poolOf(window); lines > 0 {
		if patches = g.cut(product, window, image, reach, lines); patches != nil {
			members, patches.Stages = append(members, pool), append(patches.Stages, Reach{Step: 1})
		}
	}
	if patches == nil {
		if patches = g.cut(product, window, image, reach, 1); patches == nil {
			return nil
		}
	}
	ch := gather(members...)
	ch.cut = patches
	keepChannels(ch.drafts[:len(g.writers[image])+1], image, patches.Columns)
	return ch
}

// makesImage reports whether a reduction is the one reader of an image that one plain product and its border make up.
func (g regrouper) makesImage(window placed, r read) bool {
	image, last := r.buffer, r.buffer.Rank()-1
	if !window.Is(graph.OpReduce) || image.Storage != Temporary || image.DType != tensor.F32 || last < 2 || len(window.Axes) != last+1 ||
		len(g.readers[image]) != 1 || !r.value.Shape.Equal(image.Shape) || !image.Shape[1:].Count().IsConst() || image.Shape.Count().Is(0) {
		return false
	}
	products := 0
	for _, w := range g.writers[image] {
		h := w.job.homes[0]
		if len(w.Stores) > 1 || w.in == window.in || len(w.Axes) != last+1 || !w.spans(image) || !h.offset.IsConst() ||
			!w.Stores[0].To.Offset.Equal(whole(image).at(dim.Index(w.Axes)).Offset.Add(h.offset)) || !h.shape[1:].Count().IsConst() || h.shape.Count().Is(0) {
			return false
		}
		if w.isPlainProduct() {
			products++
		} else if w.Root != nil || w.Stores[0].Value.Kind != Literal {
			return false
		}
	}
	return products == 1
}

func (s *Stage) isPlainProduct() bool {
	if !s.Is(graph.OpPackedDot) || s.Root.Node.Batch > 0 || s.Root.Node.IsPaired() || s.Root.Args[1].Kind != Load || s.Root.Args[1].DType != tensor.F32 {
		return false
	}
	condition, _ := s.Guard()
	return condition == nil
}

// spans reports whether the stage has all of a buffer's images and channels.
func (s *Stage) spans(b *Buffer) bool {
	last := len(s.Axes) - 1
	return last > 0 && s.Axes[0].Extent().Equal(b.Shape[0]) && s.Axes[last].Extent().Equal(b.Shape[b.Rank()-1])
}

// reachInto returns what each of a stage's lines reads, if that is in its own image and channel.
func (s *Stage) reachInto(r read) (Reach, bool) {
	if r.value.Rank() < 3 || !s.spans(&Buffer{Type: r.value.Type}) || !s.Lines().IsConst() || s.Lines().Is(0) {
		return Reach{}, false
	}
	own, last := dim.Index(s.Axes), len(r.index)-1
	if !r.index[0].Equal(own[0]) || !r.index[last].Equal(own[len(own)-1]) || r.index[last].Is(0) {
		return Reach{}, false
	}
	if s.Lines().Is(1) {
		return Reach{Step: r.value.Shape[1].Guess()}, true
	}
	stride, even := r.index[1].Stride(s.Axes[1])
	step, fixed := stride.Const()
	if !even || !fixed || step < 1 {
		return Reach{}, false
	}
	low, high := r.index[1].Substitute(s.Axes[1], dim.Const(0)).Bounds()
	return Reach{step, low, high + 1 - step}, low >= 0 && high < r.value.Shape[1].Guess()
}

// poolOf finds a reduction of nothing but the window's result, and how many lines of that make one of its own.
func (g regrouper) poolOf(window placed) (pool placed, lines int64) {
	for _, pool := range g.readers[window.Stores[0].To.Buffer] {
		if !pool.Is(graph.OpReduce) || len(pool.reads) != 1 || pool.reads[0].value != window.job.values[0] {
			continue
		}
		if r, ok := pool.reachInto(pool.reads[0]); ok && r.From == 0 && r.To == 0 && pool.Lines().Times(r.Step).Equal(window.Lines()) {
			return pool, r.Step
		}
	}
	return placed{}, 0
}

// cut sizes the patches for steps of some of the window's lines. It returns nil if they would not pay.
func (g regrouper) cut(product, window placed, image *Buffer, reach Reach, lines int64) *Patches {
	last, lanes := image.Rank()-1, int64(g.machine.Lanes(32))
	channels, panel := image.Shape[last].Guess(), product.Root.Column.Extent().Guess()
	columns := panel
	for columns%(patchVectors*lanes) != 0 {
		columns += panel
	}
	columns = min(columns, (channels+panel-1)/panel*panel)
	reach.Step *= lines
	lineBytes, halo := image.Shape[2:last].Count().Guess()*columns*int64(image.DType.Size()), max(reach.To-reach.From, 0)
	steps, most := window.Lines().Guess()/lines, (int64(g.machine.L2Bytes/2)/lineBytes-halo)/reach.Step
	if panel%lanes != 0 || most < 1 || !product.PointWork().IsConst() {
		return nil
	}
	across := (channels + columns - 1) / columns
	bands := max((steps+most-1)/most, (leastWorkgroups+across-1)/across)
	if bands > steps || (bands-1)*halo*product.PointWork().Guess() > maxHaloWork*image.Shape[1].Guess() {
		return nil
	}
	patches := &Patches{Columns: columns, Steps: steps, Block: (steps + bands - 1) / bands, Image: reach}
	for _, w := range g.writers[image] {
		first := w.job.homes[0].offset.Guess() / image.Shape.Strides()[1].Guess()
		patches.Stages = append(patches.Stages, Reach{reach.Step, reach.From - first, reach.To - first})
	}
	patches.Stages = append(patches.Stages, Reach{Step: lines})
	return patches
}

// keepChannels makes an image private, and addresses it as if it had only a patch's channels.
func keepChannels(drafts []draft, image *Buffer, columns int64) {
	last := image.Rank() - 1
	for _, d := range drafts {
		change := func(a *Access) {
			if channel := d.Axes[last]; a.Buffer == image {
				a.Offset = dim.Div(a.Offset.Sub(channel), image.Shape[last]).Times(columns).Add(channel)
			}
		}
		change(&d.Stores[0].To)
		Walk(d.Exprs(), func(e *Expr) { change(&e.From) })
	}
	image.Storage, image.Shape = Private, append(slices.Clone(image.Shape[:last]), dim.Const(columns))
}
