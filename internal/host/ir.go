package host

import (
	"strconv"
	"strings"
)

// An Int is an int64 register.
type Int int32

// A Buffer is a register that holds a range of bytes.
type Buffer int32

// A Tensor is a register of a driver, which holds a whole tensor.
type Tensor int32

// A Function is a host program.
type Function struct {
	Signature
	Private    bool      // only the module's drivers call it
	Defaults   []Default // of the last inputs
	NumInts    int
	NumBuffers int
	NumTensors int
	Code       []Instr
}

// A Default is what an input is when a call leaves it out.
type Default struct {
	Constant int
	Shape    []int
}

// Required returns how many inputs have no default.
func (f *Function) Required() int { return len(f.Inputs) - len(f.Defaults) }

// An Instr is one instruction. The list of ops says what its operands mean.
type Instr struct {
	Op       Op
	Dst      int32 // a register, if the op has a result
	Imms     []int64
	Ints     []Int
	Buffers  []Buffer
	Tensors  []Tensor
	Labels   []string
	Messages []Message
}

// A Message is literal pieces of text, between which values are printed: n
// values need n+1 pieces.
type Message []string

// Format returns the text with the values in place. It ignores spare values.
func (m Message) Format(values ...int64) string {
	var text strings.Builder
	for i, piece := range m {
		if i > 0 {
			text.WriteString(strconv.FormatInt(values[i-1], 10))
		}
		text.WriteString(piece)
	}
	return text.String()
}

// An Op is an operation. Module files store these numbers, so new ops go at the end.
type Op uint8

// The operations. [Builder] has a method for each, which says what it does.
const (
	OpReturn   Op = iota
	OpConst       // Imms: value
	OpInputDim    // Imms: input, axis
	OpAdd         // Ints: a, b
	OpSub         // Ints: a, b
	OpMul         // Ints: a, b
	OpFloorDiv    // Ints: a, b
	OpMin         // Ints: a, b
	OpMax         // Ints: a, b
	OpRequire     // Ints: condition, values...; Messages: one
	OpInput       // Imms: input
	OpConstant    // Imms: constant
	OpGlobal      // Imms: global
	OpOutput      // Imms: output; Ints: sizes...
	OpArena       // Ints: bytes
	OpSubrange    // Buffers: whole; Ints: offset, length
	OpCopy        // Buffers: destination, source
	OpDispatch    // see Instr.Dispatch

	// The ops of a driver, which has no others.
	OpInputTensor    // Imms: input
	OpConstantTensor // see Instr.ConstantTensor
	OpCall           // Imms: function; Tensors: arguments...
	OpCallImport     // Imms: import; Tensors: arguments...; Labels: site
	OpResult         // Imms: result
	OpDrop           // Tensors: one
	OpReturnTensors  // Tensors: outputs...
	OpMeasure        // Imms: element, sign; Tensors: list
	OpIf             // Tensors: condition
	OpElse           // Tensors: results...
	OpEndIf          // Tensors: results...
	OpLoop           // Imms: carried; Tensors: count, condition, carried..., empty stacks...
	OpEndLoop        // Tensors: condition, carried..., items...; Labels: site
	OpReshape        // Tensors: data, shape
	OpLoadState      // Imms: element type, free axes...; Tensors: sizes; Labels: slot
	OpStoreState     // Tensors: one; Labels: slot

	// An op of a private function that is not a driver.
	OpExtend // Imms: output, input
	numOps
)

type registerKind uint8

const (
	noRegister registerKind = iota
	intRegister
	bufferRegister
	tensorRegister
)

// arity is a least and a greatest number of operands.
type arity struct{ least, most int }

func exactly(n int) arity { return arity{n, n} }
func atLeast(n int) arity { return arity{n, 1 << 30} }

func (a arity) allows(n int) bool { return a.least <= n && n <= a.most }

type opInfo struct {
	name                                           string
	result                                         registerKind
	inDriver                                       bool
	imms, ints, buffers, tensors, labels, messages arity
}

