package vm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/mem"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A checker holds tensors to a signature.
type checker struct {
	*host.Signature
	origins []inputAxis // where each named size first appears
	symbols [][]int     // for each named input axis, its index in origins
}

type inputAxis struct{ input, axis int }

func newChecker(sig *host.Signature) checker {
	c := checker{Signature: sig, symbols: make([][]int, len(sig.Inputs))}
	numbers := map[string]int{}
	for i, p := range sig.Inputs {
		c.symbols[i] = make([]int, len(p.Dims))
		for axis, d := range p.Dims {
			if _, seen := numbers[d.Name]; !seen && !d.IsFixed() {
				numbers[d.Name] = len(c.origins)
				c.origins = append(c.origins, inputAxis{i, axis})
			}
			c.symbols[i][axis] = numbers[d.Name]
		}
	}
	return c
}

// Order returns named inputs in the order of the signature.
func (f *Function) Order(named map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	inputs, found, complete := make([]*tensor.Tensor, len(f.def.Inputs)), 0, true
	for i, p := range f.def.Inputs {
		if t, ok := named[p.Name]; ok {
			inputs[i] = t
			found++
		} else if i < f.def.Required() {
			complete = false
		}
	}
	if !complete || found != len(named) {
		return nil, badInput(f.checker.explainNames(named, f.def.Required()))
	}
	return inputs, nil
}

func (c *checker) explainNames(named map[string]*tensor.Tensor, required int) error {
	unknown := maps.Clone(named)
	var missing []host.Param
	for i, p := range c.Inputs {
		if _, ok := named[p.Name]; !ok && i < required {
			missing = append(missing, p)
		}
		delete(unknown, p.Name)
	}
	if len(unknown) > 0 {
		return fmt.Errorf("unknown input %q: the inputs are %q", slices.Min(slices.Collect(maps.Keys(unknown))), names(c.Inputs))
	}
	if len(missing) > 1 {
		return fmt.Errorf("missing inputs %q", names(missing))
	}
	return fmt.Errorf("missing input %q: want %s", missing[0].Name, missing[0].Type())
}

func names(params []host.Param) []string {
	all := make([]string, len(params))
	for i, p := range params {
		all[i] = p.Name
	}
	return all
}

// checkInputs also fills sizes with the value of each named size.
func (c *checker) checkInputs(inputs []*tensor.Tensor, sizes []int64) error {
	if len(inputs) != len(c.Inputs) {
		return fmt.Errorf("want %d inputs %q, got %d", len(c.Inputs), names(c.Inputs), len(inputs))
	}
	for i, t := range inputs {
		p := &c.Inputs[i]
		if t == nil || t.DType() != p.DType || t.Rank() != len(p.Dims) {
			return mismatch("input", *p, t)
		}
		for axis := range p.Dims {
			d, size, symbol := &p.Dims[axis], int64(t.Dim(axis)), c.symbols[i][axis]
			switch {
			case d.IsFixed():
				if size != d.Size {
					return mismatch("input", *p, t)
				}
			case c.origins[symbol] == inputAxis{i, axis}:
				sizes[symbol] = size
			case size != sizes[symbol]:
				origin := c.origins[symbol]
				return fmt.Errorf("%w: size %q is %d on axis %d, but %d on axis %d of input %q",
					mismatch("input", *p, t), d.Name, size, axis, sizes[symbol], origin.axis, c.Inputs[origin.input].Name)
			}
		}
	}
	return nil
}

// completeOutputs checks the outputs, and allocates those that are nil.
func (c *checker) completeOutputs(outputs []*tensor.Tensor, shapes [][]int, from *spares) error {
	if err := c.countOutputs(outputs); err != nil {
		return err
	}
	for i, t := range outputs {
		p := &c.Outputs[i]
		if t == nil {
			if outputs[i] = from.take(p.DType, shapes[i]); outputs[i] != nil {
				continue
			}
			var err error
			if outputs[i], err = newOutput(p, shapes[i]); err != nil {
				return err
			}
		} else if t.DType() != p.DType || !hasShape(t, shapes[i]) {
			return mismatch("output", fixedParam(p.Name, p.DType, shapes[i]), t)
		}
	}
	return nil
}

func checkResults(want []host.Param, results []*tensor.Tensor) error {
	if len(results) != len(want) {
		return fmt.Errorf("want %d results, got %d", len(want), len(results))
	}
	for i, t := range results {
		if !fits(want[i], t) {
			return fmt.Errorf("result %d: want %s, got %s", i, want[i].Type(), typeText(t))
		}
	}
	return nil
}

