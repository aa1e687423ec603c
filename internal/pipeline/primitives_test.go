package pipeline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// primitives has a function for each op that is not elementwise, in which $T
// stands for an element type and $n for a size.
var primitives = map[graph.Op]string{
	graph.OpConstant: `() {
		%0 = constant random $T[3, 11]
		%1 = constant random $T[]
		%2 = constant random $T[0, 2]
		return %0, %1, %2`,
	graph.OpSize: `(%x: u8[$n]) {
		%0 = size offsets=[7*$n-3] : $T[]
		%1 = broadcast %0 : $T[$n]
		return %0, %1`,
	graph.OpIota: `(%x: u8[$n]) {
		%0 = iota axes=[0] : $T[$n, 3]
		%1 = iota axes=[1] : $T[2, 9*$n]
		return %0, %1`,
	graph.OpReshape: `(%x: $T[$n, 6], %y: $T[1, 1]) {
		%0 = reshape %x : $T[3, $n, 2]
		%1 = transpose %0 axes=[2, 1, 0]
		%2 = reshape %1 : $T[6*$n]
		%3 = reshape %y : $T[]
		return %0, %2, %3`,
	graph.OpTranspose: `(%x: $T[$n, 3, 9]) {
		%0 = transpose %x axes=[2, 1, 0]
		%1 = transpose %x axes=[1, 0, 2]
		return %0, %1`,
	graph.OpBroadcast: `(%x: $T[$n, 1], %y: $T[]) {
		%0 = broadcast %x axes=[0, 1] : $T[$n, 9]
		%1 = broadcast %x axes=[2, 0] : $T[2, 3, $n]
		%2 = broadcast %y : $T[$n]
		return %0, %1, %2`,
	graph.OpSlice: `(%x: $T[5, $n]) {
		%0 = slice %x offsets=[1, 0] steps=[2, 2] : $T[2, div($n+1, 2)]
		%1 = slice %x offsets=[4, $n-1] steps=[-1, -1] : $T[5, $n]
		%2 = slice %x offsets=[2, 1] steps=[1, 1] : $T[1, max($n-1, 0)]
		return %0, %1, %2`,
	graph.OpWindow: `(%x: $T[7, $n]) {
		%0 = window %x axes=[1] shape=[div(max($n-1, 0), 2), 3] steps=[2, 1]
		%1 = window %x axes=[0] shape=[3, 3] steps=[1, 2]
		return %0, %1`,
	graph.OpPad: `(%x: $T[3, $n], %fill: $T[], %y: $T[]) {
		%0 = pad %x, %fill offsets=[1, 2] : $T[6, $n+3]
		%1 = pad %x, %fill offsets=[0, $n] : $T[3, 2*$n]
		%2 = pad %y, %fill : $T[]
		return %0, %1, %2`,
	graph.OpConcat: `(%x: $T[3, $n], %y: $T[3, 5], %z: $T[3, 0]) {
		%0 = concat %x, %z, %y, %x axes=[1]
		%1 = concat %x, %x axes=[0]
		return %0, %1`,
	graph.OpGather: `(%data: $T[5, 7], %i: i64[$n], %j: i8[$n], %k: u32[]) {
		%0 = gather %data, %i, %j
		%1 = gather %data, %k, %k
		return %0, %1`,
	graph.OpReduce: `(%x: $T[3, $n], %y: $T[]) {
		%0 = reduce %x axes=[1] with=max
		%1 = reduce %x axes=[0] with=min
		%2 = reduce %x axes=[0, 1] with=min
		%3 = reduce %y axes=[] with=max
		return %0, %1, %2, %3`,
	graph.OpScatter: `(%data: $T[5, 7], %x: $T[$n], %i: i64[$n], %j: i8[$n], %s: $T[], %k: u32[]) {
		%0 = scatter %data, %x, %i, %j
		%1 = scatter %data, %x, %i, %j with=max
		%2 = scatter %1, %s, %k, %k
		return %0, %2`,
	graph.OpScan: `(%x: $T[5, $n]) {
		%0 = scan %x axes=[0] with=max
		%1 = scan %x axes=[1] with=min
		return %0, %1`,
	graph.OpMap: `(%x: $T[3, $n], %y: $T[3, $n]) {
		%0, %1 = map %x, %y with=(%a: $T[], %b: $T[]) {
			%0 = lt %a, %b
			%1 = select %0, %a, %b
			return %1, %0
		}
		return %0, %1`,
	graph.OpSort: `(%x: $T[3, $n], %y: i64[3, $n]) {
		%0, %1 = sort %x, %y axes=[1] shape=[div($n, 2)] with=(%a: $T[], %i: i64[], %b: $T[], %j: i64[]) {
			%0 = lt %a, %b
			return %0
		}
		return %0, %1`,
	graph.OpDot: `(%x: $T[7, $n], %y: $T[$n, 9], %v: $T[$n], %s: $T[]) {
		%0 = dot %x, %y contract=1
		%1 = dot %x, %v contract=1
		%2 = dot %v, %v contract=1
		%3 = dot %v, %v
		%4 = dot %s, %s
		return %0, %1, %2, %3, %4`,
	graph.OpPack: `(%x: $T[2, 3, $n]) {
		%0 = pack %x batch=1 steps=[16]
		return %0`,
	graph.OpPackedDot: `(%x: $T[$n, 3], %y: $T[3, $n]) {
		%p = pack %y steps=[16]
		%0 = packed_dot %x, %p shape=[$n] contract=1
		return %0`,
	graph.OpLoadGlobal: `() {
		%0 = load_global text=["g"] : $T[19]
		return %0`,
	graph.OpStoreGlobal: `(%x: $T[19]) {
		%0 = load_global text=["g"] : $T[19]
		store_global %x text=["g"]
		%1 = load_global text=["g"] : $T[19]
		return %0, %1`,
	graph.OpRequire: `(%x: $T[$n]) {
		require offsets=[40-$n] text=["too long"]
		return %x`,
}

