package vmvx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	bytecode "github.com/eyrie-ml/eyrie/internal/vmvx"
)

// A dot is a value that a loop carries as sum + splat * vector, where both
// factors are loaded from places that move evenly.
type dot struct {
	sum         *kernel.Value
	left, right walk
}

// name returns the op for the dot, which names the factors' types if they are narrower than the sum's.
func (d dot) name() string {
	left, right := d.left.load.Buffer.DType, d.right.load.Buffer.DType
	if bits := d.sum.Type.Elem.Bits(); left.Bits() == bits && right.Bits() == bits {
		return "dot." + d.sum.Type.Elem.String()
	}
	return "dot." + left.String() + "." + right.String()
}

// A walk is a load whose index grows by stride with each step of the loop.
type walk struct {
	load   *kernel.Instr
	stride slope
}

// A slope is the product of a number and some values from outside the loop.
type slope struct {
	scale   int64
	factors []*kernel.Value
}

// asDots recognises a loop that does nothing but dots.
func asDots(loop *kernel.Instr) (dots []dot, ok bool) {
	body := loop.Blocks[0]
	if loop.Imm != 1 || len(body.Yields) == 0 || slices.ContainsFunc(body.Instrs, isBeyondDots) {
		return nil, false
	}
	for i, next := range body.Yields {
		sum, product := body.Params[i+1], operands(next, kernel.OpAdd, body)
		if product == nil || product[0] != sum {
			return nil, false
		}
		factors := operands(product[1], kernel.OpMul, body)
		if factors == nil {
			return nil, false
		}
		left, leftOK := asWalk(factors[0], kernel.OpLoadSplat, body)
		right, rightOK := asWalk(factors[1], kernel.OpLoad, body)
		if !leftOK || !rightOK {
			return nil, false
		}
		d := dot{sum, left, right}
		if count, _ := right.load.Args[1].Const(); count != int64(fullWidth(sum.Type.Elem)) || !bytecode.Has(d.name()) {
			return nil, false
		}
		dots = append(dots, d)
	}
	return dots, true
}

// isBeyondDots finds what might have an effect. Any other instruction is there only because a sum needs it.
func isBeyondDots(in *kernel.Instr) bool { return len(in.Results) != 1 || len(in.Blocks) > 0 }

// operands returns those of v, if it is the result of op in the given block.
func operands(v *kernel.Value, op kernel.Op, b *kernel.Block) []*kernel.Value {
	if v.Block != b || v.Def == nil || v.Def.Op != op {
		return nil
	}
	return v.Def.Args
}

func asWalk(v *kernel.Value, op kernel.Op, body *kernel.Block) (walk, bool) {
	args := operands(v, op, body)
	if args == nil {
		return walk{}, false
	}
	stride, ok := slopeOf(args[0], body, maxIndexDepth)
	return walk{v.Def, stride}, ok
}

// maxIndexDepth keeps an index whose parts are shared from taking exponential time.
const maxIndexDepth = 12

// slopeOf returns how an index changes with a loop's counter.
func slopeOf(v *kernel.Value, body *kernel.Block, depth int) (slope, bool) {
	switch {
	case v.Block != body:
		return slope{}, true
	case v == body.Params[0]:
		return slope{scale: 1}, true
	case v.Def == nil || len(v.Def.Args) != 2 || depth == 0:
		return slope{}, false
	}
	x, y := v.Def.Args[0], v.Def.Args[1]
	if x.Block != body {
		x, y = y, x
	}
	s, ok := slopeOf(x, body, depth-1)
	switch constant, isConstant := y.Const(); {
	case v.Def.Op == kernel.OpAdd && y.Block != body:
		return s, ok
	case v.Def.Op == kernel.OpAdd:
		other, otherOK := slopeOf(y, body, depth-1)
		return slope{s.scale + other.scale, s.factors}, ok && otherOK && slices.Equal(s.factors, other.factors)
	case v.Def.Op == kernel.OpMul && isConstant:
		return slope{s.scale * constant, s.factors}, ok
	}
	return slope{s.scale, append(s.factors, y)}, ok && v.Def.Op == kernel.OpMul && y.Block != body
}

// dots writes the body of a loop that takes as many terms with each step as a dot can.
func (e *emitter) dots(loop *kernel.Instr, dots []dot) {
	body := loop.Blocks[0]
	for _, in := range body.Instrs {
		if in.Results[0].Type.Elem == kernel.Index {
			e.compute(in)
			defer e.release(in.Results[0])
		}
	}
	terms, leftStride, rightStride := e.indexFile.take(), e.indexFile.take(), e.indexFile.take()
	e.add("sub.index", terms, e.of(loop.Args[1]), e.of(body.Params[0]))
	for _, d := range dots {
		e.add(d.name(), slices.Concat([]int64{e.of(d.sum), terms}, e.walk(d.left, leftStride), e.walk(d.right, rightStride))...)
	}
	e.indexFile.free = append(e.indexFile.free, terms, leftStride, rightStride)
}

// walk computes a stride in the given register, and returns the operands for one side of a dot.
func (e *emitter) walk(w walk, stride int64) []int64 {
	e.add("const.index", stride, w.stride.scale)
	for _, factor := range w.stride.factors {
		e.add("mul.index", stride, stride, e.of(factor))
	}
	return []int64{e.buffer(w.load.Buffer), e.of(w.load.Args[0]), stride}
}
