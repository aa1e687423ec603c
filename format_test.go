package eyrie_test

import (
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/hal/local"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/internal/vmvx"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Every release must run this file as it is. Its source is beside it.
func TestAStoredVMVXModuleRuns(t *testing.T) {
	sess := ok(eyrie.NewSession(ok(eyrie.Open("testdata/vmvx1.eyrie"))))
	for _, c := range []struct{ x, product, total []float32 }{
		{[]float32{1, 2, 3}, []float32{22, 28}, []float32{122, 228}},
		{[]float32{1, 0, 0, 0, -1, 0, 0.5, 0, 2}, []float32{1, 2, -3, -4, 10.5, 13}, []float32{130.5, 239}},
	} {
		out := ok(sess.Run(t.Context(), eyrie.Values{"x": ok(tensor.FromSlice(c.x, len(c.x)/3, 3))}))
		product, total := ok(tensor.Data[float32](out["output0"])), ok(tensor.Data[float32](out["output1"]))
		if !slices.Equal(product, c.product) || !slices.Equal(total, c.total) {
			t.Errorf("got %v and %v, want %v and %v", product, total, c.product, c.total)
		}
	}
	noError(t, sess.Close())
}

// The same holds for this one, which has every host op of version 2, state, a default and a storage type.
func TestAStoredVersion2ModuleRuns(t *testing.T) {
	sess := ok(eyrie.NewSession(ok(eyrie.Open("testdata/vmvx2.eyrie"))))
	for _, c := range []struct{ inputs, want map[string]string }{
		{
			map[string]string{"x": "3xf32=1 0 2", "steps": "i64=2"},
			map[string]string{
				"history": "3xf32=-4 0 -8", "totals": "2xf32=6 12", "places": "1x2xi64=0 2",
				"squeezed": "3xf32=1 0 2", "decoded": "2xf32=2 -6",
			},
		},
		{
			map[string]string{"x": "2xf32=0 3", "steps": "i64=0"},
			map[string]string{"history": "5xf32=-4 0 -8 0 -3", "totals": "0xf32=", "places": "1x1xi64=1"},
		},
		{
			map[string]string{"x": "1xf32=-4", "steps": "i64=3", "factor": "f32=10"},
			map[string]string{
				"history": "6xf32=-4 0 -8 0 -3 4000", "totals": "3xf32=-40 -400 -4000",
				"squeezed": "f32=-4", "decoded": "2xf32=10 -30",
			},
		},
	} {
		inputs := eyrie.Values{}
		for name, text := range c.inputs {
			inputs[name] = ok(tensor.Parse(text))
		}
		out := ok(sess.Run(t.Context(), inputs))
		for name, text := range c.want {
			if err := tensor.Compare(out[name], ok(tensor.Parse(text)), tensor.Tolerance{}); err != nil {
				t.Errorf("%v: output %q: %v", c.inputs, name, err)
			}
		}
	}
	noError(t, sess.Close())
}

func TestAnUnknownVMVXOpIsTooNew(t *testing.T) {
	k := vmvx.Kernel{Indices: 1, Vectors: 1, Code: []vmvx.Instr{{Op: "cbrt.f32", Args: []int64{0, 0}}}}
	def := kernelModule(addKernel)
	def.Variants[0] = module.Variant{
		Format: vmvx.Format, Code: k.Encode(), Entries: []module.Entry{{SpillBytes: k.SpillBytes()}}, Functions: def.Functions(),
	}
	_, err := eyrie.NewSession(public(def))
	errorIs(t, err, eyrie.ErrTooNew)
	errorHas(t, err, `unknown op "cbrt.f32"`)
}

func TestASanitizersReportIsNotBadInput(t *testing.T) {
	for message, kind := range map[string]error{
		`address sanitizer: kernel 0 (map) of nodes ["neg"] writes element 7`: nil,
		`node "address sanitizer: kernel 0": index 7 is out of range`:         eyrie.ErrBadInput,
	} {
		def := kernelModule(func(*local.Workgroup) local.Status { return local.Failed })
		code := def.Functions()[0].Code
		code[slices.IndexFunc(code, func(in host.Instr) bool { return in.Op == host.OpDispatch })].Messages = []host.Message{{message}}
		err := start(t, def).RunInto(t.Context(), nil, nil)
		errorHas(t, err, message)
		errorIs(t, err, kind)
	}
}
