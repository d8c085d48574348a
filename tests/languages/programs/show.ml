(* Values as JSON. *)

open Atenbind

let list each values = "[" ^ String.concat "," (List.map each values) ^ "]"
let option each = Option.fold ~none:"null" ~some:each
let int = string_of_int
let size = int
let uint64 = Printf.sprintf "%Lu"
let float = Printf.sprintf "%.17g"
let bool = string_of_bool
let string text = Printf.sprintf {|{"bytes":%s}|} (list (fun c -> int (Char.code c)) (List.of_seq (String.to_seq text)))
let name to_string value = string (to_string value)

let scalar : Scalar.t -> string = function
  | Bool value -> bool value
  | Int value -> Int64.to_string value
  | Uint value -> uint64 value
  | Float value -> float value
  | Complex { re; im } -> list float [ re; im ]

let tensor t =
  let values each kind = list each (Array.to_list (Tensor.to_array kind t)) in
  if not (Tensor.is_defined t) then "null"
  else
    Printf.sprintf {|{"shape":%s,"values":%s}|}
      (list int (Tensor.shape t))
      (if Tensor.dtype t = Float32 then values float Bigarray.float32 else values Int64.to_string Bigarray.int64)

let show results = print_endline (match results with [ only ] -> only | _ -> list Fun.id results)

let show_failure body =
  try ignore (body ())
  with Error { kind; operator; message } ->
    Printf.printf "{\"error\":%s}\n" (list string [ Error_kind.to_string kind; operator; message ])

let case title body =
  Printf.printf "{\"case\":%S}\n" title;
  show_failure body

let vector kind device values = Tensor.of_array ~device:(Device.parse device) ~shape:[ Array.length values ] kind values
