package dim

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

var kindNames = []string{kindDiv: "div", kindMod: "mod", kindMin: "min", kindMax: "max", kindBroadcast: "broadcast"}

// String writes e as a Go expression, with names that are not identifiers quoted.
func (e Expr) String() string { return e.text("") }

// Key is like [Expr.String], but tells a variable from a size of the same name.
func (e Expr) Key() string { return e.text("$") }

func (e Expr) text(beforeVar string) string {
	var text strings.Builder
	terms := e.terms
	if e.constant != 0 || len(terms) == 0 {
		terms = append(slices.Clip(terms), term{coef: e.constant})
	}
	for i, t := range terms {
		var factors []string
		digits, negative := strings.CutPrefix(strconv.FormatInt(t.coef, 10), "-")
		if digits != "1" || len(t.atoms) == 0 {
			factors = append(factors, digits)
		}
		for _, a := range t.atoms {
			factors = append(factors, a.text(beforeVar))
		}
		if negative {
			text.WriteByte('-')
		} else if i > 0 {
			text.WriteByte('+')
		}
		text.WriteString(strings.Join(factors, "*"))
	}
	return text.String()
}

func (a *atom) text(beforeVar string) string {
	switch {
	case a.kind > kindVar:
		return fmt.Sprintf("%s(%s, %s)", kindNames[a.kind], a.x.text(beforeVar), a.y.text(beforeVar))
	case a.kind == kindVar:
		return beforeVar + a.name
	case token.IsIdentifier(a.name):
		return a.name
	}
	return strconv.Quote(a.name)
}

// Parse reads what [Expr.String] writes. Every name is taken for a size.
func Parse(text string) (Expr, error) {
	tree, err := parser.ParseExpr(text)
	if err == nil {
		if e, ok := fromSyntax(tree); ok {
			return e, nil
		}
	}
	return Expr{}, fmt.Errorf("%q is not a size expression", text)
}

func fromSyntax(tree ast.Expr) (Expr, bool) {
	switch n := tree.(type) {
	case *ast.Ident:
		return Symbol(n.Name), true
	case *ast.BasicLit:
		if name, err := strconv.Unquote(n.Value); err == nil {
			return Symbol(name), true
		}
		value, err := strconv.ParseUint(n.Value, 10, 64)
		return Const(int64(value)), err == nil
	case *ast.ParenExpr:
		return fromSyntax(n.X)
	case *ast.UnaryExpr:
		x, ok := fromSyntax(n.X)
		return x.Times(-1), ok && n.Op == token.SUB
	case *ast.BinaryExpr:
		ops := map[token.Token]func(x, y Expr) Expr{token.ADD: Expr.Add, token.SUB: Expr.Sub, token.MUL: Expr.Mul}
		if op := ops[n.Op]; op != nil {
			return fromOperands(op, n.X, n.Y)
		}
	case *ast.CallExpr:
		if name, ok := n.Fun.(*ast.Ident); ok && len(n.Args) == 2 {
			if k := slices.Index(kindNames, name.Name); k >= 0 {
				return fromOperands(func(x, y Expr) Expr { return apply(kind(k), x, y) }, n.Args[0], n.Args[1])
			}
		}
	}
	return Expr{}, false
}

func fromOperands(op func(x, y Expr) Expr, left, right ast.Expr) (Expr, bool) {
	x, okX := fromSyntax(left)
	y, okY := fromSyntax(right)
	return op(x, y), okX && okY
}
