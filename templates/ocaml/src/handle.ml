type 'kind t

(* The library is native code only, so these have no bytecode forms. *)
external adopt : int -> (nativeint[@unboxed]) -> _ t = "no_bytecode" "atenbind_adopt"
external address : _ t -> (nativeint[@unboxed]) = "no_bytecode" "atenbind_address" [@@noalloc]
external is_freed : _ t -> bool = "atenbind_is_freed" [@@noalloc]
external free : _ t -> unit = "atenbind_free"
external collect_when_device_is_full : unit -> unit = "atenbind_collect_when_device_is_full"

let to_raw handle = Ctypes.ptr_of_raw_address (address handle)

let () =
  Callback.register "atenbind.collect" Gc.full_major;
  collect_when_device_is_full ()

module Make (Kind : sig
  val kind : int
end)
() =
struct
  type kind
  type nonrec t = kind t

  let free = free
  let to_raw = to_raw
  let of_raw pointer = adopt Kind.kind (Ctypes.raw_address_of_ptr pointer)
end
