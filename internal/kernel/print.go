package kernel

import (
	"fmt"
	"strconv"
	"strings"
)

// String prints the kernel. Values are numbered in order of appearance, so
// kernels that differ only in their values' IDs print equally.
func (k *Kernel) String() string {
	p := printer{numbers: make([]int, k.Values)}
	p.printf("kernel bindings=%d sizes=%d", k.Bindings, k.Sizes)
	p.block(k.Body, "")
	p.printf("\n")
	return string(p.text)
}

func (buf Buffer) String() string {
	space := "global"
	if buf.Space == Private {
		space = "private"
	}
	if buf.ReadOnly {
		space = "readonly " + space
	}
	if buf.Parts > 0 {
		return fmt.Sprintf("%s%d:%s/%d", space, buf.Slot, buf.DType, buf.Parts)
	}
	return fmt.Sprintf("%s%d:%s", space, buf.Slot, buf.DType)
}

type numbering struct {
	numbers []int // by ID
	count   int
}

func (n *numbering) assign(v *Value) {
	n.numbers[v.ID] = n.count
	n.count++
}

type printer struct {
	numbering
	text []byte
}

func (p *printer) printf(format string, args ...any) { p.text = fmt.Appendf(p.text, format, args...) }

func (p *printer) block(b *Block, indent string) {
	if len(b.Params) > 0 {
		p.printf(" (%s)", p.define(b.Params))
	}
	p.printf(" {\n")
	for _, in := range b.Instrs {
		p.instr(in, indent+"  ")
	}
	if len(b.Yields) > 0 {
		p.printf("%s  yield %s\n", indent, p.use(b.Yields))
	}
	p.printf("%s}", indent)
}

func (p *printer) instr(in *Instr, indent string) {
	p.printf("%s", indent)
	if len(in.Results) > 0 {
		p.printf("%s = ", p.define(in.Results))
	}
	p.printf("%s", in.Op)
	switch in.Op {
	case OpSize, OpSwapLanes, OpEvenRuns, OpOddRuns, OpFor, OpFail:
		p.printf("<%d>", in.Imm)
	case OpLoad, OpLoadStrided, OpLoadSplat, OpGather, OpStore, OpPrefetch:
		p.printf("<%s>", in.Buffer)
	}
	if len(in.Args) > 0 {
		p.printf(" %s", p.use(in.Args))
	}
	for _, b := range in.Blocks {
		p.block(b, indent)
	}
	p.printf("\n")
}

func (p *printer) define(values []*Value) string {
	return join(values, func(v *Value) string {
		p.assign(v)
		return fmt.Sprintf("%%%d:%s", p.numbers[v.ID], v.Type)
	})
}

func (p *printer) use(values []*Value) string {
	return join(values, func(v *Value) string {
		bits, isConst := v.Const()
		x, isFloat := v.Float()
		switch {
		case !isConst:
			return fmt.Sprintf("%%%d", p.numbers[v.ID])
		case v.Type.Elem == Index:
			return strconv.FormatInt(bits, 10)
		case !isFloat:
			return fmt.Sprintf("%s(%d)", v.Type, bits)
		case x != x:
			return fmt.Sprintf("%s(NaN:%#x)", v.Type, uint64(bits)&(1<<v.Type.Elem.Bits()-1))
		}
		return fmt.Sprintf("%s(%s)", v.Type, strconv.FormatFloat(x, 'g', -1, v.Type.Elem.Bits()))
	})
}

func join(values []*Value, name func(*Value) string) string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = name(v)
	}
	return strings.Join(names, ", ")
}
