// Each case says what it is given and what it gives. It may name primitives that it uses, or, after a minus, does not.

// given: 2x2xi8=1 2 3 4; 2x1xi8=5 -6
// gives: 2x1xi32=-10 -16
// uses: dot -loop
func.func @zero_points(%a: tensor<?x2xi8>, %b: tensor<2x1xi8>) -> tensor<?x1xi32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %m = tensor.dim %a, %c0 : tensor<?x2xi8>
  %z = tensor.splat %one[%m] : tensor<?x1xi32>
  %0 = linalg.quantized_matmul ins(%a, %b, %one, %four : tensor<?x2xi8>, tensor<2x1xi8>, i32, i32) outs(%z : tensor<?x1xi32>) -> tensor<?x1xi32>
  %1 = linalg.map { arith.subi } ins(%0, %z : tensor<?x1xi32>, tensor<?x1xi32>) outs(%z : tensor<?x1xi32>)
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%1 : tensor<?x1xi32>) {
  ^bb0(%x: i32):
    %i = linalg.index 0 : index
    %e = affine.apply affine_map<(d) -> ((d * 25 - 1) floordiv 2 + 1 - d)>(%i)
    %n = arith.index_cast %e : index to i32
    %y = arith.addi %x, %n : i32
    linalg.yield %y : i32
  } -> tensor<?x1xi32>
  return %2 : tensor<?x1xi32>
}

// -----
// given: 5x1xf32=1 2 3 4 5; 2x1x2xf32=1 10 2 20
// gives: 2x2xf32=8 71 14 131
// uses: dot window -gather
func.func @generic_convolution(%x: tensor<5x1xf32>, %w: tensor<2x1x2xf32>) -> tensor<2x2xf32> {
  %ones = arith.constant dense<1.0> : tensor<2x2xf32>
  %0 = linalg.generic {iterator_types = ["reduction", "parallel", "parallel", "reduction"], indexing_maps = [
      affine_map<(k, o, f, c) -> (2 * k + o * 2, c)>, affine_map<(k, o, f, c) -> (k, c, f)>, affine_map<(k, o, f, c) -> (o, f)>]}
      ins(%x, %w : tensor<5x1xf32>, tensor<2x1x2xf32>) outs(%ones : tensor<2x2xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %b, %a : f32
    %q = arith.addf %p, %sum : f32
    linalg.yield %q : f32
  } -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// -----
// given: 2x2xi32=1 2 3 4
// gives: i32=91234; 2xi32=-1 -1
// uses: loop
func.func @in_order(%x: tensor<2x2xi32>) -> (tensor<i32>, tensor<2xi32>) {
  %nine = arith.constant dense<9> : tensor<i32>
  %ten = arith.constant 10 : i32
  %0 = linalg.reduce ins(%x : tensor<2x2xi32>) outs(%nine : tensor<i32>) dimensions = [0, 1] (%digit: i32, %n: i32) {
    %a = arith.muli %n, %ten : i32
    %b = arith.addi %a, %digit : i32
    linalg.yield %b : i32
  }
  %start = arith.constant dense<[-1, 0]> : tensor<2xi32>
  %1 = linalg.reduce { arith.maxui } ins(%x : tensor<2x2xi32>) outs(%start : tensor<2xi32>) dimensions = [1]
  %2:2 = iree_linalg_ext.scan dimension(0) inclusive(true) ins(%1 : tensor<2xi32>) outs(%1, %nine : tensor<2xi32>, tensor<i32>) {
  ^bb0(%a: i32, %b: i32):
    %c = arith.shrsi %a, %b : i32
    iree_linalg_ext.yield %c : i32
  } -> tensor<2xi32>, tensor<i32>
  return %0, %2#0 : tensor<i32>, tensor<2xi32>
}

// -----
// given: 3x4xf32=1 7 7 2 3 nan 9 1 -5 -6 -7 -8
// gives: 3xf32=7 nan 0; 3xi64=1 0 -1; 3xf32=7 9 0
// uses: reduce -loop
func.func @argmax(%x: tensor<3x4xf32>) -> (tensor<3xf32>, tensor<3xi64>, tensor<3xf32>) {
  %low = arith.constant dense<0.0> : tensor<3xf32>
  %none = arith.constant dense<-1> : tensor<3xi64>
  %0:3 = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>]}
      ins(%x : tensor<3x4xf32>) outs(%low, %none, %low : tensor<3xf32>, tensor<3xi64>, tensor<3xf32>) {
  ^bb0(%v: f32, %best: f32, %at: i64, %number: f32):
    %j = linalg.index 1 : index
    %k = arith.index_cast %j : index to i64
    %wins = arith.cmpf ogt, %v, %best : f32
    %a = arith.maximumf %best, %v : f32
    %b = arith.select %wins, %k, %at : i64
    %c = arith.maxnumf %v, %number : f32
    linalg.yield %a, %b, %c : f32, i64, f32
  } -> (tensor<3xf32>, tensor<3xi64>, tensor<3xf32>)
  return %0#0, %0#1, %0#2 : tensor<3xf32>, tensor<3xi64>, tensor<3xf32>
}

