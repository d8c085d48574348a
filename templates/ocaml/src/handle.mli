(** Handles in custom blocks, which tell the collector how much memory each keeps alive. *)

type 'kind t

val is_freed : _ t -> bool
val to_raw : _ t -> unit Ctypes.ptr

module Make (_ : sig
  val kind : int
end)
() : sig
  type kind
  type nonrec t = kind t

  val free : t -> unit
  (** Frees the handle now rather than when it is collected. Any later use raises an error. *)

  val to_raw : t -> unit Ctypes.ptr
  (** Lends the handle for use with [Atenbind_raw]. Keep the value alive for as long as that lasts. *)

  val of_raw : unit Ctypes.ptr -> t
  (** Takes over a handle that [Atenbind_raw] returned. *)
end
