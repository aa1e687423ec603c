package tests

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/testenv"
	"github.com/eyrie-ml/eyrie/tensor"
	"github.com/eyrie-ml/eyrie/tensor/npy"
)

// refusedTFLite has, for each file of the corpus that does not run, a part of its error.
var refusedTFLite = map[string]string{
	"audio_preprocessor_int8.tflite":   `"SignalRfft" (a custom operator)`,
	"dynamic_string_custom_ops.tflite": `"Normalize" (a custom operator)`,
	"max_unpooling_2d.tflite":          "a custom operator",
	"max_unpooling_2d_valid.tflite":    "a custom operator",
	"sparse_tensor.bin":                "a custom operator",
	"with_metadata.bin":                "a custom operator",

	"gather_string.tflite":                  "the type string",
	"string_input_model.bin":                "the type string",
	"string_input_model_with_signature.bin": "the type string",
	"tensor_string_data_type.bin":           "the type string",
	"while_op_with_forwarding_input.bin":    "the type string",

	"blockwise_quantized.tflite": `tensor "quantized_tensor" has no data`, // LiteRT aborts
}

// unrankedTFLite has a shape for each input that has none and cannot be a scalar. LiteRT needs one too.
var unrankedTFLite = map[string][]compiler.Option{"simple_squeeze.tflite": {compiler.WithShape("arg0", 2, 1, 3)}}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// openTFLite returns a session for a model's first subgraph.
func openTFLite(t *testing.T, path string, opts ...compiler.Option) *eyrie.Session {
	t.Helper()
	mod := must(compiler.CompileFile(t.Context(), path, opts...))(t)
	session := must(eyrie.NewSession(mod, eyrie.WithFunction(mod.Functions()[0].Name)))(t)
	t.Cleanup(func() { must(0, session.Close())(t) })
	return session
}

func callByPosition(t *testing.T, session *eyrie.Session, inputs ...*tensor.Tensor) (outputs []*tensor.Tensor) {
	t.Helper()
	named := eyrie.Values{}
	for i, p := range session.Signature().Inputs {
		named[p.Name] = inputs[i]
	}
	results := must(session.Run(t.Context(), named))(t)
	for _, p := range session.Signature().Outputs {
		outputs = append(outputs, results[p.Name])
	}
	return outputs
}

// declaredShape takes each dynamic size to be 1.
func declaredShape(p eyrie.Param) (shape []int) {
	for _, d := range p.Dims {
		if d.IsFixed() {
			shape = append(shape, d.Size)
		} else {
			shape = append(shape, 1)
		}
	}
	return shape
}

func readNPY(t *testing.T, path string) *tensor.Tensor {
	t.Helper()
	return must(npy.Read(strings.NewReader(string(must(os.ReadFile(path))(t)))))(t)
}

func withinSteps(got, want *tensor.Tensor, steps float64) error {
	return tensor.CompareFunc(got, want, func(i int) bool { return math.Abs(got.Float(i)-want.Float(i)) <= steps })
}

// TestTFLiteCorpus runs every file, and holds those that have one to their golden output.
func TestTFLiteCorpus(t *testing.T) {
	var builtin, refused, goldens int
	must(0, filepath.WalkDir(testenv.Corpus(t, "tflite"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".tflite", ".bin"}, filepath.Ext(path)) {
			return err
		}
		reason, stem := refusedTFLite[entry.Name()], strings.TrimSuffix(path, ".tflite")
		golden := must(filepath.Glob(stem + "_golden_*.npy"))(t)
		if goldens += len(golden); !strings.Contains(reason, "custom") {
			builtin, refused = builtin+1, refused+min(len(reason), 1)
		}
		t.Run(entry.Name(), func(t *testing.T) {
			if reason != "" {
				if _, err := compiler.CompileFile(t.Context(), path); err == nil || !strings.Contains(err.Error(), reason) {
					t.Errorf("got error %v, want a refusal for %s", err, reason)
				}
				return
			}
			session := openTFLite(t, path, unrankedTFLite[entry.Name()]...)
			outputs := callByPosition(t, session, corpusInputs(t, session, stem)...)
			for _, path := range golden {
				must(0, withinSteps(outputs[0], must(readNPY(t, path).Reshape(outputs[0].Shape()...))(t), 1))(t)
			}
		})
		return nil
	}))(t)
	t.Logf("%d of %d files without custom operators run, and %d have a golden output", builtin-refused, builtin, goldens)
	if 20*refused > builtin || goldens == 0 {
		t.Error("that is too few")
	}
}

