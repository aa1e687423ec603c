package module

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/mem"
	"github.com/eyrie-ml/eyrie/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample has a small constant, and one of random bytes for each size.
func sample(sizes ...int) *Module {
	param := []host.Param{{Name: "x", DType: tensor.U8, Dims: []host.Dim{host.Named("n"), host.Fixed(3)}}}
	main := func(kernel int) []*host.Function {
		b := host.NewBuilder(host.Signature{Name: "main", Inputs: param, Outputs: slices.Clone(param)})
		n := b.InputDim(0, 0)
		b.Copy(b.Output(0, n, b.Const(3)), b.Input(0))
		b.Dispatch(host.Dispatch{
			Kernel: kernel, Workgroups: n, PrivateBytes: n, Cost: n, Flops: n, Name: "kind", Nodes: []string{"node"},
			Bindings: []host.Buffer{b.Global(0), b.Constant(0)}, Failures: []host.Message{{"a", "b"}},
		})
		segment := b.Return()
		segment.Private = true
		b = host.NewBuilder(segment.Signature)
		x := b.InputTensor(0)
		b.CallImport(0, "line 1", x, b.ConstantTensor(0, tensor.U8, []int{1, 3}))
		b.Drop(x)
		b.Call(1, b.Result(0))
		return []*host.Function{b.ReturnTensors(b.Result(0)), segment}
	}
	m := &Module{
		Name:      "sample",
		Imports:   []host.Signature{{Name: "other.f", Inputs: slices.Concat(param, param), Outputs: param}},
		Metadata:  map[string]string{"producer": "test", "b": "", "a": "\x00"},
		Constants: [][]byte{{1, 2, 3}},
		Globals:   []Global{{"g", tensor.U8, []int{1, 3}, 0}},
		Variants: []Variant{
			{abi.Format, "amd64", []string{"avx", "fma"}, []byte{0xc3, 0xc3}, []Entry{{0, 0}, {1, 128}}, main(1)},
			{"other", "", nil, []byte{1}, []Entry{{}}, main(0)},
		},
	}
	random := rand.NewChaCha8([32]byte{})
	for _, size := range sizes {
		data := make([]byte, size)
		must(random.Read(data))
		m.Constants = append(m.Constants, data)
	}
	return m
}

func encode(m *Module) []byte {
	var file bytes.Buffer
	must(m.WriteTo(&file))
	return file.Bytes()
}

func encodeSections(sections []section) []byte {
	var file bytes.Buffer
	must(writeSections(&file, sections))
	return file.Bytes()
}

func checkSame(t *testing.T, got, want *Module) {
	t.Helper()
	for i, c := range got.Constants {
		if len(c) > 0 && mem.Address(c)%abi.Alignment != 0 {
			t.Errorf("constant %d is not aligned", i)
		}
	}
	bare := *got
	bare.backing = nil
	if !reflect.DeepEqual(&bare, want) {
		t.Error("the module has changed")
	}
	if !bytes.Equal(encode(got), encode(want)) {
		t.Error("equal modules give different bytes")
	}
}

func TestRoundTripAndPlacing(t *testing.T) {
	fillsChunk := chunkSize - (len(encode(sample(0))) - headerSize - sumSize)
	for _, sizes := range [][]int{nil, {0, 1, 47, 48, 49, 64, 0}, {fillsChunk}, {fillsChunk + 1}, {chunkSize + 5, 7, 2 * chunkSize}} {
		m := sample(sizes...)
		loaded := must(Load(encode(m)))
		checkSame(t, loaded, m)
		checkSame(t, must(m.Placed()), m)
		if must(loaded.Placed()) != loaded {
			t.Error("a loaded module was copied again")
		}
	}
}

func TestAStoredVersion1ModuleOpens(t *testing.T) {
	checkSame(t, must(Open(filepath.Join("testdata", "version1.eyrie"))), sample(5))
}

func TestEveryChangedByteIsFound(t *testing.T) {
	small, large := encode(sample(5)), encode(sample(2*chunkSize))
	spoil := func(file []byte, i int) {
		file[i] ^= 0x10
		want := ErrDamaged
		if i < len(magic) {
			want = ErrNotModule
		}
		if _, err := Load(file); !errors.Is(err, want) {
			t.Errorf("byte %d of %d changed: got %v", i, len(file), err)
		}
		file[i] ^= 0x10
	}
	for i := range small {
		spoil(small, i)
	}
	for _, i := range []int{headerSize + chunkSize - 1, headerSize + chunkSize, len(large) - 3*sumSize - 1, len(large) - 1} {
		spoil(large, i)
	}
}

