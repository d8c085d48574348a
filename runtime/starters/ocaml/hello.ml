open Atenbind.Prelude

let () =
  (* With ~device:Device.npu the same runs on the simulated device. *)
  let x = Tensor.of_array ~shape:[ 2; 2 ] Bigarray.float32 [| 1.; 2.; 3.; 4. |] in
  Tensor.set_requires_grad x true;

  let square = Tensor.matmul x x in
  Format.printf "x @@ x@.%a@." Tensor.pp square;

  Tensor.backward (Tensor.sum square);
  Option.iter (Format.printf "the gradient of its sum@.%a@." Tensor.pp) (Tensor.grad x)
