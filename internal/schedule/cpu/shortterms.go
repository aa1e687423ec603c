package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// leastShortTerms repay combining the parts of a vector.
const leastShortTerms = 32

// shortTerms is a reduction down rows that may fill half a vector or less. They follow
// each other in memory, so one vector can take several, and its parts are combined at the end.
type shortTerms struct {
	reduction
	row, column dim.Expr
	shared      []*fuse.Expr // loads that are the same for all rows
}

// planShortTerms returns nil unless the points are the one partial vector of such a reduction.
func (r reduction) planShortTerms(points []point) *shortTerms {
	if len(r.sum) != 1 || r.window != nil || len(points) != 1 || points[0].count == r.Int(int64(r.lanes)) ||
		r.machine.Interpreted || fuse.Weight(r.Root.Args) > maxVersionWeight {
		return nil
	}
	s := &shortTerms{reduction: r, row: r.sum[0], column: r.inner[len(r.inner)-1]}
	if dim.Const(r.lanes/2+1).AtMost(s.column.Extent()) || s.row.Extent().AtMost(dim.Const(leastShortTerms-1)) {
		return nil
	}
	var suits bool
	if s.shared, suits = sharedByRows(r.Root.Args, s.row, s.column); !suits {
		return nil
	}
	return s
}

// begin returns the totals of the first rows, and how many those are: none, unless they are short in this call.
func (s *shortTerms) begin(p point, identity carry) (totals carry, rows *kernel.Value) {
	short := dim.Less(s.column.Extent(), dim.Const(s.lanes/2+1)).Mul(dim.Less(dim.Const(leastShortTerms-1), s.row.Extent()))
	totals = s.If(s.size(short), func() carry { return s.inVectors(p, identity) }, func() carry { return identity })
	return totals, s.size(short.Mul(s.vectors()).Mul(s.rowsInVector()))
}

func (s *shortTerms) rowsInVector() dim.Expr { return per(dim.Const(s.lanes), s.column.Extent()) }

// vectors leaves a row, into which the last one's spare lanes may read.
func (s *shortTerms) vectors() dim.Expr {
	return dim.Div(atLeastOne(s.row.Extent()).Plus(-1), s.rowsInVector())
}

func (s *shortTerms) inVectors(p point, identity carry) carry {
	const jam = 4
	lanes, width, rows := s.Int(int64(s.lanes)), s.size(s.column.Extent()), s.size(s.rowsInVector())
	whole := p.across(s.column, s.Int(0), lanes)
	whole.given = map[*fuse.Expr]*kernel.Value{}
	for _, e := range s.shared {
		whole.given[e] = s.Load(s.repeat(e, p, s.Add(rows, s.Int(1))), s.lanes, s.Int(0), lanes)
	}
	totals := s.unrolled(s.whole(s.vectors()), 1, jam, slices.Repeat(identity, jam), func(vectors []*kernel.Value, totals carry) carry {
		totals = slices.Clone(totals)
		s.Interleave(len(vectors), func(i int) {
			copy(s.tuple(totals, i), s.accumulate(s.tuple(totals, i), whole.with(s.row, s.Mul(vectors[i], rows))))
		})
		return totals
	})
	spools := make([]kernel.Buffer, s.width)
	for i, x := range s.combineAll(totals) {
		spools[i] = s.launch.Reserve(s.Root.Node.Results[i].DType, dim.Const(s.lanes), nil, s.machine.CacheLine)
		s.Store(spools[i], s.Int(0), lanes, x)
	}
	return s.For(s.Int(0), rows, 1, identity, func(row *kernel.Value, total carry) carry {
		part := make(carry, s.width)
		for i, spool := range spools {
			part[i] = s.Load(spool, s.lanes, s.Mul(row, width), width)
		}
		return s.combine(total, part)
	})
}
