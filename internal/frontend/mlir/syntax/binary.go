package syntax

// noGrammar knows no dialect's syntax.
type noGrammar struct{}

func (noGrammar) Form(string) Form         { return nil }
func (noGrammar) TypeForm(string) TypeForm { return nil }

// ofBinary returns text that stands for something in a binary file, so that its errors have no line.
func ofBinary(path, text string) span {
	return span{&source{path: path, text: text, grammar: noGrammar{}}, 0, len(text)}
}

// ParseType returns a type of a binary file, given as text. It unwinds as a [Parser] does.
func ParseType(path, text string) *Type { return ofBinary(path, text).parser().Type() }

// RawDense returns the literal of a binary file that MLIR stores as these bytes.
func RawDense(path string, t *Type, data []byte) *Dense {
	return &Dense{Type: t, body: ofBinary(path, ""), raw: &data}
}