// corpusInputs reads those that lie beside a model, and makes up the others.
func corpusInputs(t *testing.T, session *eyrie.Session, stem string) (inputs []*tensor.Tensor) {
	for i, p := range session.Signature().Inputs {
		input := must(tensor.New(p.DType, declaredShape(p)...))(t)
		for j := range input.Len() {
			if p.DType.IsFloat() { // a loop that doubles 0 would never end
				input.SetFloat(j, 1)
			}
		}
		for _, path := range must(filepath.Glob(fmt.Sprintf("%s_input%d_*.npy", stem, i)))(t) {
			input = must(readNPY(t, path).Reshape(input.Shape()...))(t)
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func TestTFLiteLSTMReadsDigits(t *testing.T) {
	folder := testenv.Corpus(t, "tflite/micro/examples/mnist_lstm")
	for digit := range 10 {
		pixels, image := readNPY(t, fmt.Sprintf("%s/samples/sample%d.npy", folder, digit)), must(tensor.New(tensor.F32, 1, 28, 28))(t)
		for i := range image.Len() {
			image.SetFloat(i, pixels.Float(i)/255)
		}
		scores := must(tensor.Data[float32](callByPosition(t, openTFLite(t, folder+"/trained_lstm.tflite"), image)[0]))(t)
		if got := slices.Index(scores, slices.Max(scores)); got != digit {
			t.Errorf("read %d as %d", digit, got)
		}
	}
}

func TestTFLiteDetectsAPerson(t *testing.T) {
	session := openTFLite(t, testenv.Corpus(t, "tflite/micro/models/person_detect.tflite"))
	for name, want := range map[string]bool{"person": true, "no_person": false} {
		pixels := readNPY(t, testenv.Corpus(t, "tflite/micro/examples/person_detection/testdata/"+name+".npy"))
		scores := callByPosition(t, session, must(tensor.FromBytes(tensor.I8, pixels.Bytes(), 1, 96, 96, 1))(t))[0]
		if got := scores.Int(1) > scores.Int(0); got != want {
			t.Errorf("%s scores %s", name, scores)
		}
	}
}

func readNPZ(t *testing.T, path string) (all []*tensor.Tensor) {
	t.Helper()
	archive := strings.NewReader(string(must(os.ReadFile(path))(t)))
	for _, entry := range must(npy.ReadArchive(archive, archive.Size()))(t) {
		all = append(all, entry.Tensor)
	}
	return all
}

// TestTFLiteAgainstLiteRT replays what bench/litert/record.py wrote. Only .ci/full sets its variable.
func TestTFLiteAgainstLiteRT(t *testing.T) {
	folder := os.Getenv("EYRIE_LITERT_CASES")
	if folder == "" {
		t.Skip("needs EYRIE_LITERT_CASES: run .ci/full exports")
	}
	cases := must(os.ReadDir(folder))(t)
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			folder := filepath.Join(folder, c.Name())
			session := openTFLite(t, folder+"/model.tflite")
			for call := range 2 {
				outputs := callByPosition(t, session, readNPZ(t, fmt.Sprintf("%s/inputs%d.npz", folder, call))...)
				for i, want := range readNPZ(t, fmt.Sprintf("%s/outputs%d.npz", folder, call)) {
					err := tensor.Compare(outputs[i], want, tensor.Tolerance{Abs: 1e-4, Rel: 1e-4})
					if err != nil && want.DType().IsInteger() && want.DType().Size() <= 2 {
						t.Logf("not exact: %v", err)
						err = withinSteps(outputs[i], want, 1)
					}
					if err != nil {
						t.Fatalf("call %d, output %d: %v", call, i, err)
					}
				}
			}
		})
	}
}
