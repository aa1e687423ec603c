package values

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/tensor"
	"github.com/eyrie-ml/eyrie/tensor/npy"
)

const (
	zipMagic = "PK"

	// maxProtoBytes is the size of the largest Protocol Buffers message.
	maxProtoBytes = math.MaxInt32
)

// ReadInputs returns a tensor for each input of sig, or nil if args give none, and then the optional ones up to the last given.
// A VALUE is a literal, @x.npy, @x.pb, TYPE=@raw-file, or @all.npz, whose
// entries go by their names.
func ReadInputs(sig eyrie.Signature, args []string) ([]*tensor.Tensor, error) {
	inputs, err := newParameters("input", slices.Concat(sig.Inputs, sig.Optional)).read(args)
	for len(inputs) > len(sig.Inputs) && inputs[len(inputs)-1] == nil {
		inputs = inputs[:len(inputs)-1]
	}
	return inputs, err
}

// ReadExpected is like [ReadInputs] for the values that the outputs should have.
func ReadExpected(sig eyrie.Signature, args []string) ([]*tensor.Tensor, error) {
	return newParameters("output", sig.Outputs).read(args)
}

// Missing returns an error that lists the inputs which are nil, if any are.
func Missing(sig eyrie.Signature, inputs []*tensor.Tensor) error {
	var missing []string
	for i, p := range sig.Inputs {
		if inputs[i] == nil {
			missing = append(missing, fmt.Sprintf("%q (%s)", p.Name, p.Type()))
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("missing input %s", strings.Join(missing, ", "))
}

func (p parameters) read(args []string) ([]*tensor.Tensor, error) {
	var given []assignment[tensor.Tensor]
	for _, arg := range args {
		index, value, err := p.split(arg, isValue)
		if err != nil {
			return nil, err
		}
		found, err := p.readValue(index, value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.label(index, arg), err)
		}
		given = append(given, found...)
	}
	return arrange(p, given)
}

func isValue(text string) bool {
	typeText, _, _ := strings.Cut(text, "=")
	_, _, err := tensor.ParseType(typeText)
	return err == nil || strings.HasPrefix(text, "@")
}

func (p parameters) readValue(index int, value string) ([]assignment[tensor.Tensor], error) {
	entries, isArchive, err := load(value)
	switch {
	case err != nil:
		return nil, err
	case !isArchive:
		return []assignment[tensor.Tensor]{{index, entries[0].Tensor}}, nil
	case index != byPosition:
		return p.pick(index, entries)
	default:
		return p.spread(entries)
	}
}

// pick finds one parameter's tensor in an archive: the only one, or that of its name.
func (p parameters) pick(index int, entries []npy.Entry) ([]assignment[tensor.Tensor], error) {
	for _, e := range entries {
		if len(entries) == 1 || e.Name == p.names[index] {
			return []assignment[tensor.Tensor]{{index, e.Tensor}}, nil
		}
	}
	return nil, errors.New("the archive has no entry of that name")
}

// spread assigns every entry of an archive. NumPy calls unnamed arrays arr_0, arr_1 and so on.
func (p parameters) spread(entries []npy.Entry) ([]assignment[tensor.Tensor], error) {
	if len(entries) == 0 && len(p.names) > 0 {
		return nil, errors.New("the archive is empty")
	}
	var given []assignment[tensor.Tensor]
	unnamed := 0
	for _, e := range entries {
		index := slices.Index(p.names, e.Name)
		if index < 0 {
			if e.Name != "arr_"+strconv.Itoa(unnamed) {
				return nil, p.unknown(e.Name)
			}
			index = byPosition
			unnamed++
		}
		given = append(given, assignment[tensor.Tensor]{index, e.Tensor})
	}
	return given, nil
}

// load returns one entry unless the value is an archive.
func load(value string) (entries []npy.Entry, isArchive bool, err error) {
	typeText, elements, hasElements := strings.Cut(value, "=")
	if !hasElements && !isValue(value) {
		return nil, false, errors.New(`want a literal such as "2xf32=1 2", or "@" and a file name`)
	}
	if strings.HasPrefix(value, "@") {
		typeText, elements = "", value
	}
	path, isFile := strings.CutPrefix(elements, "@")
	if !isFile {
		return single(tensor.Parse(value))
	}
	f, err := os.Open(path)
	if err == nil {
		defer func() { _ = f.Close() }() // only read
		entries, isArchive, err = decode(f, typeText)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read %q: %w", path, cause.Err)
	}
	return entries, isArchive, err
}

func single(t *tensor.Tensor, err error) ([]npy.Entry, bool, error) {
	return []npy.Entry{{Tensor: t}}, false, err
}

// decode reads raw elements if it is given their type, and otherwise a format that states it.
func decode(f *os.File, typeText string) (entries []npy.Entry, isArchive bool, err error) {
	if typeText != "" {
		return single(decodeRaw(f, typeText))
	}
	r := bufio.NewReader(f)
	start, err := r.Peek(len(npy.Magic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, false, err
	case string(start) == npy.Magic:
		return single(npy.Read(r))
	case bytes.HasPrefix(start, []byte(zipMagic)):
		entries, err = decodeArchive(f)
		return entries, true, err
	case filepath.Ext(f.Name()) == ".pb":
		return single(decodeProto(r))
	default:
		return nil, false, errors.New("not a .npy, .npz or .pb file; raw data needs its type, as in 2x3xf32=@x.bin")
	}
}

func decodeArchive(f *os.File) ([]npy.Entry, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return npy.ReadArchive(f, size)
}

func decodeProto(r io.Reader) (*tensor.Tensor, error) {
	data, err := readAtMost(r, maxProtoBytes)
	if err != nil {
		return nil, err
	}
	return compiler.ReadTensorProto(data)
}

func decodeRaw(r io.Reader, typeText string) (*tensor.Tensor, error) {
	dtype, shape, err := tensor.ParseType(typeText)
	if err != nil {
		return nil, err
	}
	size, err := tensor.ByteSize(dtype, shape...)
	if err != nil {
		return nil, err
	}
	data, err := readAtMost(r, min(int64(size), tensor.MaxBytes))
	if err != nil {
		return nil, err
	}
	return tensor.FromBytes(dtype, data, shape...)
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the file is too long: want at most %d bytes", limit)
	}
	return data, err
}
