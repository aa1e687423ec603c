package syntax

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// How many bytes of a long line are shown on each side of a fault.
const quotedBefore, quotedAfter = 60, 100

// Quote adds to an error with a place in the case that line, and a caret under the column. It returns any other as it is.
func (c Case) Quote(err error) error {
	located, ok := err.(*graph.Error) //nolint:errorlint // the lines must come last in the message
	if !ok {
		return err
	}
	number := c.LinesBefore
	for line := range strings.Lines(strings.TrimPrefix(c.Text, byteOrderMark)) {
		if number++; number == located.Loc.Line {
			return &graph.Error{Loc: located.Loc, Err: fmt.Errorf("%w\n%s", located.Err, pointAt(strings.TrimRight(line, "\r\n"), located.Loc.Col-1))}
		}
	}
	return err
}

func pointAt(line string, offset int) string {
	offset = min(max(offset, 0), len(line))
	before, after := line[:offset], line[offset:]
	if len(line) > quotedBefore+quotedAfter && len(before) > quotedBefore {
		before = "..." + before[len(before)-quotedBefore:]
	}
	if len(before)+len(after) > quotedBefore+quotedAfter && len(after) > quotedAfter {
		after = after[:quotedAfter] + "..."
	}
	before = printable(before)
	return before + printable(after) + "\n" + strings.Repeat(" ", len([]rune(before))) + "^"
}

// printable keeps a file from sending commands to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}
