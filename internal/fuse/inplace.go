package fuse

import "slices"

// finishInPlace stores a temporary in the output that an elementwise stage
// goes on to make of it, which spares the caches a tensor.
func finishInPlace(chains []*chain) {
	var drafts []draft
	for _, ch := range chains {
		drafts = append(drafts, ch.drafts...)
	}
	for i, d := range drafts {
		if d.Stores[0].To.Buffer.Storage != Output || d.job.isCopy || len(d.Stores) > 1 || d.job.homes[0].isPart {
			continue
		}
		if from := spentOperand(drafts, i, Temporary); from != nil && runsAlone(chains, d) {
			replaceBuffer(drafts[:i+1], from, d.Stores[0].To.Buffer)
		}
	}
}

func runsAlone(chains []*chain, d draft) bool {
	return slices.ContainsFunc(chains, func(ch *chain) bool { return len(ch.drafts) == 1 && ch.drafts[0].Stage == d.Stage })
}

// spentOperand returns a buffer that an elementwise stage is the last to read, and reads only where it writes.
func spentOperand(drafts []draft, i int, storage Storage) *Buffer {
	if drafts[i].Root != nil {
		return nil
	}
	to, loads := drafts[i].Stores[0].To, drafts[i].Loads()
	for _, from := range loads {
		elsewhere := func(a Access) bool { return a.Buffer == from.Buffer && !a.Offset.Equal(to.Offset) }
		later := func(next draft) bool {
			return slices.ContainsFunc(next.Accesses(), func(a Access) bool { return a.Buffer == from.Buffer })
		}
		if from.Buffer.Storage == storage && from.Buffer.Equal(to.Buffer.Type) &&
			!slices.ContainsFunc(loads, elsewhere) && !slices.ContainsFunc(drafts[i+1:], later) {
			return from.Buffer
		}
	}
	return nil
}