var ops = [numOps]opInfo{
	OpReturn:   {name: "return"},
	OpConst:    {name: "const", result: intRegister, imms: exactly(1)},
	OpInputDim: {name: "input_dim", result: intRegister, imms: exactly(2)},
	OpAdd:      {name: "add", result: intRegister, ints: exactly(2)},
	OpSub:      {name: "sub", result: intRegister, ints: exactly(2)},
	OpMul:      {name: "mul", result: intRegister, ints: exactly(2)},
	OpFloorDiv: {name: "floor_div", result: intRegister, ints: exactly(2)},
	OpMin:      {name: "min", result: intRegister, ints: exactly(2)},
	OpMax:      {name: "max", result: intRegister, ints: exactly(2)},
	OpRequire:  {name: "require", ints: atLeast(1), messages: exactly(1)},
	OpInput:    {name: "input", result: bufferRegister, imms: exactly(1)},
	OpConstant: {name: "constant", result: bufferRegister, imms: exactly(1)},
	OpGlobal:   {name: "global", result: bufferRegister, imms: exactly(1)},
	OpOutput:   {name: "output", result: bufferRegister, imms: exactly(1), ints: atLeast(0)},
	OpArena:    {name: "arena", result: bufferRegister, ints: exactly(1)},
	OpSubrange: {name: "subrange", result: bufferRegister, buffers: exactly(1), ints: exactly(2)},
	OpCopy:     {name: "copy", buffers: exactly(2)},
	OpDispatch: {
		name: "dispatch", imms: exactly(1), ints: atLeast(dispatchInts),
		buffers: atLeast(0), labels: atLeast(1), messages: atLeast(0),
	},
	OpInputTensor:    {name: "input_tensor", inDriver: true, result: tensorRegister, imms: exactly(1)},
	OpConstantTensor: {name: "constant_tensor", inDriver: true, result: tensorRegister, imms: atLeast(2)},
	OpCall:           {name: "call", inDriver: true, imms: exactly(1), tensors: atLeast(0)},
	OpCallImport:     {name: "call_import", inDriver: true, imms: exactly(1), tensors: atLeast(0), labels: exactly(1)},
	OpResult:         {name: "result", inDriver: true, result: tensorRegister, imms: exactly(1)},
	OpDrop:           {name: "drop", inDriver: true, tensors: exactly(1)},
	OpReturnTensors:  {name: "return_tensors", inDriver: true, tensors: atLeast(0)},
	OpMeasure:        {name: "measure", inDriver: true, result: tensorRegister, imms: exactly(2), tensors: exactly(1)},
	OpIf:             {name: "if", inDriver: true, tensors: exactly(1)},
	OpElse:           {name: "else", inDriver: true, tensors: atLeast(0)},
	OpEndIf:          {name: "end_if", inDriver: true, tensors: atLeast(0)},
	OpLoop:           {name: "loop", inDriver: true, imms: exactly(1), tensors: atLeast(2)},
	OpEndLoop:        {name: "end_loop", inDriver: true, tensors: atLeast(1), labels: exactly(1)},
	OpReshape:        {name: "reshape", inDriver: true, result: tensorRegister, tensors: exactly(2)},
	OpLoadState:      {name: "load_state", inDriver: true, result: tensorRegister, imms: atLeast(1), tensors: exactly(1), labels: exactly(1)},
	OpStoreState:     {name: "store_state", inDriver: true, tensors: exactly(1), labels: exactly(1)},
	OpExtend:         {name: "extend", imms: exactly(2)},
}

// String returns the op's name in assembly text.
func (op Op) String() string {
	if op >= numOps {
		return "op" + strconv.Itoa(int(op))
	}
	return ops[op].name
}

// A Dispatch runs a kernel once for each workgroup. Dispatches run in order,
// with a barrier between them. Every register must be set: use Const(0) for none.
type Dispatch struct {
	Kernel       int
	Workgroups   Int // 0 skips the dispatch
	PrivateBytes Int // scratch for each worker, after the entry's spill bytes
	Cost         Int // rough nanoseconds that one core takes for all workgroups
	Flops        Int // for profiles
	Bindings     []Buffer
	Sizes        []Int
	Name         string    // a short kind, such as "matmul"
	Nodes        []string  // the source nodes that it computes
	Failures     []Message // by failure number; each prints up to two fault values
}

// SanitizerDispatch is the Name of those that a sanitizer puts around a dispatch.
const SanitizerDispatch = "sanitize"

// dispatchInts is how many integer operands come before a dispatch's sizes.
const dispatchInts = 4

func (d Dispatch) instr() Instr {
	return Instr{
		Op:       OpDispatch,
		Imms:     []int64{int64(d.Kernel)},
		Ints:     append([]Int{d.Workgroups, d.PrivateBytes, d.Cost, d.Flops}, d.Sizes...),
		Buffers:  d.Bindings,
		Labels:   append([]string{d.Name}, d.Nodes...),
		Messages: d.Failures,
	}
}

// Dispatch returns the operands of an OpDispatch by name.
func (in *Instr) Dispatch() Dispatch {
	return Dispatch{
		Kernel:       int(in.Imms[0]),
		Workgroups:   in.Ints[0],
		PrivateBytes: in.Ints[1],
		Cost:         in.Ints[2],
		Flops:        in.Ints[3],
		Sizes:        in.Ints[dispatchInts:],
		Bindings:     in.Buffers,
		Name:         in.Labels[0],
		Nodes:        in.Labels[1:],
		Failures:     in.Messages,
	}
}
