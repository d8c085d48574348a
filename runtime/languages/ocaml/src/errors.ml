open Types

exception Error of { kind : Error_kind.t; operator : string; message : string }

let () = Printexc.register_printer (function Error { message; _ } -> Some message | _ -> None)
let fail kind operator cause = raise (Error { kind; operator; message = operator ^ ": " ^ cause })

(* The exceptions of callbacks on their way through the library, by token. One that libtorch dropped
   reaches no caller, so only the latest are kept. *)
let pending : (int64 * (exn * Printexc.raw_backtrace)) list Atomic.t = Atomic.make []
let last_token = Atomic.make 0

let rec update change =
  let before = Atomic.get pending in
  if Atomic.compare_and_set pending before (change before) then before else update change

let send_back raised backtrace =
  let token = Int64.of_int (Atomic.fetch_and_add last_token 1 + 1) in
  ignore (update (fun older -> (token, (raised, backtrace)) :: List.filteri (fun i _ -> i < 255) older));
  token

let raise_from code operator message token =
  let kind = try Error_kind.of_int code with Failure _ -> Error_kind.Runtime in
  match List.assoc_opt token (update (List.remove_assoc token)) with
  | Some (raised, backtrace) -> Printexc.raise_with_backtrace raised backtrace
  | None -> raise (Error { kind; operator; message })
