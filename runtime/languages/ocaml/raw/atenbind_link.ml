(** What the safe library and the raw one share: the link to the C library. *)

(** Fails if the library has another ABI version than these bindings, or means something else by a symbol. *)
external check : unit -> unit = "atenbind_check"

(** Calls the function that has this key, with the slots of dispatch.h at that address. It keeps the runtime lock. *)
external call : int -> nativeint -> unit = "atenbind_call_raw"
