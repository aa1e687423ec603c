package graph

import "testing"

func TestFaultySerialNodes(t *testing.T) {
	const less = "with=(%a: f32[], %b: f32[]) {\n%0 = lt %a, %b\nreturn %0\n}"
	for node, want := range map[string]string{
		"scatter %x, %i":                         "needs data, updates and indices",
		"scatter %x, %i, %i":                     "element types differ",
		"scatter %x, %y, %i":                     "the updates and the indices differ",
		"scatter %x, %x, %i, %i":                 "2 indices into",
		"scatter %x, %x, %i " + less:             "does not combine",
		"scan %x with=add":                       "needs one axis",
		"scan %x axes=[0]":                       "do not match",
		"sort %x axes=[1] shape=[1] " + less:     "do not suit",
		"sort %x axes=[0] " + less:               "the number of elements to keep",
		"sort %x, %y axes=[0] shape=[1] " + less: "shapes differ",
		"sort %i axes=[0] shape=[1] " + less:     "does not compare",
	} {
		_, err := Parse("func f(%x: f32[n], %y: f32[3], %i: i64[n]) {\n%0 = " + node + "\nreturn %0\n}")
		wantError(t, err, want)
	}
}

func TestCombinersAreShared(t *testing.T) {
	b := NewBuilder()
	x := b.Param(mustParse(t, "func f(%x: f32[n]) {\nreturn\n}").Funcs[0].Params[0].Type)
	sums := b.ScanWith(OpAdd, x, 0)
	if b.ScanWith(OpAdd, x, 0) != sums || b.Scan([]*Value{x}, sums.Node.Args[1:], 0, CombinerBody(OpMax, x.DType))[0] == sums {
		t.Error("scans must be shared if, and only if, they combine alike")
	}
}
