package syntax

import (
	"iter"
	"strings"
	"unsafe"
)

// caseMarker is the line that parts a file into cases, which are read independently.
const caseMarker = "// -----"

// A Case is a part of a file.
type Case struct {
	Path        string
	Text        string
	LinesBefore int
}

// Whole returns all of a file as one case. Its text is the data itself, which may be mostly
// weights, so that must not change while the ops are in use. Names and strings in them are copies.
func Whole(path string, data []byte) Case {
	return Case{Path: path, Text: unsafe.String(unsafe.SliceData(data), len(data))}
}

// Cases yields the parts of a file that "// -----" lines separate.
func Cases(path string, data []byte) iter.Seq[Case] {
	return func(yield func(Case) bool) {
		text := string(data)
		var start, end, linesBefore, lines int
		for line := range strings.Lines(text) {
			if lines++; strings.TrimSpace(line) == caseMarker {
				if !yield(Case{path, text[start:end], linesBefore}) {
					return
				}
				start, linesBefore = end+len(line), lines
			}
			end += len(line)
		}
		yield(Case{path, text[start:], linesBefore})
	}
}