// fits reports whether t has the type of p, whatever p's named sizes are.
func fits(p host.Param, t *tensor.Tensor) bool {
	if t == nil || t.DType() != p.DType || t.Rank() != len(p.Dims) {
		return t != nil && t.DType() == p.DType && p.HasAnyRank()
	}
	for axis, d := range p.Dims {
		if d.IsFixed() && d.Size != int64(t.Dim(axis)) {
			return false
		}
	}
	return true
}

// checkOpenOutputs checks what can be known about a driver's outputs before it runs.
func (c *checker) checkOpenOutputs(outputs []*tensor.Tensor) error {
	if err := c.countOutputs(outputs); err != nil {
		return err
	}
	for i, t := range outputs {
		if t != nil && !fits(c.Outputs[i], t) {
			return mismatch("output", c.Outputs[i], t)
		}
	}
	return nil
}

// allocateFixed allocates the outputs that have no named size.
func (c *checker) allocateFixed(outputs []*tensor.Tensor) (err error) {
	for i, p := range c.Outputs {
		if slices.ContainsFunc(p.Dims, func(d host.Dim) bool { return !d.IsFixed() }) {
			continue
		}
		shape := make([]int, len(p.Dims))
		for axis, d := range p.Dims {
			shape[axis] = int(d.Size)
		}
		if outputs[i], err = newOutput(&p, shape); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) countOutputs(outputs []*tensor.Tensor) error {
	if len(outputs) != len(c.Outputs) {
		return fmt.Errorf("want %d outputs %q, got %d", len(c.Outputs), names(c.Outputs), len(outputs))
	}
	return nil
}

func newOutput(p *host.Param, shape []int) (*tensor.Tensor, error) {
	t, err := tensor.New(p.DType, shape...)
	if err != nil {
		return nil, fmt.Errorf("output %q: %w", p.Name, err)
	}
	return t, nil
}

func hasShape(t *tensor.Tensor, shape []int) bool {
	if t.Rank() != len(shape) {
		return false
	}
	for axis, size := range shape {
		if t.Dim(axis) != size {
			return false
		}
	}
	return true
}

func sameShape(t, u *tensor.Tensor) bool {
	same := t.Rank() == u.Rank()
	for axis := 0; same && axis < t.Rank(); axis++ {
		same = t.Dim(axis) == u.Dim(axis)
	}
	return same
}

func fixedParam(name string, dtype tensor.DType, shape []int) host.Param {
	p := host.Param{Name: name, DType: dtype}
	for _, size := range shape {
		p.Dims = append(p.Dims, host.Fixed(int64(size)))
	}
	return p
}

func mismatch(kind string, want host.Param, t *tensor.Tensor) error {
	return fmt.Errorf("%s %q: want %s, got %s", kind, want.Name, want.Type(), typeText(t))
}

func typeText(t *tensor.Tensor) string {
	if t == nil {
		return "nil"
	}
	return fixedParam("", t.DType(), t.Shape()).Type()
}

// A span is the addresses of a tensor. Its index counts the inputs, then the outputs.
type span struct {
	start, end uintptr
	index      int
}

// checkOverlap refuses an output that shares memory with another tensor. It
// works in spans, and returns them for reuse.
func (c *checker) checkOverlap(inputs, outputs []*tensor.Tensor, spans []span) ([]span, error) {
	spans = appendSpans(appendSpans(spans, inputs, 0), outputs, len(inputs))
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var furthest span // Any earlier span that reaches this one also overlaps furthest.
	for _, s := range spans {
		if s.start < furthest.end && max(s.index, furthest.index) >= len(inputs) {
			return spans, fmt.Errorf("%s shares memory with %s",
				c.describe(max(s.index, furthest.index)), c.describe(min(s.index, furthest.index)))
		}
		if s.end > furthest.end {
			furthest = s
		}
	}
	return spans, nil
}

func appendSpans(spans []span, tensors []*tensor.Tensor, firstIndex int) []span {
	for i, t := range tensors {
		if t != nil && len(t.Bytes()) > 0 {
			bytes := t.Bytes()
			start := mem.Address(bytes)
			spans = append(spans, span{start, start + uintptr(len(bytes)), firstIndex + i})
		}
	}
	return spans
}

func (c *checker) describe(index int) string {
	if index < len(c.Inputs) {
		return fmt.Sprintf("input %q", c.Inputs[index].Name)
	}
	return fmt.Sprintf("output %q", c.Outputs[index-len(c.Inputs)].Name)
}
