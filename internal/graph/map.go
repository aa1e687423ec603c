package graph

import (
	"errors"
	"slices"
)

// Map applies body at each position of the operands; see [OpMap].
func (b *Builder) Map(body *Block, operands ...*Value) []*Value {
	return b.Emit(OpMap, Attrs{Body: body}, operands...)
}

func inferMap(n *Node) (types []Type, err error) {
	first := n.Args[0]
	if n.Body == nil || len(n.Body.Results) == 0 || !slices.EqualFunc(n.Args, n.Body.Params, func(arg, param *Value) bool {
		return arg.Shape.Equal(first.Shape) && param.Equal(Type{DType: arg.DType})
	}) {
		return nil, errors.New("the operands and the body do not match")
	}
	for _, v := range n.Body.Results {
		types = append(types, Type{v.DType, first.Shape})
	}
	return types, nil
}
