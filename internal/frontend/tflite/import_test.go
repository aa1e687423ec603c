package tflite

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

func parse(t *testing.T, literal string) *tensor.Tensor {
	t.Helper()
	x, err := tensor.Parse(literal)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

// wantCalls takes the input and the output of each call in turn.
func wantCalls(t *testing.T, file []byte, literals ...string) {
	t.Helper()
	m := mustImport(t, file)
	state := reference.NewEvaluator(m)
	for call := range slices.Chunk(literals, 2) {
		outputs, err := state.Run(m.Funcs[0], []*tensor.Tensor{parse(t, call[0])})
		if err == nil {
			err = tensor.Compare(outputs[0], parse(t, call[1]), tensor.Tolerance{})
		}
		if err != nil {
			t.Errorf("%s: %v", call[0], err)
		}
	}
}

func TestEveryRuleIsForABuiltin(t *testing.T) {
	for name := range rules {
		if !slices.Contains(builtinNames, name) {
			t.Errorf("there is no %s", name)
		}
	}
}

// 7984 * 1583594044 / 2^40 is 11.499.
func TestRoundingDependsOnTheOperator(t *testing.T) {
	for _, c := range []struct {
		name, shape, want string
		options           fields
	}{
		{"FULLY_CONNECTED", "1x1xi8", "11", nil},
		{"CONV_2D", "1x1x1x1xi8", "12", fields{1: 1, 2: 1}},
	} {
		var d draft
		x, weights := d.tensor(c.shape, scaled(0, 1)), d.tensor(c.shape+"=1", scaled(0, 1583594044.0/(1<<40)))
		y := d.op(c.name, c.options, d.tensor(c.shape, scaled(0, 1)), x, weights, d.tensor("1xi32=7980"))
		wantCalls(t, d.end([]int{x}, y).bytes(), c.shape+"=4", c.shape+"="+c.want)
	}
}

func TestQuantizeRoundsHalvesAway(t *testing.T) {
	var d draft
	x := d.tensor("5xf32")
	y := d.op("QUANTIZE", nil, d.tensor("5xi8", scaled(1, 1)), x)
	wantCalls(t, d.end([]int{x}, y).bytes(), "5xf32=0.5 2.5 -0.5 0.49999997 300", "5xi8=2 4 0 1 127")
}

// product multiplies [batch, 4] by weights [2, 4].
func product(weights func(*draft) int) *draft {
	d := &draft{}
	x := d.tensor("1x4xf32", fields{7: []int{-1, 4}})
	return d.end([]int{x}, d.op("FULLY_CONNECTED", nil, d.tensor("1x2xf32"), x, weights(d), absent))
}

func sparseWeights(d *draft) int {
	const ofBytes = 3
	dense := func(size int) fields { return fields{1: size} }
	blocks := fields{0: 1, 2: ofBytes, 3: fields{0: []byte{0, 1, 2}}, 4: ofBytes, 5: fields{0: []byte{1, 0}}}
	sparsity := fields{0: []int{0, 1, 2}, 1: []int{1}, 2: []fields{dense(2), blocks, dense(2)}}
	return d.op("DENSIFY", nil, d.tensor("2x4xf32"), d.tensor("4xf32=1 -2 3 4", fields{0: []int{2, 4}, 6: sparsity}))
}

func TestFormsOfWeights(t *testing.T) {
	const weights, far = "=[0 0 1 -2][3 4 0 0]", 1024
	nibbles := func(d *draft) fields { return fields{2: d.buffer(fields{0: []byte{0, 0xe1, 0x43, 0}})} }
	for name, form := range map[string]func(*draft) int{
		"sparse":        sparseWeights,
		"f16":           func(d *draft) int { return d.op("DEQUANTIZE", nil, d.tensor("2x4xf32"), d.tensor("2x4xf16"+weights)) },
		"dynamic range": func(d *draft) int { return d.tensor("2x4xi8=[0 0 2 -4][3 4 0 0]", scaled(0, 0.5, 1)) },
		"int4":          func(d *draft) int { return d.tensor("2x4xi4", scaled(0, 1), nibbles(d)) },
		"blocks": func(d *draft) int {
			return d.tensor("2x4xi4", nibbles(d), fields{4: fields{4: 2, 5: fields{0: d.tensor("2x2xf16=9 1 1 9"), 1: absent, 2: 2}}})
		},
		"after the flatbuffer": func(d *draft) int {
			return d.tensor("2x4xf32", fields{2: d.buffer(fields{1: int64(far), 2: int64(32)})})
		},
	} {
		t.Run(name, func(t *testing.T) {
			file := product(form).bytes()
			file = slices.Concat(file, make([]byte, far-len(file)), parse(t, "2x4xf32"+weights).Bytes())
			wantCalls(t, file, "2x4xf32=[1 2 3 127][0 254 0 2]", "2x2xf32=[-251 11][-4 1016]")
		})
	}
}

func TestSignaturesNamePorts(t *testing.T) {
	d := product(sparseWeights)
	d.signatures = []fields{{0: []fields{{0: "rows", 1: 0}}, 1: []fields{{0: "scores", 1: 1}}, 2: "score"}}
	fn := mustImport(t, d.bytes()).Funcs[0]
	if got := []string{fn.Name, fn.Inputs[0], fn.Params[0].Shape[0].Name(), fn.Outputs[0]}; !slices.Equal(got, []string{"score", "rows", "rows_dim0", "scores"}) {
		t.Errorf("got %q", got)
	}
}

func (d *draft) handle() int {
	return d.op("VAR_HANDLE", fields{1: "total"}, d.tensor("i32", fields{1: int(kindResource)}))
}

// counter has a total that starts at 100. A call counts up from its input to 3, and adds each count to the total if it is positive.
func counter() *draft {
	const first, condition, body, then, otherwise = 1, 2, 3, 4, 5
	d := &draft{}
	start := d.tensor("i32")
	d.op("CALL_ONCE", fields{0: first}, absent)
	d.op("WHILE", fields{0: condition, 1: body}, d.tensor("i32"), start)
	d.end([]int{start}, d.op("READ_VARIABLE", nil, d.tensor("i32"), d.handle()))

	d.op("ASSIGN_VARIABLE", nil, absent, d.handle(), d.tensor("i32=100"))
	d.end(nil)

	i := d.tensor("i32")
	d.end([]int{i}, d.op("LESS", nil, d.tensor("i1"), i, d.tensor("i32=3")))

	i = d.tensor("i32")
	next := d.op("ADD", nil, d.tensor("i32"), i, d.tensor("i32=1"))
	d.op("IF", fields{0: then, 1: otherwise}, absent, d.op("GREATER", nil, d.tensor("i1"), next, d.tensor("i32=0")), next)
	d.end([]int{i}, next)

	i = d.tensor("i32")
	d.op("ASSIGN_VARIABLE", nil, absent, d.handle(), d.op("ADD", nil, d.tensor("i32"), i, d.op("READ_VARIABLE", nil, d.tensor("i32"), d.handle())))
	d.end([]int{i})

	return d.end([]int{d.tensor("i32")})
}

func TestVariablesInControlFlow(t *testing.T) {
	wantCalls(t, counter().bytes(), "i32=5", "i32=100", "i32=-4", "i32=106", "i32=2", "i32=109")
}

func TestRecurrentStatePersists(t *testing.T) {
	var d draft
	x, state := d.tensor("1x1xf32"), d.tensor("1x1xf32", fields{5: 1})
	y := d.op("RNN", nil, d.tensor("1x1xf32"), x, d.tensor("1x1xf32=1"), d.tensor("1x1xf32=10"), d.tensor("1xf32=0"), state)
	wantCalls(t, d.end([]int{x}, y).bytes(), "1x1xf32=1", "1x1xf32=1", "1x1xf32=2", "1x1xf32=12")
}

func TestSpectrum(t *testing.T) {
	var d draft
	x := d.tensor("1x4xf32")
	bins := d.op("RFFT2D", nil, d.tensor("1x3xf32", fields{1: int(kindComplex64)}), x, d.tensor("2xi32=1 4"))
	y := d.op("COMPLEX_ABS", nil, d.tensor("1x3xf32"), bins)
	wantCalls(t, d.end([]int{x}, y).bytes(), "1x4xf32=3 4 0 0", "1x3xf32=7 5 1")
}

func TestAllThatIsUnsupportedIsListed(t *testing.T) {
	var d draft
	x := d.tensor("2xf32")
	y := d.op("Mystery", nil, d.tensor("2xf32", fields{3: "first"}), x)
	y = d.op("SKIP_GRAM", nil, d.tensor("2xf32"), y)
	y = d.op("ADD", fields{0: tanh}, d.tensor("2xf32"), y, y)
	_, summary, err := Import(d.end([]int{x}, y).bytes(), frontend.Options{})
	if !errors.Is(err, errors.ErrUnsupported) || summary.Operators["Mystery"] != 1 {
		t.Fatalf("got error %v and operators %v", err, summary.Operators)
	}
	for _, want := range []string{`"Mystery" (a custom operator) at "first"`, `"SKIP_GRAM" at`, `"ADD" (fused activation 4)`} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%v\nlacks %s", err, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	withWeights := func(buffer fields) []byte {
		return product(func(d *draft) int { return d.tensor("2x4xf32", fields{2: d.buffer(buffer)}) }).bytes()
	}
	var endless draft
	endless.op("STABLEHLO_COMPOSITE", fields{1: 0}, absent)
	for want, file := range map[string][]byte{
		"the offset of Model is outside the file":         []byte("\xff\xff\x00\x00TFL3"),
		"the offset of Buffer.offset is outside the file": withWeights(fields{1: int64(1 << 40), 2: int64(32)}),
		"has only 3 bytes":     withWeights(fields{0: []byte{1, 2, 3}}),
		"refers to tensor 9":   product(func(*draft) int { return 9 }).bytes(),
		"subgraphs that recur": endless.end(nil).bytes(),
	} {
		if _, _, err := Import(file, frontend.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}

// TestDamagedFiles fails by a panic, or by a module that breaks the rules of the IR.
func TestDamagedFiles(t *testing.T) {
	for _, file := range [][]byte{product(sparseWeights).bytes(), counter().bytes()} {
		for i := range file {
			damaged := slices.Clone(file)
			damaged[i] ^= []byte{1, 0xff, 2}[i%3]
			for _, file := range [][]byte{damaged, file[:i]} {
				if m, _, err := Import(file, frontend.Options{}); err == nil && m.Verify() != nil {
					t.Errorf("byte %d: %v", i, m.Verify())
				}
			}
		}
	}
}

// TestMisfitOperands gives each operator inputs of many wrong types and ranks, and fails as TestDamagedFiles does.
func TestMisfitOperands(t *testing.T) {
	types := []string{"f32", "i32=-1", "2xi32=1 0", "2x2xf32", "2x2xi32=1", "1x2x2x2xf32", "0xi32", "1x2x2x2xi8", "2x2xi16"}
	for name := range rules {
		for pick := range len(types) * len(types) {
			var d draft
			first, rest := d.tensor(types[pick/len(types)], scaled(0, 1)), d.tensor(types[pick%len(types)], scaled(0, 1))
			inputs := append([]int{first}, slices.Repeat([]int{rest}, pick%2*20+4)...)
			d.op(name, fields{1: 1, 2: 1, 3: pick % 2, 4: 1}, d.tensor(types[pick/len(types)], scaled(0, 1)), inputs...)
			if m, _, err := Import(d.end([]int{first, rest}, 2).bytes(), frontend.Options{}); err == nil && m.Verify() != nil {
				t.Errorf("%s: %v", name, m.Verify())
			}
		}
	}
}
