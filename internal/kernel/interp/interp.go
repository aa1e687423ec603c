package interp

import (
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// Failure is the error of a workgroup that reached [kernel.OpFail].
type Failure struct {
	Number int
	A, B   int64
}

func (f *Failure) Error() string {
	return fmt.Sprintf("kernel failure %d (%d, %d)", f.Number, f.A, f.B)
}

// Run verifies k and runs one workgroup of it. The sign and payload of a NaN
// that arithmetic makes may differ from a machine's.
func Run(k *kernel.Kernel, bindings [][]byte, sizes []int64, private []byte, workgroup int64) error {
	if err := kernel.Verify(k); err != nil {
		return fmt.Errorf("invalid kernel: %w", err)
	}
	if len(bindings) != k.Bindings || len(sizes) != k.Sizes {
		return fmt.Errorf("kernel takes %d bindings and %d sizes, not %d and %d", k.Bindings, k.Sizes, len(bindings), len(sizes))
	}
	m := machine{bindings: bindings, sizes: sizes, private: private, workgroup: workgroup, values: make([][]int64, k.Values)}
	return m.block(k.Body)
}

type machine struct {
	bindings  [][]byte
	sizes     []int64
	private   []byte
	workgroup int64
	values    [][]int64 // by ID; lanes are held as a constant's bits are, and an index is one lane
	lastJunk  uint64
}

func (m *machine) lanes(v *kernel.Value) []int64 {
	if m.values[v.ID] == nil {
		bits, _ := v.Const()
		m.values[v.ID] = slices.Repeat([]int64{bits}, max(v.Type.Lanes, 1))
	}
	return m.values[v.ID]
}

func (m *machine) index(v *kernel.Value) int64 { return m.lanes(v)[0] }

// junk returns a lane that is as often a NaN as some random number.
func (m *machine) junk(e kernel.Elem) int64 {
	m.lastJunk = m.lastJunk*6364136223846793005 + 1442695040888963407
	if m.lastJunk>>63 == 0 {
		return wrap(e, -3)
	}
	return wrap(e, int64(m.lastJunk>>29^m.lastJunk<<7))
}

// assign copies all at once, as a loop may yield its parameters in another order.
func (m *machine) assign(to, from []*kernel.Value) {
	copies := make([][]int64, len(from))
	for i, v := range from {
		copies[i] = slices.Clone(m.lanes(v))
	}
	for i, v := range to {
		m.values[v.ID] = copies[i]
	}
}

func (m *machine) block(b *kernel.Block) error {
	for _, in := range b.Instrs {
		if err := m.instr(in); err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) instr(in *kernel.Instr) error {
	switch in.Op {
	case kernel.OpFor:
		return m.loop(in)
	case kernel.OpIf:
		return m.branch(in)
	case kernel.OpFail:
		return &Failure{int(in.Imm), m.index(in.Args[0]), m.index(in.Args[1])}
	case kernel.OpLoad, kernel.OpLoadStrided, kernel.OpLoadSplat, kernel.OpGather:
		return m.load(in)
	case kernel.OpStore:
		return m.store(in)
	case kernel.OpPrefetch:
		return nil
	}
	m.pure(in)
	return nil
}

func (m *machine) loop(in *kernel.Instr) error {
	body := in.Blocks[0]
	carried := body.Params[1:]
	m.assign(carried, in.Args[2:])
	for i, end := m.index(in.Args[0]), m.index(in.Args[1]); i < end; i += in.Imm {
		m.lanes(body.Params[0])[0] = i
		if err := m.block(body); err != nil {
			return err
		}
		m.assign(carried, body.Yields)
	}
	m.assign(in.Results, carried)
	return nil
}

func (m *machine) branch(in *kernel.Instr) error {
	taken := in.Blocks[0]
	if m.index(in.Args[0]) == 0 {
		taken = in.Blocks[1]
	}
	if err := m.block(taken); err != nil {
		return err
	}
	m.assign(in.Results, taken.Yields)
	return nil
}

func (m *machine) pure(in *kernel.Instr) {
	var args [kernel.MaxOperands][]int64
	for i, v := range in.Args {
		args[i] = m.lanes(v)
	}
	result, elem := m.lanes(in.Results[0]), in.Results[0].Type.Elem
	for lane := range result {
		result[lane] = wrap(elem, m.lane(in, &args, lane))
	}
}

func (m *machine) lane(in *kernel.Instr, args *[kernel.MaxOperands][]int64, lane int) int64 {
	switch in.Op {
	case kernel.OpWorkgroup:
		return m.workgroup
	case kernel.OpSize:
		return m.sizes[in.Imm]
	case kernel.OpIota:
		return int64(lane)
	case kernel.OpSplat, kernel.OpFirstLane:
		return args[0][0]
	case kernel.OpAnyLane:
		return slices.Max(args[0])
	case kernel.OpSwapLanes:
		return args[0][lane^int(in.Imm)]
	case kernel.OpEvenRuns:
		return args[lane/int(in.Imm)%2][lane&^int(in.Imm)]
	case kernel.OpOddRuns:
		return args[lane/int(in.Imm)%2][lane|int(in.Imm)]
	}
	var x [kernel.MaxOperands]int64
	for i := range in.Args {
		x[i] = args[i][lane]
	}
	if bits, ok := evaluateWord(in.Op, x); ok {
		return bits
	}
	to := in.Results[0].Type.Elem
	bits, specified := evaluate(in.Op, in.Args[0].Type.Elem, to, x[0], x[1], x[2])
	if !specified {
		return m.junk(to)
	}
	return bits
}
