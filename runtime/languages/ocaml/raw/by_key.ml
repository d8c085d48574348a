(** A [Cstubs.FOREIGN] that reads each function's type when it is called, and so needs no stubs of its own. *)

open Ctypes

type 'a fn = 'a Ctypes.fn
type 'a return = 'a
type 'a result = 'a
type argument = Argument : 'a typ * 'a -> argument

let ( @-> ) = ( @-> )
let returning = returning

let call (type a) key arguments (returned : a typ) : a =
  let slots = allocate_n int64_t ~count:(1 + List.length arguments) in
  let slot typ index = from_voidp typ (to_voidp (slots +@ index)) in
  List.iteri (fun index (Argument (typ, value)) -> slot typ (index + 1) <-@ value) arguments;
  Atenbind_link.call key (raw_address_of_ptr (to_voidp slots));
  (* A pointer may be all that keeps its memory alive. *)
  ignore (Sys.opaque_identity (slots, arguments));
  match returned with Ctypes_static.Void -> () | _ -> !@(slot returned 0)

let rec gather : type a. int -> argument list -> a fn -> a =
 fun key given -> function
  | Ctypes_static.Function (Ctypes_static.Void, rest) -> fun () -> gather key given rest
  | Ctypes_static.Function (typ, rest) -> fun value -> gather key (Argument (typ, value) :: given) rest
  | Ctypes_static.Returns returned -> call key (List.rev given) returned

let key symbol = int_of_string ("0x" ^ String.sub Digest.(to_hex (string symbol)) 0 12)
let foreign symbol fn = gather (key symbol) [] fn
let foreign_value symbol _ = invalid_arg ("the library exports no variable " ^ symbol)
