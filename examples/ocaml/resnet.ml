(* Trains a small ResNet on images in ten classes, such as CIFAR-10's: resnet DATA CHECKPOINT.pt LAST_EPOCH [DEVICE]
   DATA has float32 images x of [count; 3; height; width], their int64 labels y, and a few more as val_x and val_y. *)

open Atenbind.Prelude

let conv_bn inputs outputs =
  Layer.(sequential [ conv ~padding:[ 1 ] ~bias:false inputs outputs [ 3; 3 ]; batch_norm outputs; relu () ])

let pooled inputs outputs = Layer.(sequential [ conv_bn inputs outputs; max_pool [ 2; 2 ] ])

let residual width =
  let body = Layer.sequential [ conv_bn width width; conv_bn width width ] in
  Layer.create [ "body" ] [ body ] (fun x _ -> Tensor.add x (Layer.forward body x))

let resnet () =
  let stages = [ conv_bn 3 64; pooled 64 128; residual 128; pooled 128 256; pooled 256 512; residual 512 ] in
  Layer.(sequential (stages @ [ adaptive_max_pool [ 1; 1 ]; flatten (); linear 512 10 ]))

(* Mirrors half of the images, and rolls the batch by up to four pixels each way. *)
let augment x =
  let mirrored = Tensor.randint ~dtype:(Some Bool) ~high:2 ~size:[ List.hd (Tensor.shape x); 1; 1; 1 ] () in
  let shifts = List.init 2 (fun _ -> Tensor.to_int (Tensor.randint ~high:9 ~size:[] ()) - 4) in
  Tensor.(roll ~shifts ~dims:[ 2; 3 ] (where_self (on (device x) mirrored) (flip ~dims:[ 3 ] x) x))

let () =
  if Array.length Sys.argv < 4 then failwith "usage: resnet DATA CHECKPOINT.pt LAST_EPOCH [DEVICE]";
  let path = Sys.argv.(2) and last_epoch = int_of_string Sys.argv.(3) in
  let device = Device.parse (if Array.length Sys.argv > 4 then Sys.argv.(4) else "cpu") in
  let data = Fun.flip List.assoc (load ~device Sys.argv.(1)) in
  manual_seed 0L;
  let net = resnet () in
  Layer.to_ ~device net;
  let optimizer = Optimizer.sgd ~lr:0.02 ~momentum:0.9 ~weight_decay:5e-4 ~nesterov:true (Layer.parameters net) in
  let schedule = Schedule.cosine optimizer 30 in
  if Sys.file_exists path then begin
    let saved = Value.get (weights_load path) in
    Layer.load_state_dict net (saved "model");
    Optimizer.load_state_dict optimizer (saved "optimizer");
    Schedule.load_state_dict schedule (saved "schedule")
  end;
  let loss x y = Tensor.cross_entropy (Layer.forward net x) y in
  for epoch = Schedule.last_epoch schedule + 1 to last_epoch do
    manual_seed (Int64.of_int epoch);
    Layer.train net;
    let batches = Batches.create ~shuffle:true [ data "x"; data "y" ] 64 in
    for index = 0 to Batches.count batches - 1 do
      let batch = Batches.get batches index in
      Optimizer.zero_grad optimizer;
      Tensor.backward (loss (augment (List.nth batch 0)) (List.nth batch 1));
      Optimizer.step optimizer
    done;
    Schedule.step schedule;
    Layer.eval net;
    let held_out = no_grad (fun () -> loss (data "val_x") (data "val_y")) in
    Printf.printf "epoch %d  loss %.6f\n%!" epoch (Tensor.to_float held_out);
    let states = [ Layer.state_dict net; Optimizer.state_dict optimizer; Schedule.state_dict schedule ] in
    weights_save path (Value.from_entries (List.combine [ "model"; "optimizer"; "schedule" ] states))
  done
