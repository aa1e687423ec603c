package split

import (
	"slices"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A segment is a private function that is being written.
type segment struct {
	whole   *splitter
	name    string
	builder *graph.Builder
	local   map[*graph.Value]*graph.Value // its own value for each of the function's
	sizes   []dim.Expr                    // all that it mentions
	hasWork bool

	args, results []*graph.Value // of the function
}

func newSegment(whole *splitter) *segment {
	whole.segments++
	return &segment{whole: whole, name: whole.name + "#" + strconv.Itoa(whole.segments-1), builder: graph.NewBuilder(), local: map[*graph.Value]*graph.Value{}}
}

func (g *segment) add(n *graph.Node) {
	args := g.useAll(n.Args)
	g.builder.Loc, g.hasWork = n.Loc, true
	for i, v := range g.builder.Copy(n, args) {
		g.local[n.Results[i]] = v
	}
	g.sizes = append(append(g.sizes, n.Shape...), n.Offsets...)
}

func (g *segment) use(v *graph.Value) *graph.Value {
	switch v = g.whole.outermost(v); {
	case g.local[v] != nil:
	case g.whole.copied[v] > 0:
		g.add(v.Node)
	default:
		g.whole.hold(g, v)
		g.local[v], g.args, g.sizes = g.builder.Param(v.Type), append(g.args, v), append(g.sizes, v.Shape...)
	}
	return g.local[v]
}

func (g *segment) useAll(values []*graph.Value) []*graph.Value {
	own := make([]*graph.Value, len(values))
	for i, v := range values {
		own[i] = g.use(v)
	}
	return own
}

func (g *segment) export(v *graph.Value) {
	g.use(v)
	g.results = append(g.results, v)
}

// bindSizes adds a parameter for each named size that none has as a size of its own.
func (g *segment) bindSizes() {
	bound := map[string]bool{}
	for _, v := range g.args {
		for _, size := range v.Shape {
			bound[size.Name()] = true
		}
	}
	for _, size := range slices.Clone(g.sizes) {
		for _, name := range size.Symbols() {
			if !bound[name] {
				g.use(g.whole.carriers[name])
			}
		}
	}
}

func (g *segment) finish() Step {
	g.bindSizes()
	f := &graph.Func{Name: g.name, Private: true, Inputs: names(g.args), Outputs: names(g.results)}
	for i, v := range g.args {
		if g.whole.growing[v] {
			f.Growing = append(f.Growing, i)
		}
	}
	f.Block = g.builder.Finish(g.useAll(g.results)...)
	if err := f.Rewrite((*graph.Builder).Copy); err != nil { // which numbers the parameters first
		panic(err)
	}
	return Step{Segment: f, Args: g.args, Results: g.results}
}

func names(values []*graph.Value) []string {
	all := make([]string, len(values))
	for i := range values {
		all[i] = "v" + strconv.Itoa(i)
	}
	return all
}
