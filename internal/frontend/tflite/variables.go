package tflite

import (
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// variables keep their values between calls. Each has a key: the operand that is
// marked as one, or the number of a resource.
type variables struct {
	globals      []*graph.Global
	numbers      map[any]int    // from keys to places in globals and current
	current      []*graph.Value // at this point of the function
	resources    [][2]string    // containers and names
	initialised  map[*subgraph]bool
	initialising bool
}

var variableRules = map[string]rule{
	"ASSIGN_VARIABLE": assignVariable,
	"CALL_ONCE":       callOnce,
	"READ_VARIABLE":   single(func(n *node) *graph.Value { return n.read(n.resource(), n.output()) }),
	"VAR_HANDLE":      single(varHandle),
}

// withVariables loads the variables before a function's body, and stores those that it changes.
func (im *importer) withVariables(body func() []*graph.Value) []*graph.Value {
	im.current = nil
	for _, g := range im.globals {
		im.current = append(im.current, im.LoadGlobal(g))
	}
	loaded := slices.Clone(im.current)
	results := body()
	for i, v := range loaded {
		if im.current[i] != v {
			im.StoreGlobal(im.globals[i], im.Shaped(im.current[i], "a variable", v.Shape...))
		}
	}
	return results
}

// variable returns the number for a key. A new variable is like an operand, and stands for zeros.
func (im *importer) variable(key any, like *operand) int {
	if _, known := im.numbers[key]; !known {
		initial := im.zeros(like)
		if len(like.zeros) == 1 && like.zeros[0] != 0 && like.isQuantized() {
			for i := range initial.Len() {
				initial.SetInt(i, like.zeros[0])
			}
		}
		im.numbers[key] = len(im.globals)
		im.globals = append(im.globals, &graph.Global{Name: fmt.Sprint("variable", len(im.globals)), Initial: initial})
	}
	for _, g := range im.globals[len(im.current):] { // only in a try that will be repeated
		im.current = append(im.current, im.Constant(g.Initial))
	}
	return im.numbers[key]
}

func (im *importer) read(key any, like *operand) *graph.Value {
	i := im.variable(key, like)
	if im.initialising {
		return im.Constant(im.globals[i].Initial)
	}
	return im.current[i]
}

func (im *importer) write(key any, like *operand, v *graph.Value) {
	i := im.variable(key, like)
	held := graph.TypeOf(im.globals[i].Initial)
	if _, fixed := v.Shape.Ints(); v.DType != held.DType || fixed && !v.Shape.Equal(held.Shape) {
		im.refuse("a variable that changes from %s to %s", held, v.Type)
	}
	if v = im.Shaped(v, "a variable", held.Shape...); !im.initialising {
		im.current[i] = v
		return
	}
	constant := im.folder.Fold(v).From(graph.OpConstant)
	if constant == nil {
		im.refuse("a variable whose first value is not a constant")
	}
	im.globals[i].Initial = constant.Tensor
}

// update writes the state that is an operator's input.
func (n *node) update(i int, v *graph.Value) {
	if x := n.operand(i); x.isVariable {
		delete(n.values, x) // it may have come as an input of the subgraph
		n.write(x, x, v)
	}
}

func varHandle(n *node) *graph.Value {
	name := [2]string{n.options.text(0, "container"), n.options.text(1, "shared_name")}
	if !slices.Contains(n.resources, name) {
		n.resources = append(n.resources, name)
	}
	return n.Integer(tensor.I32, int64(slices.Index(n.resources, name)))
}

// resource returns the key of the variable that the first input names.
func (n *node) resource() any {
	if n.operand(0).kind != kindResource {
		n.Failf("%s is not a resource", n.operand(0).kind)
	}
	return n.knownInt(0)
}

func assignVariable(n *node) []*graph.Value {
	n.write(n.resource(), n.operand(1), n.in(1))
	return nil
}

// callOnce runs a subgraph while compiling, to find the variables' first values.
func callOnce(n *node) []*graph.Value {
	if g := n.subgraph(0); !n.initialised[g] {
		defer func(before bool) { n.initialising = before }(n.initialising)
		n.initialised[g], n.initialising = true, true
		n.call(g, nil)
	}
	return nil
}
