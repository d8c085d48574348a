(** OCaml's functions as the library's callbacks. Their exceptions come back out of the call that led to them. *)

external make : (nativeint -> unit) -> nativeint = "atenbind_closure_new"
external fail : nativeint -> string -> int64 -> unit = "atenbind_call_fail"
external forget_released : unit -> unit = "atenbind_forget_released" [@@noalloc]

let (_ : Gc.alarm) = Gc.create_alarm forget_released

let enter body address =
  let call = Types.Call.of_raw address in
  Fun.protect
    ~finally:(fun () -> Types.Call.free call)
    (fun () ->
      try body call
      with raised ->
        let token = Errors.send_back raised (Printexc.get_raw_backtrace ()) in
        fail address (String.escaped (Printexc.to_string raised)) token)

let create body =
  forget_released ();
  Types.Closure.of_raw (make (enter body))

let using closure use = Fun.protect ~finally:(fun () -> Types.Closure.free closure) (fun () -> use closure)
