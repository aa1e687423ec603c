package fuse

import "slices"

// finishInPlace stores a temporary in the output that an elementwise stage
// goes on to make of it, which spares the caches a tensor.
func finishInPlace(chains []*chain) {
	var drafts []draft
	for _, ch := range chains {
		drafts = append(drafts, ch.drafts...)
	}
	users := usersOf(drafts)
	for _, ch := range chains {
		if len(ch.drafts) != 1 {
			continue
		}
		d := ch.drafts[0]
		if d.Stores[0].To.Buffer.Storage != Output || d.job.isCopy || len(d.Stores) > 1 || d.job.homes[0].isPart {
			continue
		}
		if from := spentOperand(d, Temporary, users); from != nil {
			replaceBuffer(users[from], from, d.Stores[0].To.Buffer)
		}
	}
}

// usersOf lists, in order, the stages that read or write each buffer.
func usersOf(drafts []draft) map[*Buffer][]draft {
	users := map[*Buffer][]draft{}
	for _, d := range drafts {
		for _, a := range d.Accesses() {
			if !endsWith(users[a.Buffer], d) {
				users[a.Buffer] = append(users[a.Buffer], d)
			}
		}
	}
	return users
}

func endsWith(drafts []draft, d draft) bool {
	return len(drafts) > 0 && drafts[len(drafts)-1].Stage == d.Stage
}

// spentOperand returns a buffer that an elementwise stage is the last to read, and reads only where it writes.
func spentOperand(d draft, storage Storage, users map[*Buffer][]draft) *Buffer {
	if d.Root != nil {
		return nil
	}
	to, loads := d.Stores[0].To, d.Loads()
	for _, from := range loads {
		elsewhere := func(a Access) bool { return a.Buffer == from.Buffer && !a.Offset.Equal(to.Offset) }
		if from.Buffer.Storage == storage && from.Buffer.Equal(to.Buffer.Type) &&
			!slices.ContainsFunc(loads, elsewhere) && endsWith(users[from.Buffer], d) {
			return from.Buffer
		}
	}
	return nil
}
