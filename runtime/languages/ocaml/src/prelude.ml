(** The whole library but its exception, whose name would hide [Result]'s constructor. *)

include Types
include Runtime
module Index = Indexing.Index
module Ops = Ops
module Scalar = Scalar

module Tensor = struct
  include Methods.All
  include Tensor
  include Data
  include Indexing.Of_tensor

  (** Calls the hook with each gradient of the tensor, which a tensor that it returns replaces. Gives the number for
      [remove_hook]. *)
  let on_gradient tensor hook = Closures.using (Typed_closures.gradient_hook hook) (register_hook tensor)

  (** Arithmetic and indexing, for a local [open]: [Tensor.Infix.((f 2. * x) + y.%{At 0; From 1})]. *)
  module Infix = struct
    include Methods.Infix
    include Indexing.Infix

    let f = of_float
    let i = of_int
  end
end

open struct
  let with_setting get set value body =
    let before = get () in
    set value;
    Fun.protect ~finally:(fun () -> set before) body
end

(** {1 Modes of the calling thread, which are restored when the function returns or raises} *)

let with_grad_enabled enabled body = with_setting grad_enabled set_grad_enabled enabled body

let no_grad body = with_grad_enabled false body

(* Leaving inference mode turns grad mode on, so that is restored around it. *)
let inference_mode body = no_grad (fun () -> with_setting inference_enabled set_inference_enabled true body)

(** Runs the function with that npu as the current one. *)
let with_device device body = with_setting Npu.current_device (fun device -> Npu.set_device ~device ()) device body

(** Runs the function with the device as the one that its type means when given no index, for any type of device. *)
let with_current_device device body = with_setting (fun () -> Device.current device) Device.set_current device body

(** Runs the function with the stream, and its device, as the current ones. *)
let with_stream stream body =
  let device = Stream.device stream in
  with_current_device device (fun () ->
      with_setting (fun () -> Device.current_stream device) Stream.set_current stream body)

open struct
  let with_autocast device dtype body =
    let was_enabled, before = autocast_get device in
    autocast_set ?dtype device (Option.is_some dtype);
    Fun.protect ~finally:(fun () -> autocast_set ~dtype:before device was_enabled) body
end

(** Runs the function with the operators on this type of device in the dtype where that is safe. *)
let autocast device dtype body = with_autocast device (Some dtype) body

(** Runs the function with autocast off for this type of device. *)
let no_autocast device body = with_autocast device None body

(** {1 Functions that the library calls. Their exceptions come back out of the call that led to them} *)

module Closure = struct
  include Closure
  include Typed_closures

  (** A closure that handles its [Call] itself, unlike those above. *)
  let create = Closures.create
end

module Backward = struct
  (** What the backward of a [custom_function] is given: the gradient of each output, and for each input whether its
      gradient is wanted. *)
  type t = { gradients : Tensor.t list; saved : Tensor.t list; needs_gradient : bool list }
end

(** A function of the inputs with a derivative of your own. [forward] runs with autograd off, and returns the outputs
    and the tensors to save. [backward] returns the gradient of each input. It can be differentiated in turn if what was
    saved are inputs and outputs. *)
let custom_function inputs ~forward ~(backward : Backward.t -> Tensor.t option list) =
  let outputs, saved = no_grad forward in
  let body gradients saved needs_gradient = backward { gradients; saved; needs_gradient } in
  Closures.using (Closure.custom_backward body) (fun closure ->
      autograd_function ~saved:(List.map Option.some saved) inputs outputs closure)

(** Sends libtorch's warnings to the function. [set_warning_handler ()] sends them to standard error again. *)
let on_warning receive =
  Closures.using (Closure.warning_handler receive) (fun handler -> set_warning_handler ~handler ())

(** {1 Tensors by name, and their files} *)

module Value = struct
  include Value

  (** A dict of the tensors. *)
  let from_weights weights = from_tensors (List.map fst weights) (List.map snd weights)

  (** A dict with strings for keys, such as a checkpoint. *)
  let from_entries entries = from_dict (List.map (fun (key, _) -> from_string key) entries) (List.map snd entries)

  (** What [tensors] gives, as pairs. *)
  let weights value =
    let names, tensors = tensors value in
    List.combine names tensors
end

let weights_load_bytes = In_memory.weights_load_bytes

open struct
  let take_weights contents = Fun.protect ~finally:(fun () -> Value.free contents) (fun () -> Value.weights contents)
end

(** Every tensor of a safetensors file, a sharded model's index, a file of [torch.save], an [.ot] or an [.npz]. *)
let load ?device path = take_weights (weights_load ?device path)

(** As [load], from the bytes of a file. *)
let load_bytes ?device data = take_weights (weights_load_bytes ?device data)

(** The bytes that [save] would write to a file with this suffix. *)
let save_bytes weights suffix =
  let contents = Value.from_weights weights in
  let saved = Fun.protect ~finally:(fun () -> Value.free contents) (fun () -> weights_save_bytes contents suffix) in
  Fun.protect ~finally:(fun () -> Tensor.free saved) (fun () -> Bytes.unsafe_to_string (Tensor.to_bytes saved))

(** Writes the format that the suffix names: [.safetensors], [.npz], or [.pt] for [torch.load]. *)
let save weights path =
  let contents = Value.from_weights weights in
  Fun.protect ~finally:(fun () -> Value.free contents) (fun () -> weights_save path contents)

(** {1 Programs} *)

module Program = struct
  include Program
  include In_memory.Of_program

  (** What [parameters] gives, by name. *)
  let named_parameters program = List.combine (parameter_names program) (parameters program)

  (** What [buffers] gives, by name. *)
  let named_buffers program = List.combine (buffer_names program) (buffers program)
end

open struct
  (* One handler covers both steps, since Sys.Break can arrive between them. A recording that could not begin is not
     cancelled: if there is one, it is that of a caller. *)
  let recording start finish =
    let is_ours = ref true in
    try
      (try start ()
       with Errors.Error _ as error ->
         is_ours := false;
         raise error);
      finish ()
    with error ->
      if !is_ours then record_cancel ();
      raise error
end

(** Runs the function once, and gives the operators that it called on this thread as a program of the inputs. Other
    tensors that they use become its weights, which [record_name] names. Reading a value is an error, unless
    [freeze_reads] allows what follows from it to be fixed. *)
let record ?freeze_reads inputs body =
  recording (fun () -> record_begin ?freeze_reads inputs) (fun () -> record_end (body ()))

(** As [record], with the nested inputs and results of [Program.call]. *)
let record_call ?args ?kwargs ?freeze_reads body =
  recording (fun () -> record_begin_call ?args ?kwargs ?freeze_reads ()) (fun () -> record_end_call (body ()))
