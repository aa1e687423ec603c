package fuse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Kind names the stages for a profile, such as "matmul+reduce+map".
func (d *Dispatch) Kind() string {
	var kinds []string
	for _, s := range d.Stages {
		kinds = append(kinds, s.kind())
	}
	return strings.Join(slices.Compact(kinds), "+")
}

func (s *Stage) kind() string {
	switch {
	case s.Is(graph.OpPackedDot):
		return "matmul"
	case s.Root != nil:
		return s.Root.Node.Op.String()
	case s.Stores[0].Value.Kind == Literal:
		return "fill"
	case s.Stores[0].Value.Kind == Load:
		return "copy"
	}
	return "map"
}

// Labels returns the model's names for what the dispatch computes.
func (d *Dispatch) Labels() []string {
	var labels []string
	for _, s := range d.Stages {
		for _, loc := range s.Locs {
			if label := loc.Label(); label != "" && !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
	}
	return labels
}

// Flops counts the arithmetic, a multiply-add as two. It leaves out a product that most rows skip.
func (d *Dispatch) Flops() dim.Expr {
	count := func(exprs []*Expr) (ops int64) {
		Walk(exprs, func(e *Expr) {
			if e.Kind == Apply {
				ops++
			}
		})
		return ops
	}
	var flops dim.Expr
	for _, s := range d.Stages {
		each := dim.Const(count(s.Values()))
		if condition, _ := s.Guard(); s.Is(graph.OpPackedDot) && condition == nil {
			each = each.Add(s.Terms().Times(2))
		} else if s.Is(graph.OpReduce) {
			each = each.Add(s.Terms().Times(count(s.Root.Args) + 1))
		}
		flops = flops.Add(dim.Extents(s.Axes).Count().Mul(each))
	}
	return flops
}

// String lists each dispatch's stages, with what they read and write.
func (p *Program) String() string {
	var text strings.Builder
	numbers := map[*Buffer]int{}
	access := func(a Access) string {
		if numbers[a.Buffer] == 0 {
			numbers[a.Buffer] = len(numbers) + 1
		}
		return fmt.Sprintf("%s%d[%s]", storageNames[a.Buffer.Storage], numbers[a.Buffer], a.Offset)
	}
	for _, d := range p.Dispatches {
		text.WriteString("dispatch")
		switch cut := d.Cut.(type) {
		case *Patches:
			fmt.Fprintf(&text, " patches=%dx%d", cut.Block*cut.Image.Step, cut.Columns)
		case Stacks:
			fmt.Fprintf(&text, " stacks=%d", cut)
		case Rows:
			if len(d.Stages) > 1 {
				fmt.Fprintf(&text, " rows=%d", cut)
			}
		}
		if labels := d.Labels(); len(labels) > 0 {
			fmt.Fprintf(&text, " %q", labels)
		}
		for _, s := range d.Stages {
			fmt.Fprintf(&text, "\n  %s %s", s.kind(), dim.Extents(s.Axes))
			if s.Root != nil && len(s.Root.Sum) > 0 {
				fmt.Fprintf(&text, " over %s", dim.Extents(s.Root.Sum))
			}
			for _, a := range s.Loads() {
				text.WriteString("\n    read " + access(a))
			}
			for _, store := range s.Stores {
				text.WriteString("\n    write " + access(store.To))
			}
		}
		text.WriteString("\n")
	}
	return text.String()
}

var storageNames = [...]string{Temporary: "temp", Private: "private", Input: "input", Output: "output", Constant: "const", Global: "global", NextGlobal: "next"}
