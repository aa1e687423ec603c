package vhlo

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/bytecode"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// plainTypes are the types without parameters, by their codes.
var plainTypes = map[uint64]string{
	0: "i1", 31: "i2", 10: "i4", 11: "i8", 12: "i16", 13: "i32", 14: "i64", 9: "index",
	32: "ui2", 15: "ui4", 16: "ui8", 17: "ui16", 18: "ui32", 19: "ui64",
	2: "bf16", 3: "f16", 4: "f32", 5: "f64", 34: "tf32", 37: "f4E2M1FN", 38: "f6E2M3FN", 39: "f6E3M2FN",
	36: "f8E3M4", 35: "f8E4M3", 6: "f8E4M3FN", 27: "f8E4M3FNUZ", 29: "f8E4M3B11FNUZ", 7: "f8E5M2", 28: "f8E5M2FNUZ", 40: "f8E8M0FNU",
	22: "!stablehlo.token", 26: "!shape.witness", 33: "none",
}

// The codes of the other types.
const (
	complexType          = 1
	functionType         = 8
	tensorType           = 20
	boundedTensorType    = 21
	tupleType            = 23
	quantizedType        = 24
	unrankedTensorType   = 25
	quantizedPerAxisType = 30
	bufferType           = 41
	futureType           = 42
)

// typeOf goes by way of text, so that types are built in one place.
func (d *decoder) typeOf(e *bytecode.Entry) *syntax.Type {
	if d.types[e] == nil {
		defer d.nest()()
		d.types[e] = syntax.ParseType(d.path, d.typeText(e))
	}
	return d.types[e]
}

func (d *decoder) typeText(e *bytecode.Entry) string {
	if e.Dialect != "vhlo" || e.IsText {
		d.refusef("a type of the dialect %q is not supported in MLIR bytecode", e.Dialect)
	}
	r := e.Reader()
	inner := func() string {
		text := d.typeOf(r.Type()).Text
		d.spend(len(text))
		return text
	}
	list := func() string { return strings.Join(bytecode.List(r, inner), ", ") }
	switch code := r.Uint(); code {
	case complexType:
		return "complex<" + inner() + ">"
	case functionType:
		return "(" + list() + ") -> (" + list() + ")"
	case tensorType:
		return "tensor<" + shapeText(r) + inner() + ">"
	case boundedTensorType:
		r.Attr() // the bounds, which do not change the values
		return "tensor<" + shapeText(r) + inner() + ">"
	case unrankedTensorType:
		return "tensor<*x" + inner() + ">"
	case bufferType:
		return "memref<" + shapeText(r) + inner() + ">"
	case tupleType:
		return "tuple<" + list() + ">"
	case futureType:
		return "!stablehlo.future<" + list() + ">"
	case quantizedType, quantizedPerAxisType:
		return quantizedText(r, inner, code == quantizedPerAxisType)
	default:
		if plainTypes[code] == "" {
			d.refusef("the VHLO type with code %d is not supported", code)
		}
		return plainTypes[code]
	}
}

func shapeText(r *bytecode.Reader) string {
	return strings.Join(bytecode.List(r, func() string {
		if size := r.Int(); size != math.MinInt64 {
			return strconv.FormatInt(size, 10) + "x"
		}
		return "?x"
	}), "")
}

func quantizedText(r *bytecode.Reader, inner func() string, perAxis bool) string {
	const signedFlag = 1
	signed := r.Uint()&signedFlag != 0
	storage, expressed := strings.TrimPrefix(inner(), "u"), inner()
	if !signed {
		storage = "u" + strings.TrimPrefix(storage, "i")
	}
	scale := func() string { return decimal(math.Float64frombits(r.Bits(64))) }
	if !perAxis {
		scale, zeroPoint, low, high := scale(), r.Int(), r.Int(), r.Int()
		return fmt.Sprintf("!quant.uniform<%s<%d:%d>:%s, %s:%d>", storage, low, high, expressed, scale, zeroPoint)
	}
	axis, low, high := r.Uint(), r.Int(), r.Int()
	steps := bytecode.List(r, scale)
	if r.Count() != len(steps) {
		r.Failf("a quantised type needs a zero point for each scale")
	}
	for i := range steps {
		steps[i] += ":" + strconv.FormatInt(r.Int(), 10)
	}
	return fmt.Sprintf("!quant.uniform<%s<%d:%d>:%s:%d, {%s}>", storage, low, high, expressed, axis, strings.Join(steps, ", "))
}

// decimal loses no bits of a finite number.
func decimal(x float64) string { return strconv.FormatFloat(x, 'e', 16, 64) }
