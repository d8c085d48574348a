(** Handles in custom blocks, which tell the collector how fast the library's memory grows. *)

type 'kind t

val address : _ t -> nativeint
(** Zero if the handle is null or freed. *)

module Make (_ : sig
  val kind : int
end)
() : sig
  type kind
  type nonrec t = kind t

  val free : t -> unit
  (** Frees the handle as soon as no call uses it, rather than when it is collected.
      Any later use raises an error. *)

  val to_raw : t -> nativeint
  (** Lends the C handle, as for [Ctypes.ptr_of_raw_address]. Keep the value alive for as long as it is used. *)

  val of_raw : nativeint -> t
  (** Takes over a C handle, as from [Ctypes.raw_address_of_ptr]. *)
end
