package vhlo

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/bytecode"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// enums are the names of the enumerations' values, by the codes of their attributes.
var enums = map[uint64][]syntax.Keyword{
	booleanAttr: {"false", "true"},

	3:  {"EQ", "NE", "GE", "GT", "LE", "LT"},
	4:  {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"},
	7:  {"FFT", "IFFT", "RFFT", "IRFFT"},
	11: {"DEFAULT", "HIGH", "HIGHEST"},
	12: {"DEFAULT", "THREE_FRY", "PHILOX"},
	13: {"INVALID", "UNIFORM", "NORMAL"},
	16: {"TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"},
	19: {"DEFAULT", "HIGHEST", "TOLERANCE"},
}

// The codes of VHLO's other attributes.
const (
	arrayAttr      = 1
	booleanAttr    = 2
	apiVersionAttr = 5
	dictionaryAttr = 6
	floatAttr      = 8
	integerAttr    = 9
	aliasAttr      = 10
	stringAttr     = 14
	tensorAttr     = 15
	typeAttr       = 17
	accuracyAttr   = 20
)

// The codes of the builtin attributes that an artifact uses.
const (
	builtinDictionary = 1
	builtinString     = 2
	builtinInteger    = 8
	builtinFileLoc    = 11
	builtinNameLoc    = 14
	builtinRangeLoc   = 22
)

// undecoded stands for the attributes that say how to spread values over devices. No op takes it for a valid value.
const undecoded syntax.Keyword = "undecoded"

func (d *decoder) attr(e *bytecode.Entry) syntax.Attr {
	if d.attrs[e] == nil {
		defer d.nest()()
		switch {
		case e.Dialect == "vhlo" && !e.IsText:
			d.attrs[e] = d.vhloAttr(e.Reader())
		case e.Dialect == "builtin" && !e.IsText:
			d.attrs[e] = d.builtinAttr(e.Reader())
		default:
			d.attrs[e] = undecoded
		}
	}
	return d.attrs[e]
}

func (d *decoder) builtinAttr(r *bytecode.Reader) syntax.Attr {
	switch r.Uint() {
	case builtinDictionary:
		return d.dictionary(r)
	case builtinString:
		return r.Text()
	case builtinInteger:
		return builtinNumber(r)
	}
	return undecoded
}

// builtinNumber reads the booleans and signless integers that describe a module.
func builtinNumber(r *bytecode.Reader) syntax.Attr {
	const integerType = 0
	t := r.Type()
	encoding := t.Reader()
	if t.Dialect != "builtin" || t.IsText || encoding.Uint() != integerType {
		return undecoded
	}
	switch widthAndSign := encoding.Uint(); widthAndSign {
	case 1 << 2:
		return enums[booleanAttr][r.Bits(1)&1]
	case 32 << 2, 64 << 2:
		return scalar(r, syntax.NamedType(fmt.Sprint("i", widthAndSign>>2)))
	}
	return undecoded
}

func (d *decoder) vhloAttr(r *bytecode.Reader) syntax.Attr {
	integer := func() syntax.Attr { return number(r.Int()) }
	double := func() syntax.Attr { return syntax.Number{Text: decimal(math.Float64frombits(r.Bits(64)))} }
	switch code := r.Uint(); code {
	case arrayAttr:
		return syntax.List(bytecode.List(r, func() syntax.Attr { return d.item(r) }))
	case dictionaryAttr:
		return d.dictionary(r)
	case apiVersionAttr:
		return number(int64(r.Uint()))
	case floatAttr, integerAttr:
		return scalar(r, d.typeOf(r.Type()))
	case stringAttr:
		return r.Text()
	case tensorAttr:
		return syntax.RawDense(d.path, d.typeOf(r.Type()), r.Blob())
	case typeAttr:
		return d.typeOf(r.Type())
	case aliasAttr:
		output, operand, within := bytecode.List(r, integer), integer(), bytecode.List(r, integer)
		return syntax.Dict{"output_tuple_indices": syntax.List(output), "operand_index": operand, "operand_tuple_indices": syntax.List(within)}
	case accuracyAttr:
		atol, rtol, ulps, mode := double(), double(), integer(), d.item(r)
		return syntax.Dict{"atol": atol, "rtol": rtol, "ulps": ulps, "mode": mode}
	default:
		if enums[code] == nil {
			return undecoded
		}
		value := r.Uint()
		if value >= uint64(len(enums[code])) {
			r.Failf("%d is not one of %v", value, enums[code])
		}
		return enums[code][value]
	}
}

// item reads an attribute within another. It pays for all that the attribute holds, since others will walk that.
func (d *decoder) item(r *bytecode.Reader) syntax.Attr {
	a := d.attr(r.Attr())
	d.spendOn(a)
	return a
}

func (d *decoder) spendOn(a syntax.Attr) {
	defer d.nest()()
	d.spend(1)
	switch a := a.(type) {
	case syntax.List:
		for _, item := range a {
			d.spendOn(item)
		}
	case syntax.Dict:
		for _, item := range a {
			d.spendOn(item)
		}
	}
}

func (d *decoder) dictionary(r *bytecode.Reader) syntax.Dict {
	dict := syntax.Dict{}
	for range r.Count() {
		name, ok := d.item(r).(string)
		if !ok {
			r.Failf("a key of a dictionary is not a string")
		}
		dict[name] = d.item(r)
	}
	return dict
}

func number(n int64) syntax.Number { return syntax.Number{Text: strconv.FormatInt(n, 10)} }

var widthInName = regexp.MustCompile(`^(?:u?i|b?f)(\d\d?)(?:E|$)`)

func scalar(r *bytecode.Reader, t *syntax.Type) syntax.Number {
	width := 64 // of index, and as good for tf32
	if match := widthInName.FindStringSubmatch(t.Name); match != nil {
		width, _ = strconv.Atoi(match[1])
	}
	bits := r.Bits(width)
	switch unused := max(64-width, 0); {
	case strings.HasPrefix(t.Name, "i"):
		return syntax.Number{Text: strconv.FormatInt(int64(bits)<<unused>>unused, 10), Type: t}
	case strings.HasPrefix(t.Name, "u"):
		return syntax.Number{Text: strconv.FormatUint(bits, 10), Type: t}
	}
	n := syntax.Number{Text: fmt.Sprintf("0x%X", bits), Type: t}
	if value, err := n.Scalar(t.DType()); err == nil && value.DType().IsFloat() && value.DType().Bits() == width {
		if x := value.Float(0); !math.IsNaN(x) && !math.IsInf(x, 0) {
			n.Text = decimal(x)
		}
	}
	return n
}

// place returns the name or the line that a location gives, if it starts with either.
func (d *decoder) place(loc *bytecode.Entry) string {
	if loc.Dialect != "builtin" || loc.IsText {
		return ""
	}
	r := loc.Reader()
	code := r.Uint()
	if code != builtinNameLoc && code != builtinFileLoc && code != builtinRangeLoc {
		return ""
	}
	name, _ := d.item(r).(string)
	if code == builtinNameLoc || code == builtinRangeLoc && r.Count() == 0 {
		return name
	}
	return fmt.Sprintf("%.200s:%d", name, r.Uint())
}
