package amd64

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
)

const (
	loopAlignment    = 32
	typicalInstrSize = 7
)

// assembler implements [native.Assembler].
type assembler struct {
	code       x86.Code
	level      Level
	spillBytes int
	pool       []string // the constants, in the order of their first use
	labels     map[string]x86.Label
}

func assemble(p *native.Program, level Level) native.Code {
	a := &assembler{level: level, spillBytes: p.SpillBytes, labels: map[string]x86.Label{}}
	a.code.Grow(p.Steps() * typicalInstrSize)
	for range p.Labels { // the program's labels keep their numbers
		a.code.NewLabel()
	}
	a.do(x86.MOV, x86.Reg(scratchRegister), x86.Mem(x86.RDI, x86.NoRegister, 0, abi.ScratchOffset))
	p.Assemble(a)

	// Sizes are powers of two, so the longest first leaves no gaps.
	slices.SortStableFunc(a.pool, func(x, y string) int { return cmp.Compare(len(y), len(x)) })
	for _, data := range a.pool {
		a.code.Align(len(data))
		a.code.Bind(a.labels[data])
		a.code.Data(data)
	}
	return native.Code{Bytes: a.code.Finish(), SpillBytes: p.SpillBytes}
}

func (a *assembler) pooled(data string) x86.Operand {
	l, ok := a.labels[data]
	if !ok {
		l = a.code.NewLabel()
		a.labels[data], a.pool = l, append(a.pool, data)
	}
	return x86.At(l)
}

func (a *assembler) operand(l native.Location) x86.Operand {
	switch l.Storage {
	case native.InSlot:
		return x86.Mem(scratchRegister, x86.NoRegister, 0, l.Number)
	case native.InConstant:
		return a.pooled(strings.Repeat(l.Value.Constant, l.Value.Bytes/len(l.Value.Constant)))
	}
	return x86.Reg(int(l.Number))
}

func (a *assembler) do(op x86.Op, args ...x86.Operand) { a.doImm(op, 0, args...) }

func (a *assembler) doImm(op x86.Op, imm int64, args ...x86.Operand) {
	in := x86.Inst{Op: op, Imm: imm}
	copy(in.Args[:], args)
	a.code.Add(in)
}

// Instr implements [native.Assembler].
func (a *assembler) Instr(in *native.Instr, def native.Location, uses *[native.NumUses]native.Location) {
	op := x86.Op(in.Op)
	if op >= x86.NumOps || op == x86.AND {
		a.expand(in, def, uses)
		return
	}
	out := x86.Inst{Op: op, Size: in.Size, Imm: int64(in.Imm), Broadcast: in.Broadcast, Mask: uint8(uses[native.UseMask].Number)}
	var sources [3]x86.Operand
	for i, r := range in.Uses[:len(sources)] {
		switch l := uses[i]; {
		case r == native.Memory:
			sources[i] = x86.Mem(number(uses[native.UseBase]), number(uses[native.UseIndex]), in.Scale, in.Offset)
		case l.Storage == native.InConstant && a.level == AVX512 && len(l.Value.Constant) == op.BroadcastSize():
			sources[i], out.Broadcast = a.pooled(l.Value.Constant), true
		default:
			sources[i] = a.operand(l)
		}
	}
	result := a.operand(def)
	switch {
	case in.Def == 0:
		copy(out.Args[:], sources[:])
	case op == x86.VFMAPS || op == x86.VFMAPD:
		out.Variant, out.Args = orderFMA(result, sources[0], sources[1], sources[2])
		out.Variant += x86.Variant(in.Imm)
	case in.Ties != 0 && in.Uses[2] != 0:
		out.Args = [4]x86.Operand{result, sources[1], sources[2]}
	case in.Ties != 0:
		out.Args = [4]x86.Operand{result, other(result, sources[0], sources[1])}
	case in.Uses[1] != 0 && !sources[0].IsRegister(): // the operands commute
		out.Args = [4]x86.Operand{result, sources[1], sources[0]}
	default:
		out.Args = [4]x86.Operand{result, sources[0], sources[1], sources[2]}
		out.Zero = out.Mask != 0 && in.Uses[1] == 0 // a masked load must not wait for the old lanes
	}
	a.code.Add(out)
}

