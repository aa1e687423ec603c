package fuse_test

import (
	"testing"

	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/target"
)

func TestFormsTellDispatchesApart(t *testing.T) {
	formOf := func(nodes string) fuse.Form {
		m, err := graph.Parse("func f(%x: i64[i0], %y: i64[i0]) {\n" + nodes + "\nreturn %r\n}")
		if err != nil {
			t.Fatal(err)
		}
		return fuse.Fuse(m.Funcs[0], target.AVX2).Dispatches[0].Form()
	}
	if formOf("%r = sub %x, %y").Key != formOf("%r = sub %y, %x").Key {
		t.Error("the choice of buffers changes the form")
	}
	seen := map[[32]byte]string{}
	for _, nodes := range []string{
		"%r = sub %x, %y", "%r = sub %x, %x", "%r = add %x, %y",
		"%r = iota axes=[0] : i64[i0]", "%n = size offsets=[i0] : i64[]\n%r = broadcast %n : i64[i0]",
		"%r = reduce %x axes=[0] with=add", "%r = reduce %x axes=[0] with=or",
	} {
		key := formOf(nodes).Key
		if seen[key] != "" {
			t.Errorf("%q has the form of %q", nodes, seen[key])
		}
		seen[key] = nodes
	}
}
