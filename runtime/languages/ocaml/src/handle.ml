type 'kind t

external adopt : int -> nativeint -> _ t = "atenbind_adopt_address"
external address : _ t -> nativeint = "atenbind_address"
external free : _ t -> unit = "atenbind_free"
external start_collecting : unit -> unit = "atenbind_start_collecting"
external expect_domains : unit -> unit = "atenbind_expect_domains"

let () =
  Atenbind_link.check ();
  Callback.register "atenbind.collect" Gc.full_major;
  start_collecting ()

(* OCaml 5's own [Domain] hides this one, which stands in for it on OCaml 4. *)
let[@warning "-32-33-60"] () =
  let module Domain = struct
    let before_first_spawn (_ : unit -> unit) = ()
  end in
  let open Stdlib in
  try Domain.before_first_spawn expect_domains with Invalid_argument _ -> expect_domains ()

module Make (Kind : sig
  val kind : int
end)
() =
struct
  type kind
  type nonrec t = kind t

  let free = free
  let to_raw = address
  let of_raw address = adopt Kind.kind address
end