// withConstantInputs turns each parameter into a constant.
func withConstantInputs(source *graph.Module) *graph.Module {
	f, b := source.Funcs[0], graph.NewBuilder()
	var constants values
	for _, in := range graphtest.Inputs(f, nil) {
		constants = append(constants, b.Constant(in))
	}
	f.Inputs, f.Block = nil, b.Finish(graph.Interpret(f.Block, constants, b.Copy)...)
	return source
}

func TestPrimitives(t *testing.T) {
	t.Parallel()
	for _, op := range slices.DeleteFunc(graph.Ops(), graph.Op.IsElementwise) {
		if op.RunsOnHost() { // It has no kernel, and packages split and state test it.
			continue
		}
		if !strings.Contains(primitives[op], op.String()+" ") {
			t.Errorf("%s has no case", op)
			continue
		}
		for _, dtype := range tensor.DTypes() {
			if !op.Takes(dtype) && op != graph.OpGather && op != graph.OpScatter { // whose last operand is an index
				continue
			}
			t.Run(op.String()+"/"+dtype.String(), func(t *testing.T) {
				withSize := func(n string) *graph.Module {
					text := "global g = random $T[19]\nfunc main" + primitives[op] + "\n}"
					return parse(t, strings.NewReplacer("$T", dtype.String(), "$n", n).Replace(text))
				}
				check(t, withSize("n"), exactly, each("n", 0, 1, 7, 8, 16, 17, 33)...)
				if testing.Short() {
					return
				}
				fixed := []string{"17"}
				if dtype == f32 || dtype == tensor.I8 {
					fixed = append(fixed, "0", "1")
				}
				for _, n := range fixed {
					check(t, withSize(n), exactly)
					check(t, withConstantInputs(withSize(n)), exactly)
				}
			})
		}
	}
}
