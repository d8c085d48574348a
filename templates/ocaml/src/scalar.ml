(** A number of any of PyTorch's kinds. *)
type t =
  | Bool of bool
  | Int of int64
  | Uint of int64  (** The bits of an unsigned integer. *)
  | Float of float
  | Complex of Complex.t

let int value = Int (Int64.of_int value)
let float value = Float value
