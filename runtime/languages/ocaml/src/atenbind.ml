(** Every PyTorch operator, on the CPU, an accelerator or a simulated Ascend NPU.

    {[
      open Atenbind.Prelude

      let () =
        let x = Tensor.requires_grad_ (Tensor.randn ~size:[ 2; 3 ] ()) in
        Tensor.backward (Tensor.sum (Tensor.relu x));
        Option.iter (Format.printf "%a@." Tensor.pp) (Tensor.grad x)
    ]}

    [Tensor] has the operators that models are written in, and [Ops] has every one. An argument with a default is
    optional. The collector frees handles, and a call that fails raises {!Error}. *)

(** [message] is the operator's name, a colon and the cause. *)
exception Error = Errors.Error

include Prelude

(** Open this rather than [Atenbind] to keep [Error] for [result]. The exception is then [Atenbind.Error]. *)
module Prelude = Prelude