// -----
// given: 3xi32=1 2 4
// gives: 5xi32=0 1 3 7 -1
func.func @control_at_each_point(%x: tensor<3xi32>) -> tensor<5xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %0 = tensor.generate {
  ^bb0(%i: index):
    %inside = arith.cmpi ult, %i, %c4 : index
    %sane = arith.cmpi sle, %i, %c4 : index
    cf.assert %sane, "too far"
    %r = scf.if %inside -> i32 {
      %zero = arith.constant 0 : i32
      %s = scf.for %j = %c0 to %i step %c1 iter_args(%sum = %zero) -> i32 {
        %e = tensor.extract %x[%j] : tensor<3xi32>
        %n = arith.addi %sum, %e : i32
        scf.yield %n : i32
      }
      scf.yield %s : i32
    } else {
      %m = arith.constant -1 : i32
      scf.yield %m : i32
    }
    tensor.yield %r : i32
  } : tensor<5xi32>
  return %0 : tensor<5xi32>
}

// -----
// given: 2x4xf32=1 2 3 4 5 6 7 8; i64=1
// gives: 2x4xf32=1 4 9 16 25 36 49 64; 2x4xf32=1 25 3 49 5 6 7 8; i64=16
func.func @slices(%x: tensor<2x4xf32>, %k: index) -> (tensor<2x4xf32>, tensor<2x4xf32>, index) {
  %0 = scf.forall (%i, %j) = (0, 0) to (2, 4) step (1, 2) shared_outs(%out = %x) -> (tensor<2x4xf32>) {
    %part = tensor.extract_slice %x[%i, %j] [1, 2] [1, 1] : tensor<2x4xf32> to tensor<2xf32>
    %square = linalg.elementwise <square> ins(%part : tensor<2xf32>) outs(%part : tensor<2xf32>) -> tensor<2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %square into %out[%i, %j] [1, 2] [1, 1] : tensor<2xf32> into tensor<2x4xf32>
    }
  }
  %1 = scf.index_switch %k -> tensor<2x4xf32>
  case 1 {
    %part = tensor.extract_slice %0[1, 0] [1, 2] [1, 2] : tensor<2x4xf32> to tensor<1x2xf32>
    %y = tensor.insert_slice %part into %x[0, 1] [1, 2] [1, 2] : tensor<1x2xf32> into tensor<2x4xf32>
    scf.yield %y : tensor<2x4xf32>
  }
  default {
    scf.yield %x : tensor<2x4xf32>
  }
  %2 = scf.while (%n = %k) : (index) -> index {
    %limit = arith.constant 10 : index
    %twice = arith.addi %n, %n : index
    %small = arith.cmpi slt, %twice, %limit : index
    scf.condition(%small) %twice : index
  } do {
  ^bb0(%n: index):
    scf.yield %n : index
  }
  return %0, %1, %2 : tensor<2x4xf32>, tensor<2x4xf32>, index
}

