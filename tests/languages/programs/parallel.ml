(* Runs the scenario that the first argument names, on domains where OCaml has them and else on threads. *)

open Atenbind.Prelude

[@@@warning "-32-33-60-66"]

(* OCaml 5's own module hides this one. *)
module Domain = struct
  let spawn body = Thread.create body ()
  let join = Thread.join
end

open! Stdlib

let on_a_domain body =
  let domain = Domain.spawn body in
  fun () -> Domain.join domain

let on_a_thread body =
  let thread = Thread.create body () in
  fun () -> Thread.join thread

let on_domains count body = List.iter (fun join -> join ()) (List.init count (fun at -> on_a_domain (fun () -> body at)))
let vector values = Tensor.of_array ~shape:[ Array.length values ] Bigarray.float32 values

let live () =
  Gc.full_major ();
  Gc.full_major ();
  live_handles ()

let share () =
  let x = vector [| 1.; 2. |] in
  let before = live () in
  on_domains 4 (fun _ ->
      for _ = 1 to 200_000 do
        assert (Tensor.numel x = 2)
      done);
  Tensor.free x;
  print_int (before - live_handles ())

let free_meanwhile () =
  let before = live () and wrong = Atomic.make 0 in
  let slot = Atomic.make (vector [| 1.; 2. |]) in
  on_domains 3 (fun worker ->
      for _ = 1 to 5_000 do
        if worker = 0 then Tensor.free (Atomic.exchange slot (vector [| 1.; 2. |]))
        else
          let x = Atomic.get slot in
          match Tensor.to_array Bigarray.float32 (Tensor.add x x) with
          | values -> if values <> [| 2.; 4. |] then Atomic.incr wrong
          | exception Atenbind.Error { message; _ } ->
              if not (String.ends_with ~suffix:"was freed" message) then Atomic.incr wrong
      done);
  Tensor.free (Atomic.get slot);
  Printf.printf "%d %d" (Atomic.get wrong) (live () - before)

exception Own of int

(* A backward pass has given up the runtime lock by the time that it calls a hook. *)
let hooks () =
  let right = Atomic.make 0 in
  on_domains 3 (fun worker ->
      for round = 1 to 100 do
        let x = Tensor.requires_grad_ (vector [| 1. |]) and own = (1000 * worker) + round in
        let hook gradient =
          Gc.minor ();
          if round mod 2 = 0 then raise (Own own);
          Some (Tensor.add gradient (Tensor.of_int own))
        in
        ignore (Tensor.on_gradient x hook);
        match Tensor.backward (Tensor.add x x) with
        | () -> if Tensor.to_int (Option.get (Tensor.grad x)) = own + 2 then Atomic.incr right
        | exception Own raised -> if raised = own then Atomic.incr right
      done);
  print_int (Atomic.get right)

(* How many exceptions of a signal handler fail to come out of the backward passes that they interrupt. *)
let interrupts () =
  let x = Tensor.requires_grad_ (vector [| 1. |]) and has_come = ref false and lost = ref 0 in
  ignore (Tensor.on_gradient x (fun _ -> None));
  let interrupt _ =
    has_come := true;
    raise Sys.Break
  in
  Sys.set_signal Sys.sigalrm (Sys.Signal_handle interrupt);
  for _ = 1 to 200 do
    has_come := false;
    try
      ignore (Unix.setitimer Unix.ITIMER_REAL { Unix.it_interval = 0.; it_value = 0.001 });
      while not !has_come do
        Tensor.backward (Tensor.add x x)
      done;
      incr lost
    with Sys.Break | Fun.Finally_raised Sys.Break -> ()
  done;
  print_int !lost

(* Whether the other gets through several collections within one call. Each needs this thread's runtime lock. *)
let goes_on_during start call =
  let round = Atomic.make 0 and has_gone_on = Atomic.make false and is_over = Atomic.make false in
  let join =
    start (fun () ->
        while not (Atomic.get has_gone_on || Atomic.get is_over) do
          let seen = Atomic.get round in
          for _ = 1 to 5 do
            Thread.delay 0.0001;
            Gc.minor ()
          done;
          if seen mod 2 = 1 && Atomic.get round = seen then Atomic.set has_gone_on true
        done)
  in
  while Atomic.get round < 200 && not (Atomic.get has_gone_on) do
    Atomic.incr round;
    let result = call () in
    Atomic.incr round;
    Tensor.free result
  done;
  Atomic.set is_over true;
  join ();
  Atomic.get has_gone_on

let long_calls () =
  set_num_threads 1;
  let matrix = Tensor.randn ~size:[ 1024; 1024 ] () in
  let calls =
    [
      (fun () -> Tensor.mm matrix matrix);
      (fun () -> Tensor.randn ~size:[ 2048; 2048 ] ());
      (fun () -> Tensor.arange ~end_:(Scalar.int 16_000_000) ());
    ]
  in
  List.iter (fun start -> List.iter (fun call -> Printf.printf "%b " (goes_on_during start call)) calls) [ on_a_thread; on_a_domain ]

(* How many of a thousand small additions let a waiting thread in. *)
let short_calls () =
  let x = vector [| 1.; 2. |] and turns = Atomic.make 0 and is_over = Atomic.make false and interrupted = ref 0 in
  let join =
    on_a_thread (fun () ->
        while not (Atomic.get is_over) do
          Atomic.incr turns;
          Thread.yield ()
        done)
  in
  while Atomic.get turns = 0 do
    Thread.yield ()
  done;
  for _ = 1 to 1000 do
    let before = Atomic.get turns in
    ignore (Tensor.add x x);
    if Atomic.get turns <> before then incr interrupted
  done;
  Atomic.set is_over true;
  join ();
  print_int !interrupted

let long_lists () =
  let tensors = List.init 300_000 (Fun.const (vector [| 1. |])) in
  let back = Tensor.unbind (Tensor.cat tensors) in
  Printf.printf "%d %d" (List.length back) (Tensor.to_int (List.hd back))

let () =
  match Sys.argv.(1) with
  | "share" -> share ()
  | "free" -> free_meanwhile ()
  | "hooks" -> hooks ()
  | "interrupts" -> interrupts ()
  | "long" -> long_calls ()
  | "short" -> short_calls ()
  | _ -> long_lists ()
