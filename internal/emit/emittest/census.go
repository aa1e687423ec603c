package emittest

import "github.com/eyrie-ml/eyrie/internal/emit/native"

// Census counts what a program's one innermost loop does.
type Census struct {
	Instrs  int
	Ops     map[uint16]int
	InPlace map[uint16]int // the ops that overwrite their first operand
	// Moves counts copies, spills, reloads and constants that are made anew.
	Moves                int
	VectorMovesElsewhere int // outside the loop, and not of constants
}

// TakeCensus returns a program's census.
func TakeCensus(p *native.Program) Census {
	c := &counter{Ops: map[uint16]int{}, InPlace: map[uint16]int{}}
	p.Assemble(c)
	return c.Census
}

type counter struct {
	Census
	inside bool
}

func (c *counter) Instr(in *native.Instr, def native.Location, uses *[native.NumUses]native.Location) {
	if c.inside {
		c.Instrs++
		c.Ops[in.Op]++
		if def == uses[0] {
			c.InPlace[in.Op]++
		}
	}
}

func (c *counter) Move(v *native.Value, _, from native.Location) {
	switch {
	case c.inside:
		c.Moves++
	case v.Class == native.Vector && from.Storage != native.InConstant:
		c.VectorMovesElsewhere++
	}
}

func (c *counter) JumpIf(native.Cond, native.Location, native.Location, native.Label) {
	c.inside = false
}
func (c *counter) AlignLoop()         { c.inside = true }
func (c *counter) Jump(native.Label)  {}
func (c *counter) Label(native.Label) {}
func (c *counter) Return()            {}