// -----
// The first product of two numbers below 5 that is over the limit, with jumps out of two loops at once.
// given: i32=7
// gives: i32=108
// given: i32=99
// gives: i32=-1
func.func @jumps(%limit: i32) -> i32 {
  %one = arith.constant 1 : i32
  cf.br ^outer(%one : i32)
^outer(%i: i32):
  cf.switch %i : i32, [default: ^inner(%one : i32), 5: ^none]
^inner(%j: i32):
  %product = arith.muli %i, %j : i32
  %over = arith.cmpi sgt, %product, %limit : i32
  cf.cond_br %over, ^found, ^next
^next:
  %j1 = arith.addi %j, %one : i32
  %i1 = arith.addi %i, %one : i32
  cf.switch %j1 : i32, [default: ^inner(%j1 : i32), 5: ^outer(%i1 : i32)]
^found:
  %hundred = arith.constant 100 : i32
  %sum = arith.addi %product, %hundred : i32
  cf.br ^end(%sum : i32)
^none:
  %minus = arith.constant -1 : i32
  cf.br ^end(%minus : i32)
^end(%result: i32):
  return %result : i32
}

// -----
// given: 3x2xi32=1 2 3 4 5 6
// gives: 2x2x2xi32=1 3 5 0 2 4 6 0; 3x2xi32=1 2 3 4 5 6; 4xi32=1 3 4 4; 1x1x1xi32=4
func.func @movement(%x: tensor<3x2xi32>) -> (tensor<2x2x2xi32>, tensor<3x2xi32>, tensor<4xi32>, tensor<1x1x1xi32>) {
  %zero = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %e = tensor.empty() : tensor<2x2x2xi32>
  %0 = linalg.pack %x padding_value(%zero : i32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into %e : tensor<3x2xi32> -> tensor<2x2x2xi32>
  %1 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into %x : tensor<2x2x2xi32> -> tensor<3x2xi32>
  %flat = flow.tensor.reshape %x : tensor<3x2xi32> -> tensor<6xi32>
  %2 = flow.dispatch.region -> (tensor<4xi32>) {
    %head = tensor.extract_slice %flat[0] [4] [1] : tensor<6xi32> to tensor<4xi32>
    flow.return %head : tensor<4xi32>
  }
  %part = flow.tensor.slice %flat[%c2 for %c2] : tensor<6xi32> -> tensor<2xi32>
  %3 = flow.tensor.update %part, %2[%c1] : tensor<2xi32> -> %2 as tensor<4xi32>
  %at = tensor.from_elements %c1, %c1 : tensor<1x2xindex>
  %4 = tensor.gather %x[%at] gather_dims([0, 1]) : (tensor<3x2xi32>, tensor<1x2xindex>) -> tensor<1x1x1xi32>
  return %0, %1, %3, %4 : tensor<2x2x2xi32>, tensor<3x2xi32>, tensor<4xi32>, tensor<1x1x1xi32>
}

// -----
// given: i64=-3; i64=4611686018427387904
// gives: i64=-1; i64=4611686018427387903; bool=1; i64=62
func.func @wide(%a: i64, %b: i64) -> (i64, i64, i1, i64) {
  %0:2 = arith.mulsi_extended %a, %b : i64
  %1:2 = arith.mului_extended %a, %b : i64
  %2:2 = arith.addui_extended %a, %b : i64, i1
  %3 = math.cttz %b : i64
  return %0#1, %1#1, %2#1, %3 : i64, i64, i1, i64
}

// -----
// given: 2xf32=2 -3
// gives: 2xf32=6 6
util.func public @main(%view: !hal.buffer_view) -> !hal.buffer_view {
  %n = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
  %x = hal.tensor.import %view "x" : !hal.buffer_view -> tensor<?xf32>{%n}
  %y = math.fma %x, %x, %x : tensor<?xf32>
  %0 = hal.tensor.export %y : tensor<?xf32>{%n} -> !hal.buffer_view
  util.return %0 : !hal.buffer_view
}
