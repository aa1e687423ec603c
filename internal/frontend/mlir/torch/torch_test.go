package torch_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/internal/testenv"
	"github.com/eyrie-ml/eyrie/tensor"
	"github.com/eyrie-ml/eyrie/tensor/npy"
)

// spelled lets V stand for the name of the type of tensors, and INT and BOOL for those of numbers.
var spelled = strings.NewReplacer("V<", "!torch.vtensor<", "INT", "!torch.int", "BOOL", "!torch.bool").Replace

// wantCalls takes pairs of an input and the output, for calls one after another.
func wantCalls(t *testing.T, text string, pairs ...string) {
	t.Helper()
	m := mustImport(t, spelled(text))
	e := reference.NewEvaluator(m)
	for i := 0; i < len(pairs); i += 2 {
		outputs, err := e.Run(m.Funcs[0], []*tensor.Tensor{must(tensor.Parse(pairs[i]))})
		if got := fmt.Sprint(outputs, err); !strings.Contains(got, pairs[i+1]) {
			t.Errorf("got %s from %s, want %s", got, pairs[i], pairs[i+1])
		}
	}
}

func TestCorpus(t *testing.T) {
	for _, name := range []string{"cnn", "gru", "lstm", "lstm-decomposed", "transformer-dynamic"} {
		folder := testenv.Corpus(t, "exported/torch-"+name)
		load := func(pattern string) (tensors []*tensor.Tensor) {
			for _, path := range must(filepath.Glob(filepath.Join(folder, pattern))) {
				tensors = append(tensors, must(npy.Read(strings.NewReader(string(must(os.ReadFile(path)))))))
			}
			return tensors
		}
		m := mustImport(t, string(must(os.ReadFile(filepath.Join(folder, "model.mlir")))))
		outputs := must(reference.Run(m, m.Funcs[0], load("input_*.npy")))
		for i, want := range load("output_*.npy") {
			wantClose(t, name, outputs[i], want)
		}
	}
}

func TestSymbolsMakeSizesEqual(t *testing.T) {
	m := mustImport(t, spelled(`func.func @f(%a: V<[?,?],f32>, %b: V<[?,?,?],f32>) {
		%n = torch.symbolic_int "s7" {min_val = 2, max_val = 9223372036854775807} : INT
		%m = torch.symbolic_int "s9" {min_val = 2, max_val = 64} : INT
		torch.bind_symbolic_shape %a, [%n, %m], affine_map<()[s0, s1] -> (s0, s1)> : V<[?,?],f32>
		torch.bind_symbolic_shape %b, [%m, %n], affine_map<()[s0, s1] -> (s0, (s0 + 1) * 2, s1)> : V<[?,?,?],f32>
		return
	}`))
	if got := m.Funcs[0].Params[1].Shape.String(); got != "[a_dim1, b_dim1, a_dim0]" {
		t.Errorf("got %s", got)
	}
}

func TestBufferKeepsItsValue(t *testing.T) {
	wantCalls(t, `util.global private mutable @total = dense<250> : tensor<2xi8>
	func.func @f(%x: V<[2],ui8>) -> V<[2],ui8> {
		%0 = util.global.load @total : tensor<2xi8>
		%1 = torch_c.from_builtin_tensor %0 : tensor<2xi8> -> V<[2],ui8>
		%c = arith.constant 2 : i64
		%two = torch_c.from_i64 %c
		%2 = torch.aten.add.Tensor %1, %x, %two : V<[2],ui8>, V<[2],ui8>, INT -> V<[2],ui8>
		%3 = torch_c.to_builtin_tensor %2 : V<[2],ui8> -> tensor<2xi8>
		util.global.store %3, @total : tensor<2xi8>
		return %2 : V<[2],ui8>
	}`, "2xu8=1 2", "2xu8=252 254", "2xu8=1 2", "2xu8=254 2")
}

func TestControlFlow(t *testing.T) {
	wantCalls(t, `func.func @f(%x: V<[?],f32>) -> V<[?],f32> {
		%zero = torch.constant.int 0
		%two = torch.constant.int 2
		%true = torch.constant.bool true
		%n = torch.aten.size.int %x, %zero : V<[?],f32>, INT -> INT
		%some = torch.aten.gt.int %n, %zero : INT, INT -> BOOL
		torch.runtime.assert %some, "x is empty"
		%y = torch.prim.Loop %n, %true, init(%x) {
		^bb0(%i: INT, %v: V<[?],f32>):
			%late = torch.aten.ge.int %i, %two : INT, INT -> BOOL
			%w = torch.prim.If %late -> (V<[?],f32>) {
				%0 = torch.aten.neg %v : V<[?],f32> -> V<[?],f32>
				torch.prim.If.yield %0 : V<[?],f32>
			} else {
				%0 = torch.aten.mul.Scalar %v, %two : V<[?],f32>, INT -> V<[?],f32>
				torch.prim.If.yield %0 : V<[?],f32>
			}
			torch.prim.Loop.condition %true, iter(%w : V<[?],f32>)
		} : (INT, BOOL, V<[?],f32>) -> V<[?],f32>
		return %y : V<[?],f32>
	}`, "1xf32=3", "1xf32=6", "3xf32=1 2 3", "3xf32=-4 -8 -12", "0xf32", "x is empty")
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		op, want    string
		unsupported bool
	}{
		{`torch.operator "torch.aten.special_airy_ai"(%x) : (T) -> T`, "torch.aten.special_airy_ai", true},
		{"torch.aten.dropout %x, %one, %true : T, INT, BOOL -> T", "call eval()", true},
		{"torch.copy.to_tensor %x : !torch.tensor<[2],f32>", "torch.copy.to_tensor", true},
		{"torch.aten.cumsum %x, %one, %one : T, INT, INT -> T", "4:1: axis 1 is out of range", false},
		{"torch.aten.relu %x, %x : T, T -> T", "takes 1 operands, not 2", false},
		{"torch.aten.gelu %x, %one : T, INT -> T", "operand 1 of torch.aten.gelu must be a string", false},
		{"torch.aten.unsqueeze %x, %one : T, INT -> T", "is declared", false},
		{"torch.aten.relu %x : T -> V<[-2],f32>", "expected a size", false},
	} {
		text := "func.func @f(%x: T) -> T {\n%one = torch.constant.int 1\n%true = torch.constant.bool true\n%y = " + c.op + "\nreturn %y : T\n}"
		_, _, err := mlir.Import([]byte(spelled(regexp.MustCompile(`\bT\b`).ReplaceAllString(text, "V<[2],f32>"))), frontend.Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, errors.ErrUnsupported) != c.unsupported {
			t.Errorf("%s: got %v, want %q", c.op, err, c.want)
		}
	}
}

// An import may fail, but only with an error.
func TestWrongOptionsDoNotPanic(t *testing.T) {
	const step = 41
	integer, failed := regexp.MustCompile(`torch\.constant\.int \S+`), 0
	for _, text := range exported() {
		places := integer.FindAllStringIndex(text, -1)
		for i := 0; i < len(places); i += step {
			number := []string{"-7", "0", "3", "9223372036854775807", "-1", "2147483647"}[i/step%6]
			changed := text[:places[i][0]] + "torch.constant.int " + number + text[places[i][1]:]
			if _, _, err := mlir.Import([]byte(changed), frontend.Options{}); err != nil {
				failed++
			}
		}
	}
	if failed == 0 {
		t.Error("no wrong option was refused")
	}
}
