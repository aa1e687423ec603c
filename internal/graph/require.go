package graph

import (
	"fmt"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
)

// Require makes sure that cond is not negative: now if that can be decided, and
// otherwise at run time. The message is its parts joined, where a dim.Expr or a
// dim.Shape shows the values that it has in the failing call.
func (b *Builder) Require(cond dim.Expr, message ...any) {
	if cond.NonNegative() {
		return
	}
	if _, hi := cond.Bounds(); hi < 0 {
		var text strings.Builder
		for _, part := range message {
			fmt.Fprint(&text, part)
		}
		b.Failf("%s", text.String())
	}
	attrs := Attrs{Offsets: []dim.Expr{cond}, Text: []string{""}}
	for _, part := range message {
		attrs.appendMessage(part)
	}
	b.Emit(OpRequire, attrs)
}

func (a *Attrs) appendMessage(part any) {
	switch part := part.(type) {
	case dim.Expr:
		a.Offsets, a.Text = append(a.Offsets, part), append(a.Text, "")
	case dim.Shape:
		a.appendMessage("[")
		for i, size := range part {
			if i > 0 {
				a.appendMessage(", ")
			}
			a.appendMessage(size)
		}
		a.appendMessage("]")
	default:
		a.Text[len(a.Text)-1] += fmt.Sprint(part)
	}
}

// RequireEqual is Require for two sizes that must be equal.
func (b *Builder) RequireEqual(x, y dim.Expr, message ...any) {
	b.Require(x.Sub(y), message...)
	b.Require(y.Sub(x), message...)
}

// RequireBroadcast is Require for a size that must be 1 or equal to full.
func (b *Builder) RequireBroadcast(size, full dim.Expr, message ...any) {
	b.Require(dim.Min(dim.Differ(size, dim.Const(1)), dim.Differ(size, full)).Times(-1), message...)
}

func (b *Builder) requireSizes(shape dim.Shape) {
	for _, size := range shape {
		b.Require(size, "shape ", shape, " has a negative size")
	}
}
