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

let network weights x =
  let layer name x = Tensor.linear ~bias:(List.assoc ("b" ^ name) weights) x (List.assoc ("w" ^ name) weights) in
  x |> layer "1" |> Tensor.tanh |> layer "2"

(* On the CPU, so that a PyTorch without the device can open it. *)
let export weights x path =
  let on_cpu tensor = Tensor.on Device.cpu (Tensor.detach tensor) in
  let x = on_cpu x and weights = List.map (fun (name, w) -> (name, Tensor.requires_grad_ (on_cpu w))) weights in
  let program =
    record [ x ] (fun () ->
        List.iter (fun (name, tensor) -> record_name name tensor) (("x", x) :: weights);
        [ network weights x ])
  in
  Program.save program path

let () =
  manual_seed 42L;
  let x = randn [ samples; inputs ] in
  let y = x |> Tensor.sin |> Tensor.sum_dim ~dim:[ 1 ] ~keepdim:true in
  let sizes = [ ("w1", [ hidden; inputs ]); ("b1", [ hidden ]); ("w2", [ 1; hidden ]); ("b2", [ 1 ]) ] in
  let weights = List.map (fun (name, size) -> (name, parameter size)) sizes in
  let optimizer = Optimizer.sgd ~lr:0.05 (List.map snd weights) in
  for step = 0 to steps do
    let loss = Tensor.mse_loss (network weights x) y in
    if step mod 50 = 0 then Printf.printf "step %3d  loss %.6f\n" step (Tensor.to_float loss);
    Tensor.backward loss;
    Optimizer.step optimizer;
    Optimizer.zero_grad optimizer
  done;
  if Array.length Sys.argv > 1 then begin
    export weights x Sys.argv.(1);
    save [ ("x", x); ("y", network weights x) ] (Filename.remove_extension Sys.argv.(1) ^ ".safetensors")
  end
