(** From OCaml's values to the arguments of a call. *)

open Ffi

let bool value = Code (Bool.to_int value)
let enum to_int value = Code (to_int value)
let flags to_int values = Code (List.fold_left (fun bits flag -> bits lor to_int flag) 0 values)
let device value = Device (Types.Device.to_int value)
let int32 name value = Int32 (name, value)
let int value = Int value
let int64 value = Int64 value
let float value = Float value
let text name value = Text (name, value)
let handle name value = Handle (name, value)

let scalar_item (value : Scalar.t) =
  let fields kind integer real imag = Scalar (Types.Scalar_kind.to_int kind, integer, real, imag) in
  match value with
  | Bool value -> fields Bool (Int64.of_int (Bool.to_int value)) 0. 0.
  | Int value -> fields Int value 0. 0.
  | Uint value -> fields Uint value 0. 0.
  | Float value -> fields Float 0L value 0.
  | Complex { re; im } -> fields Complex 0L re im

let scalar value = Items [ scalar_item value ]

(* [List.map] overflows the stack on a long list. *)
let items each values = Items (List.rev (List.rev_map each values))
let list each values = Pair (items each values, Code (List.length values))

(** {1 Each has its own way to say None} *)

let optional_pointer each = function None -> Null | Some value -> each value
let optional_enum each = function None -> Code (-1) | Some value -> each value
let optional_number each = function None -> Pair (Null, Code 1) | Some value -> Pair (each value, Code 0)
let optional_list each = function None -> Pair (Null, Code (-1)) | Some values -> list each values