func TestEveryTruncationIsFound(t *testing.T) {
	file := encode(sample(5))
	for n := 1; n < len(file); n++ {
		if _, err := Load(file[:n]); !errors.Is(err, ErrTruncated) {
			t.Errorf("cut to %d of %d bytes: got %v", n, len(file), err)
		}
	}
}

func TestOtherFilesAreExplained(t *testing.T) {
	with := func(s section) []byte { return encodeSections(append(sample().sections(), s)) }
	for _, c := range []struct {
		want string
		file []byte
	}{
		{"it is empty", nil},
		{"compile it first", []byte("\x08\x07\x12\x07pytorch")},
		{"compile it first", []byte("PK\x03\x04" + strings.Repeat("\x00", 26) + "arr_0.npy")},
		{"compiled by IREE", []byte("PK\x03\x04" + strings.Repeat("\x00", 26) + "module.fb")},
		{"compiled by IREE", []byte("\x40\x10\x00\x00\x20\x00\x00\x00IREE")},
		{fmt.Sprint("format version ", Version+1), encodeHeader(Version+1, 0)},
		{"impossible size", encodeHeader(Version, -1)},
		{"truncated", encodeHeader(Version, 1<<50)},
		{"1 bytes follow its end", append(encode(sample()), 0)},
		{"no function", encodeSections(nil)},
		{"before any code variant", encodeSections([]section{{tag: tagFunction}})},
		{`unknown section "NEXT"`, with(section{tag: "NEXT"})},
		{`section "GLOB": malformed`, with(section{tag: tagGlobal})},
	} {
		if _, err := Load(c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want one with %q", err, c.want)
		}
	}
	checkSame(t, must(Load(with(section{"NEXT", flagOptional, []byte{1}}))), sample())
}

// Checksums stop random damage early, so this goes behind them.
func TestMangledSectionsNeverPanic(t *testing.T) {
	file, random := encode(sample(5)), rand.New(rand.NewPCG(1, 2))
	refused := 0
	for range 20000 {
		mangled := slices.Clone(file[:len(file)-sumSize])
		for range 4 {
			mangled[headerSize+random.IntN(len(mangled)-headerSize)] = byte(random.Uint32())
		}
		if _, err := Load(le.AppendUint32(mangled, updateSum(0, mangled[headerSize:]))); err != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("nothing was refused")
	}
}

func TestVerifyNamesTheFault(t *testing.T) {
	for want, spoil := range map[string]func(*Module){
		`global "g": no constant 1`:           func(m *Module) { m.Globals[0].Init = 1 },
		"takes 6 bytes, but constant 0 has 3": func(m *Module) { m.Globals[0].DType = tensor.I16 },
		`global "g": `:                        func(m *Module) { m.Globals[0].DType = tensor.Invalid },
		"variant 1: its signatures differ":    func(m *Module) { m.Variants[1].Functions[0].Outputs[0].DType = tensor.I8 },
		"signatures differ":                   func(m *Module) { m.Variants[1].Functions = nil },
		"kernel 1 starts at 2":                func(m *Module) { m.Variants[0].Entries[1].Offset = 2 },
		"kernel 0 spills 8 bytes":             func(m *Module) { m.Variants[0].Entries[0].SpillBytes = 8 },
		"two functions are named":             func(m *Module) { m.Variants[0].Functions = slices.Repeat(m.Functions(), 2) },
		"no kernel 1":                         func(m *Module) { m.Variants[1].Functions = m.Variants[0].Functions },
	} {
		m := sample()
		spoil(m)
		if err := m.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestSaveReplacesOnlyOnSuccess(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "m.eyrie")
	if err := errors.Join(sample().Save(path), sample(9).Save(path)); err != nil {
		t.Fatal(err)
	}
	if err := new(Module).Save(path); err == nil {
		t.Error("an invalid module was saved")
	}
	checkSame(t, must(Open(path)), sample(9))
	if files := must(os.ReadDir(dir)); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
	if err := sample().Save(filepath.Join(dir, "none", "m")); !errors.Is(err, os.ErrNotExist) || strings.Contains(err.Error(), ".eyrie-") {
		t.Errorf("saving in a missing folder gave %v", err)
	}
	if _, err := Open(dir); err == nil || sample().Save(dir) == nil {
		t.Error("a folder was taken for a file")
	}
}

func TestIsCompiled(t *testing.T) {
	if !IsCompiled(encode(sample())[:PrefixSize]) || IsCompiled([]byte("func.func @main()")) || IsCompiled(nil) {
		t.Error("IsCompiled does not tell a module from a model")
	}
}
