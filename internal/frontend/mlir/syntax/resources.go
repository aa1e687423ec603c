package syntax

// blob is a resource, decoded once however many literals refer to it.
type blob struct {
	text span
	data []byte
}

// resource reads a blob's name, and returns its data.
func (p *Parser) resource() []byte {
	start := p.pos
	name := p.wordOrQuoted()
	blob, ok := p.blobs[name]
	if !ok {
		p.failAt(start, "the file does not hold the resource %.60q", name)
	}
	if blob.data == nil {
		const header = len("04000000") // the alignment that the blob asks for
		blob.data = blob.text.hexBytes(header)
	}
	return blob.data
}

const metadataStart = "{-#"

// metadata reads the section at the end of a file, and notes where the builtin dialect's blobs are.
func (p *Parser) metadata() {
	entries := func(closing string, value func(key string)) {
		p.List(closing, func() {
			key := p.wordOrQuoted()
			p.Expect(":")
			value(key)
		})
	}
	entries("#-}", func(section string) {
		p.Expect("{")
		entries("}", func(owner string) {
			if section != "dialect_resources" || owner != "builtin" {
				p.enclosed("{", "}")
				return
			}
			p.Expect("{")
			entries("}", func(name string) { p.blobs[name] = &blob{text: p.rawString()} })
		})
	})
}
