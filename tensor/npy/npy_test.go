package npy

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/eyrie-ml/eyrie/tensor"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// numpyFile returns a file that testdata/generate.py had NumPy write.
func numpyFile(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", name))) }

func readArchive(data []byte) ([]Entry, error) {
	return ReadArchive(bytes.NewReader(data), int64(len(data)))
}

func listing(entries []Entry) []string {
	var lines []string
	for _, e := range entries {
		lines = append(lines, e.Name+" "+e.Tensor.Literal())
	}
	return lines
}

func withHeader(text string) string {
	return string(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text)))) + text
}

func TestReadsWhatNumPyWrites(t *testing.T) {
	const matrix, cube = "=[0 1 2][3 4 5]", "=[[0 1][2 3][4 5]][[6 7][8 9][10 11]]"
	types := []string{"bool 2x3xbool=[0 1 1][1 1 1]"}
	longNames := strings.NewReplacer("i", "int", "u", "uint", "f", "float")
	for _, dtype := range tensor.DTypes()[1:] {
		types = append(types, longNames.Replace(dtype.String())+" 2x3x"+dtype.String()+matrix)
	}
	for file, want := range map[string][]string{
		"types.npz":    types,
		"forms.npz":    {"scalar f32=0.5", "empty 0x3xf32=", "fortran 2x3x2xi16" + cube, "big-endian 2x3x2xf64" + cube, `/a/../b:0=é\ 1xu8=7`},
		"versions.npz": {"v1 2x3xf32" + matrix, "v2 2x3xf32" + matrix, "v3 2x3xf32" + matrix},
	} {
		if got := listing(must(readArchive(numpyFile(file)))); !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", file, got, want)
		}
	}
}

func TestWritesWhatNumPyWrites(t *testing.T) {
	for file, names := range map[string][]string{"types.npz": {"bool", "uint8", "int64", "float16", "bfloat16", "float32"}, "forms.npz": {"scalar", "empty"}} {
		data := numpyFile(file)
		archive := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
		for _, name := range names {
			want := must(fs.ReadFile(archive, name+extension))
			var got bytes.Buffer
			if err := Write(&got, must(Read(bytes.NewReader(want)))); err != nil || !bytes.Equal(got.Bytes(), want) {
				t.Errorf("%s: got %q, %v\nwant %q", name, got.Bytes(), err, want)
			}
		}
	}
}

func TestArchivesKeepNamesAndOrder(t *testing.T) {
	var entries []Entry
	for i, name := range []string{"z", "/layer.0/out:0", "", "dir/", "x.npy", "../a=b\n", `日本\語`, "a"} {
		entries = append(entries, Entry{name, must(tensor.FromSlice(make([]int32, 1000*i), i, 1000))})
	}
	var sizes []int
	for _, write := range []func(io.Writer, []Entry) error{WriteArchive, WriteCompressedArchive} {
		var file bytes.Buffer
		if err := write(&file, entries); err != nil {
			t.Fatal(err)
		}
		if got := must(readArchive(file.Bytes())); !slices.Equal(listing(got), listing(entries)) {
			t.Errorf("entries changed: %.20q", listing(got))
		}
		sizes = append(sizes, file.Len())
	}
	if sizes[1] > sizes[0]/10 {
		t.Errorf("plain and compressed sizes are %v", sizes)
	}
	if err := WriteArchive(io.Discard, append(entries, entries[0])); err == nil {
		t.Error("wrote one name twice")
	}
	if err := WriteArchive(io.Discard, []Entry{{Name: "nil"}}); err == nil {
		t.Error("wrote a nil tensor")
	}
}

func TestLargeTensorArrivesInPieces(t *testing.T) {
	want := must(tensor.New(tensor.I32, 3<<20+1))
	for i := range want.Len() {
		want.SetInt(i, int64(i))
	}
	var file bytes.Buffer
	if err := Write(&file, want); err != nil {
		t.Fatal(err)
	}
	if got := must(Read(iotest.HalfReader(&file))); !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Error("data changed")
	}
}

func TestBadFiles(t *testing.T) {
	shaped := func(descr, shape string) string {
		return withHeader("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}")
	}
	for file, part := range map[string]string{
		"":                                       "not a .npy file",
		"PK\x03\x04 and more":                    "not a .npy file",
		Magic + "\x04\x00":                       "version 4.0",
		Magic + "\x02\x00\xff\xff\xff\xff":       "the limit is 65535",
		Magic + "\x01\x00\xff\x00{":              "header: unexpected EOF after 1 of 255 bytes",
		withHeader("{'descr': '<f4'}"):           "lacks",
		shaped("'|O'", "(1,)"):                   `NumPy type "O"`,
		shaped("'<c32'", "(1,)"):                 `NumPy type "c32"`,
		shaped("[('a', '<f4')]", "(1,)"):         "structured",
		shaped("'<f4'", "(-1,)"):                 "negative",
		shaped("'<f4'", "(n,)"):                  "bad size",
		shaped("'<f4'", "(1000000, 1000000)"):    "the limit is 16 GiB",
		shaped("'<f4'", "(2000000000,)") + "abc": "after 3 of 8000000000 bytes",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(strings.NewReader(file))
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%q: got %v, want an error with %q", file, err, part)
		}
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 2<<20 {
			t.Errorf("%q: allocated %d bytes", file, taken)
		}
	}
}

func TestDamagedArchives(t *testing.T) {
	var file bytes.Buffer
	if err := WriteArchive(&file, []Entry{{"x", must(tensor.FromSlice([]byte("payload"), 7))}}); err != nil {
		t.Fatal(err)
	}
	for size := range file.Len() {
		if _, err := readArchive(file.Bytes()[:size]); err == nil {
			t.Errorf("read an archive cut to %d bytes", size)
		}
	}
	_, err := readArchive(bytes.Replace(file.Bytes(), []byte("payload"), []byte("Payload"), 1))
	if err == nil || !strings.Contains(err.Error(), `entry "x": zip: checksum`) {
		t.Errorf("got %v, want a checksum error", err)
	}
}
