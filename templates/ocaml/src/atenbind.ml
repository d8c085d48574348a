(** Every PyTorch operator, on the CPU or a simulated Ascend NPU. *)

(** [message] is the operator's name, a colon and the cause. *)
exception Error = Errors.Error

include Types
include Runtime
module Ops = Ops
module Scalar = Scalar

module Tensor = struct
  include Tensor
  include Data
end

open struct
  module Raw = Atenbind_raw.Runtime

  let with_setting get set value body =
    let before = get () in
    set value;
    Fun.protect ~finally:(fun () -> set before) body
end

(** atenbind's release. *)
let version () = Errors.copy_text (Raw.stubs_version ())

(** The PyTorch release that the library was compiled against. *)
let torch_version () = Errors.copy_text (Raw.stubs_torch_version ())

(** How many tensor, generator, storage and stream handles are out and not yet freed. *)
let live_handles () = Int64.to_int (Raw.stubs_live_handles ())

(** {1 Modes of the calling thread, which are restored when the function returns or raises} *)

let grad_enabled () = Raw.stubs_grad_enabled () <> 0
let inference_enabled () = Raw.stubs_inference_enabled () <> 0

let with_grad_enabled enabled body =
  with_setting Raw.stubs_grad_enabled Raw.stubs_set_grad_enabled (Bool.to_int enabled) body

let no_grad body = with_grad_enabled false body

(* Leaving inference mode turns grad mode on, so that is restored around it. *)
let inference_mode body =
  no_grad (fun () -> with_setting Raw.stubs_inference_enabled Raw.stubs_set_inference_enabled 1 body)

(** Runs the function with that npu as the current one. *)
let with_device device body = with_setting Npu.current_device (fun device -> Npu.set_device ~device ()) device body

(** Runs the function with the stream, and its device, as the current ones. *)
let with_stream stream body =
  with_device (Stream.device_index stream) (fun () ->
      with_setting (fun () -> Stream.current ()) Stream.set_current stream body)
