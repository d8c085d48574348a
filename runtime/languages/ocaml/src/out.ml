(** From the results of a call to OCaml's values. *)

let bool value = value <> 0
let option handle = if Handle.address handle = 0n then None else Some handle

let int value =
  let narrowed = Int64.to_int value in
  if Int64.of_int narrowed <> value then
    Errors.fail Value "atenbind" (Printf.sprintf "the result %Ld does not fit OCaml's int" value);
  narrowed

let scalar (kind, integer, re, im) : Scalar.t =
  match Types.Scalar_kind.of_int kind with
  | Bool -> Bool (integer <> 0L)
  | Int -> Int integer
  | Uint -> Uint integer
  | Float -> Float re
  | Complex -> Complex { re; im }

(* [List.map] overflows the stack on a long list. *)
let list each values = List.rev (List.rev_map each values)

let print formatter text =
  let text = try text () with Errors.Error { message; _ } -> "<" ^ message ^ ">" in
  Format.fprintf formatter "@[<v>%a@]" Format.(pp_print_list pp_print_string) (String.split_on_char '\n' text)
