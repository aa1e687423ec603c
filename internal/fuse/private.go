package fuse

// keepPrivate moves into the workers' scratch each temporary that one chain
// both writes and reads, and that no other touches.
func keepPrivate(chains []*chain) {
	shared, user := map[*Buffer]bool{}, map[*Buffer]*chain{}
	for _, ch := range chains {
		for _, d := range ch.drafts {
			for _, a := range d.Accesses() {
				shared[a.Buffer] = shared[a.Buffer] || user[a.Buffer] != nil && user[a.Buffer] != ch
				user[a.Buffer] = ch
			}
		}
	}
	for _, ch := range chains {
		if ch.cut != nil {
			continue
		}
		for _, d := range ch.drafts {
			for _, h := range d.job.homes {
				if h.buffer.Storage == Temporary && !h.isPart && !shared[h.buffer] && len(ch.drafts) > 1 {
					h.buffer.Storage = Private
				}
			}
		}
		overwriteInPlace(ch.drafts)
	}
}

// overwriteInPlace lets an elementwise stage write over a private operand that
// it is the last to read, which keeps a block of rows small enough for the cache.
func overwriteInPlace(drafts []draft) {
	for i, d := range drafts {
		if to := d.Stores[0].To.Buffer; to.Storage == Private {
			if from := spentOperand(d, Private, usersOf(drafts[i:])); from != nil {
				replaceBuffer(drafts[i:], to, from)
			}
		}
	}
}

func replaceBuffer(drafts []draft, old, with *Buffer) {
	replace := func(a *Access) {
		if a.Buffer == old {
			a.Buffer = with
		}
	}
	for _, d := range drafts {
		for i := range d.Stores {
			replace(&d.Stores[i].To)
		}
		Walk(d.Exprs(), func(e *Expr) { replace(&e.From) })
	}
}
