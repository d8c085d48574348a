(* Fits a small network to the sum of the sines of its inputs, on the simulated NPU. Given a path such as network.pt2, it
   then saves the network there as a program for PyTorch, and its last inputs and results in network.safetensors. *)

open Atenbind.Prelude

let samples = 64
let inputs = 4
let hidden = 16
let steps = 200
let randn size = Tensor.randn ~device:Device.npu ~size ()

let parameter size =
  let tensor = Tensor.Infix.(f 0.5 * randn size) in
  Tensor.set_requires_grad tensor true;
  tensor

let () =
  manual_seed 42L;
  let x = randn [ samples; inputs ] in
  let y = x |> Tensor.sin |> Tensor.sum_dim ~dim:[ 1 ] ~keepdim:true in
  let w1 = parameter [ hidden; inputs ] in
  let b1 = parameter [ hidden ] in
  let w2 = parameter [ 1; hidden ] in
  let b2 = parameter [ 1 ] in
  let network x = Tensor.(linear ~bias:b2 (tanh (linear ~bias:b1 x w1)) w2) in
  let optimizer = Optimizer.sgd ~lr:0.05 [ w1; b1; w2; b2 ] in
  for step = 0 to steps do
    let loss = Tensor.mse_loss (network x) y in
    if step mod 50 = 0 then Printf.printf "step %3d  loss %.6f\n" step (Tensor.to_float loss);
    Tensor.backward loss;
    Optimizer.step optimizer;
    Optimizer.zero_grad optimizer
  done;
  if Array.length Sys.argv > 1 then begin
    let named = [ ("w1", w1); ("b1", b1); ("w2", w2); ("b2", b2); ("x", x) ] in
    let program =
      record [ x ] (fun () ->
          List.iter (fun (name, tensor) -> record_name name tensor) named;
          [ network x ])
    in
    Program.save program Sys.argv.(1);
    save [ ("x", x); ("y", network x) ] (Filename.remove_extension Sys.argv.(1) ^ ".safetensors")
  end
