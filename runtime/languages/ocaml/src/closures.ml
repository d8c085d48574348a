(** OCaml's functions as the library's callbacks. Their exceptions come back out of the call that led to them. *)

external make : (Types.Call.t -> unit) -> nativeint = "atenbind_closure_new"
external forget_released : unit -> unit = "atenbind_forget_released" [@@noalloc]

let (_ : Gc.alarm) = Gc.create_alarm forget_released

(* The message and the token with which closure_stubs.c fails a call. *)
let send_back (raised : exn) : string * int64 =
  let token = Errors.send_back raised (Printexc.get_raw_backtrace ()) in
  (String.escaped (Printexc.to_string raised), token)

let () = Callback.register "atenbind.fail.closure" send_back

let create body =
  forget_released ();
  Types.Closure.of_raw (make body)

let using closure use = Fun.protect ~finally:(fun () -> Types.Closure.free closure) (fun () -> use closure)
