(* The raw layer, with handles that pass to and from the safe one. *)

open Ctypes
open Atenbind_raw
module Tensor = Atenbind.Tensor

let () =
  let x = Tensor.of_array ~shape:[ 2 ] Bigarray.float32 [| 1.; 2. |] and room = allocate (ptr void) null in
  let lent = ptr_of_raw_address (Tensor.to_raw x) in
  assert (is_null (Stubs_aten.stubs_add_tensor room lent lent null));
  let sum = Tensor.of_raw (raw_address_of_ptr !@room) in
  Array.iter (Printf.printf "%g ") (Tensor.to_array Bigarray.float32 sum);

  assert (is_null (Stubs_aten.stubs_logit room lent 0.25 0));
  Printf.printf "%.4f " (Tensor.to_array Bigarray.float32 (Tensor.of_raw (raw_address_of_ptr !@room))).(0);

  let error = Stubs_aten.stubs_add_tensor room null lent null in
  Printf.printf "%s " (coerce (ptr char) string (Runtime.stubs_error_operator error));
  Runtime.stubs_error_free error;
  Printf.printf "%d" (Runtime.stubs_abi_version ());
  Tensor.free x
