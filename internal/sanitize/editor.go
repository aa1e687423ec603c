package sanitize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule"
)

// editor writes a new kernel for a launch, and adds the arguments that it needs.
type editor struct {
	*kernel.Builder
	*function
	dispatch *fuse.Dispatch
	launch   *schedule.Launch
	regions  []*region // those of the kernel as scheduled
	failures map[finding]int
}

// A region is a buffer of a kernel.
type region struct {
	space    kernel.Space
	slot     int
	tensor   *fuse.Buffer // nil for scratch that holds no tensor
	elements dim.Expr
	shadow   *kernel.Buffer // nil unless it is tracked
}

// An access is a load or store of the elements index + i*stride, for i below count.
type access struct {
	*region
	isStore              bool
	lanes                int
	index, count, stride *kernel.Value
}

func (f *function) edit(d *fuse.Dispatch, launch *schedule.Launch) *editor {
	e := &editor{Builder: kernel.NewBuilder(), function: f, dispatch: d, launch: launch, failures: map[finding]int{}}
	for slot, b := range launch.Bindings {
		e.regions = append(e.regions, &region{space: kernel.Global, slot: slot, tensor: b, elements: b.Shape.Count()})
	}
	for _, s := range launch.Scratch {
		if !s.Elements.Is(0) { // it would share its slot with the next
			e.regions = append(e.regions, &region{space: kernel.Private, slot: s.Slot, tensor: s.RowsOf, elements: s.Elements})
		}
	}
	return e
}

func (e *editor) finish() {
	e.launch.Kernel = e.Finish(len(e.launch.Bindings), len(e.launch.Sizes))
}

func (e *editor) size(x dim.Expr) *kernel.Value {
	if n, ok := x.Const(); ok {
		return e.Int(n)
	}
	return e.Size(e.launch.SizeSlot(x))
}

// replay copies the kernel as the code of the given workgroup, and calls check before each access.
// Each lane of a gather is an access of its own.
func (e *editor) replay(workgroup *kernel.Value, check func(*kernel.Instr, access)) {
	e.Replay(e.launch.Kernel, func(in *kernel.Instr, args []*kernel.Value) []*kernel.Value {
		switch {
		case in.Op == kernel.OpWorkgroup:
			return []*kernel.Value{workgroup}
		case in.Op == kernel.OpGather:
			e.Loop(e.Int(0), args[1], 1, func(lane *kernel.Value) {
				a := e.accessOf(in, args)
				a.index, a.count, a.stride = e.Add(a.index, e.Lane(args[2], lane)), e.Int(1), e.Int(1)
				check(in, a)
			})
		case isAccess(in):
			a := e.accessOf(in, args)
			for range max(in.Buffer.Parts, 1) { // words hold several vectors' worth of elements
				check(in, a)
				if in.Buffer.Parts > 0 {
					a.index = e.Add(a.index, a.count)
				}
			}
		}
		return e.Copy(in, args)
	})
}

func isAccess(in *kernel.Instr) bool { return in.Op == kernel.OpStore || in.Op.IsLoad() }

// countAndStride picks them from an access's operands, and gives one for each that the op lacks.
// A gather's offsets stand for its stride.
func countAndStride(op kernel.Op, args []*kernel.Value, one *kernel.Value) (count, stride *kernel.Value) {
	switch op {
	case kernel.OpLoadSplat:
		return one, one
	case kernel.OpLoadStrided, kernel.OpGather:
		return args[1], args[2]
	}
	return args[1], one
}

func (e *editor) accessOf(in *kernel.Instr, args []*kernel.Value) access {
	a := access{region: e.regionOf(in.Buffer), isStore: in.Op == kernel.OpStore, index: args[0]}
	a.count, a.stride = countAndStride(in.Op, args, e.Int(1))
	if a.isStore {
		a.lanes = args[2].Type.Lanes
	} else {
		a.lanes = in.Results[0].Type.Lanes
	}
	return a
}

func (e *editor) regionOf(b kernel.Buffer) *region {
	if i := slices.IndexFunc(e.regions, func(r *region) bool { return r.space == b.Space && r.slot == b.Slot }); i >= 0 {
		return e.regions[i]
	}
	return &region{space: b.Space, slot: b.Slot} // empty scratch
}

// element returns the index that one lane of an access touches.
func (e *editor) element(a access, lane *kernel.Value) *kernel.Value {
	return e.Add(a.index, e.Mul(lane, a.stride))
}
