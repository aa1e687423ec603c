// One of each way in which VHLO stores something. generate.py makes the artifacts of this.
module @program attributes {mhlo.num_replicas = 1 : i32, jax.uses_shape_polymorphism = true} {
  func.func @main(%x: tensor<2x3xf32>, %n: tensor<i32>) -> (tensor<2xf32>, tensor<2x2xf32>, tensor<3xi1>, tensor<10xi1>) {
    %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %few = stablehlo.constant dense<true> : tensor<3xi1>
    %many = stablehlo.constant dense<[true, false, false, true, true, false, false, false, false, true]> : tensor<10xi1>
    %largest = stablehlo.reduce(%x init: %low) applies stablehlo.maximum across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %gram = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1], precision = [HIGH, HIGHEST] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
    %part = stablehlo.slice %x [0:2, 0:3:2] : (tensor<2x3xf32>) -> tensor<2x2xf32>
    %sum = stablehlo.add %part, %gram : tensor<2x2xf32>
    %twice = call @twice(%sum) : (tensor<2x2xf32>) -> tensor<2x2xf32>
    return %largest, %twice, %few, %many : tensor<2xf32>, tensor<2x2xf32>, tensor<3xi1>, tensor<10xi1>
  }
  func.func private @twice(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %two = stablehlo.constant dense<2.0> : tensor<2x2xf32>
    %y = stablehlo.multiply %x, %two : tensor<2x2xf32>
    return %y : tensor<2x2xf32>
  }
  func.func private @outer_value(%x: tensor<?xf32>, %keys: tensor<?xi32>, %zero: tensor<f32>) -> tensor<i32> {
    %limit = stablehlo.constant dense<-1> : tensor<i32>
    %both:2 = "stablehlo.reduce"(%x, %keys, %zero, %limit) ({
    ^bb0(%a: tensor<f32>, %i: tensor<i32>, %b: tensor<f32>, %j: tensor<i32>):
      %less = stablehlo.compare LT, %i, %limit, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %k = stablehlo.select %less, %i, %j : tensor<i1>, tensor<i32>
      %c = stablehlo.tanh %b : tensor<f32>
      stablehlo.return %c, %k : tensor<f32>, tensor<i32>
    }) {dimensions = array<i64: 0>} : (tensor<?xf32>, tensor<?xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
    %sum = stablehlo.add %both#1, %limit : tensor<i32>
    return %sum : tensor<i32>
  }
}
