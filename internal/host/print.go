package host

import (
	"fmt"
	"strconv"
	"strings"
)

// String returns the register's name, such as i3.
func (r Int) String() string { return "i" + strconv.Itoa(int(r)) }

// String returns the register's name, such as b3.
func (r Buffer) String() string { return "b" + strconv.Itoa(int(r)) }

// String returns the register's name, such as t3.
func (r Tensor) String() string { return "t" + strconv.Itoa(int(r)) }

// String returns the quoted pieces, with _ where each value goes.
func (m Message) String() string { return "{" + join(m, " _ ", strconv.Quote) + "}" }

// String returns the function as assembly text.
func (f *Function) String() string {
	var text strings.Builder
	if f.Private {
		text.WriteString("private ")
	}
	text.WriteString("func " + f.Signature.String() + " {\n")
	for i, d := range f.Defaults {
		fmt.Fprintf(&text, "  default input=%d constant=%d shape=%v\n", f.Required()+i, d.Constant, d.Shape)
	}
	for i := range f.Code {
		text.WriteString("  " + f.Code[i].String() + "\n")
	}
	text.WriteString("}\n")
	return text.String()
}

// String returns the instruction as a line of assembly text.
func (in *Instr) String() string {
	if in.check() != nil {
		return in.generic()
	}
	switch {
	case in.Op == OpDispatch:
		d := in.Dispatch()
		return fmt.Sprintf("dispatch %d %q workgroups=%v private=%v cost=%v flops=%v bindings=%v sizes=%v nodes=%q failures=%v",
			d.Kernel, d.Name, d.Workgroups, d.PrivateBytes, d.Cost, d.Flops, d.Bindings, d.Sizes, d.Nodes, d.Failures)
	case ops[in.Op].result == intRegister:
		return Int(in.Dst).String() + " = " + in.generic()
	case ops[in.Op].result == bufferRegister:
		return Buffer(in.Dst).String() + " = " + in.generic()
	case ops[in.Op].result == tensorRegister:
		return Tensor(in.Dst).String() + " = " + in.generic()
	}
	return in.generic()
}

func (in *Instr) generic() string {
	words := []string{in.Op.String()}
	words = appendWords(words, "%d", in.Imms)
	words = appendWords(words, "%v", in.Buffers)
	words = appendWords(words, "%v", in.Ints)
	words = appendWords(words, "%v", in.Tensors)
	words = appendWords(words, "%q", in.Labels)
	words = appendWords(words, "%v", in.Messages)
	return strings.Join(words, " ")
}

func appendWords[T any](words []string, format string, items []T) []string {
	for _, item := range items {
		words = append(words, fmt.Sprintf(format, item))
	}
	return words
}