func number(l native.Location) int {
	if l.Storage == native.Absent {
		return x86.NoRegister
	}
	return int(l.Number)
}

// other returns whichever of x and y is left when one that equals taken is taken.
func other(taken, x, y x86.Operand) x86.Operand {
	if x == taken {
		return y
	}
	return x
}

// orderFMA finds the form that overwrites result, and has any memory operand last.
func orderFMA(result, addend, x, y x86.Operand) (x86.Variant, [4]x86.Operand) {
	switch factor := other(result, x, y); {
	case result == addend && x.IsRegister():
		return x86.Order231, [4]x86.Operand{result, x, y}
	case result == addend:
		return x86.Order231, [4]x86.Operand{result, y, x}
	case factor.IsRegister():
		return x86.Order213, [4]x86.Operand{result, factor, addend}
	default:
		return x86.Order132, [4]x86.Operand{result, addend, factor}
	}
}

// The instructions that load or copy, and that store, each class.
var (
	copies = [...]x86.Op{native.Scalar: x86.MOV, native.Vector: x86.VMOVUPS, native.Predicate: x86.KMOVW}
	spills = [...]x86.Op{native.Scalar: x86.MOVStore, native.Vector: x86.VMOVUPSStore, native.Predicate: x86.KMOVWStore}
)

// Move implements [native.Assembler].
func (a *assembler) Move(v *native.Value, to, from native.Location) {
	in := x86.Inst{Op: copies[v.Class], Size: uint8(v.Bytes), Args: [4]x86.Operand{a.operand(to)}}
	switch {
	case to.Storage == native.InSlot:
		in.Op, in.Args[1] = spills[v.Class], a.operand(from)
	case from.Storage != native.InConstant || v.Class == native.Predicate:
		in.Args[1] = a.operand(from)
	case v.Class == native.Scalar:
		a.setScalar(in.Args[0], from.Value.Int())
		return
	case strings.Trim(from.Value.Constant, "\x00") == "":
		in.Op, in.Size, in.Args[1], in.Args[2] = x86.VXORPS, xmm, in.Args[0], in.Args[0]
	case len(from.Value.Constant) < len(broadcasts):
		in.Op, in.Args[1] = broadcasts[len(from.Value.Constant)], a.pooled(from.Value.Constant)
	default:
		in.Args[1] = a.operand(from)
	}
	a.code.Add(in)
}

var conditions = [...]x86.Variant{
	native.Equal:          x86.Equal,
	native.NotEqual:       x86.NotEqual,
	native.Less:           x86.Less,
	native.GreaterOrEqual: x86.GreaterOrEqual,
	native.LessOrEqual:    x86.LessOrEqual,
	native.Greater:        x86.Greater,
}

// JumpIf implements [native.Assembler].
func (a *assembler) JumpIf(c native.Cond, x, y native.Location, to native.Label) {
	a.compare(x, y)
	a.code.JumpIf(conditions[c], x86.Label(to))
}

// Jump implements [native.Assembler].
func (a *assembler) Jump(to native.Label) { a.code.Jump(x86.Label(to)) }

// Label implements [native.Assembler].
func (a *assembler) Label(l native.Label) { a.code.Bind(x86.Label(l)) }

// AlignLoop implements [native.Assembler].
func (a *assembler) AlignLoop() { a.code.Align(loopAlignment) }

// Return implements [native.Assembler].
func (a *assembler) Return() { a.returnStatus(abi.StatusDone) }

func (a *assembler) returnStatus(status int32) {
	a.setScalar(x86.Reg(x86.RAX), int64(status))
	a.do(x86.VZEROUPPER)
	a.do(x86.RET)
}
