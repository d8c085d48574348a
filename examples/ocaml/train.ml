(* Fits a small network to the sum of the sines of its inputs, on the simulated NPU. *)

open Atenbind
open Atenbind.Ops

let samples = 64
let inputs = 4
let hidden = 16
let steps = 200
let rate = 0.05
let draw std size = aten_normal_float_float ~device:Device.npu ~mean:0. ~std ~size ()

let parameter size =
  let tensor = draw 0.5 size in
  Tensor.set_requires_grad tensor true;
  tensor

let descend parameter =
  let gradient = Option.get (Tensor.grad parameter) in
  no_grad (fun () -> ignore (aten_sub__tensor ~alpha:(Scalar.float rate) parameter gradient));
  Tensor.set_grad parameter

let () =
  manual_seed 42L;
  let x = draw 1. [ samples; inputs ] in
  let y = aten_sum_dim_intlist ~dim:[ 1 ] ~keepdim:true (aten_sin x) in
  let w1 = parameter [ hidden; inputs ] in
  let b1 = parameter [ hidden ] in
  let w2 = parameter [ 1; hidden ] in
  let b2 = parameter [ 1 ] in
  for step = 0 to steps do
    let output = aten_linear ~bias:b2 (aten_tanh (aten_linear ~bias:b1 x w1)) w2 in
    let loss = aten_mse_loss output y in
    if step mod 50 = 0 then Printf.printf "step %3d  loss %.6f\n" step (Tensor.to_array Bigarray.float32 loss).(0);
    Tensor.backward loss;
    List.iter descend [ w1; b1; w2; b2 ]
  done
