package kernel

import "slices"

// Interleave writes n pieces of code whose order does not matter, and mixes
// their instructions. A processor can then work on several long chains of
// dependent instructions at once, which one after another would fill its window.
func (b *Builder) Interleave(n int, piece func(i int)) {
	block := b.Current()
	bounds := []int{len(block.Instrs)}
	for i := range n {
		piece(i)
		bounds = append(bounds, len(block.Instrs))
	}
	written := slices.Clone(block.Instrs[bounds[0]:])
	if slices.ContainsFunc(written, func(in *Instr) bool { return len(in.Blocks) > 0 }) {
		return // a nested block's operands are not listed
	}
	waiting := make(map[*Instr]bool, len(written))
	for _, in := range written {
		waiting[in] = true
	}
	pieces := make([][]*Instr, n)
	for i := range pieces {
		pieces[i] = written[bounds[i]-bounds[0] : bounds[i+1]-bounds[0]]
	}
	for block.Instrs = block.Instrs[:bounds[0]]; len(waiting) > 0; {
		for i, rest := range pieces {
			// A piece may share a value with an earlier one.
			for len(rest) > 0 && !slices.ContainsFunc(rest[0].Args, func(v *Value) bool { return waiting[v.Def] }) {
				in := rest[0]
				delete(waiting, in)
				block.Instrs, rest = append(block.Instrs, in), rest[1:]
				if pieces[i] = rest; len(rest) == 0 || !shareOffsets(in, rest[0]) {
					break
				}
			}
		}
	}
}

// shareOffsets spots gathers that must stay together, as their offsets may take a register for each lane.
func shareOffsets(x, y *Instr) bool {
	return x.Op == OpGather && y.Op == OpGather && x.Args[2] == y.Args[2]
}
