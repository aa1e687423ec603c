package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	// Magic is how every .npy file starts.
	Magic = "\x93NUMPY"

	// maxHeaderBytes is all that version 1 can hold. Only structured arrays need more.
	maxHeaderBytes = 1<<16 - 1
	dataAlignment  = 64
)

// typeCodes are NumPy's names for the element types, without the byte order.
var typeCodes = map[tensor.DType]string{
	tensor.Bool: "b1",
	tensor.I8:   "i1", tensor.I16: "i2", tensor.I32: "i4", tensor.I64: "i8",
	tensor.U8: "u1", tensor.U16: "u2", tensor.U32: "u4", tensor.U64: "u8",
	tensor.F16: "f2", tensor.BF16: "V2", tensor.F32: "f4", tensor.F64: "f8",
	tensor.C64: "c8", tensor.C128: "c16",
}

// The header is a Python dictionary with these three keys, in any order.
var (
	descrField = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]*)['"]|\[)`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

type header struct {
	dtype     tensor.DType
	shape     []int
	bigEndian bool
	fortran   bool
}

func readHeader(r io.Reader) (header, error) {
	start, err := readBytes(r, len(Magic)+2)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return header{}, err
	}
	if err != nil || !strings.HasPrefix(string(start), Magic) {
		return header{}, errors.New("not a .npy file")
	}
	major, minor := start[len(Magic)], start[len(Magic)+1]
	if major < 1 || major > 3 || minor != 0 {
		return header{}, fmt.Errorf("unknown .npy version %d.%d", major, minor)
	}
	lengthBytes := 4
	if major == 1 {
		lengthBytes = 2
	}
	field, err := readBytes(r, lengthBytes)
	if err != nil {
		return header{}, fmt.Errorf("header: %w", err)
	}
	length := binary.LittleEndian.Uint32(append(field, 0, 0))
	if length > maxHeaderBytes {
		return header{}, fmt.Errorf("header takes %d bytes, the limit is %d", length, maxHeaderBytes)
	}
	text, err := readBytes(r, int(length))
	if err != nil {
		return header{}, fmt.Errorf("header: %w", err)
	}
	return parseHeader(string(text))
}

func parseHeader(text string) (header, error) {
	descr, order, shape := descrField.FindStringSubmatch(text), orderField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return header{}, fmt.Errorf("header %.80q lacks descr, fortran_order or shape", strings.TrimSpace(text))
	}
	h := header{bigEndian: descr[1] == ">", fortran: order[1] == "True"}
	var err error
	if h.dtype, err = parseTypeCode(descr[2]); err != nil {
		return header{}, err
	}
	for size := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(size, "L")) // Python 2 marks long integers
		if err != nil {
			return header{}, fmt.Errorf("header has a bad size %.30q", size)
		}
		h.shape = append(h.shape, n)
	}
	return h, nil
}

func parseTypeCode(code string) (tensor.DType, error) {
	for dtype, known := range typeCodes {
		if code == known {
			return dtype, nil
		}
	}
	if code == "" {
		return tensor.Invalid, fmt.Errorf("structured arrays are not supported%.0w", errors.ErrUnsupported)
	}
	return tensor.Invalid, fmt.Errorf("NumPy type %.20q is not a bool, an integer, a float of up to 64 bits or a pair of floats%.0w", code, errors.ErrUnsupported)
}

// encodeHeader uses version 1, which has room for any shape of up to tensor.MaxRank.
func encodeHeader(t *tensor.Tensor) []byte {
	order := "<"
	if t.DType().Size() == 1 {
		order = "|"
	}
	var sizes []string
	for _, n := range t.Shape() {
		sizes = append(sizes, strconv.Itoa(n))
	}
	shape := strings.Join(sizes, ", ")
	if t.Rank() == 1 {
		shape += ","
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, typeCodes[t.DType()], shape)
	start := []byte(Magic + "\x01\x00")
	padding := -(len(start) + 2 + len(text) + 1) & (dataAlignment - 1)
	text += strings.Repeat(" ", padding) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
}
