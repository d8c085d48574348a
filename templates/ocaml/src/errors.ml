open Types
module Raw = Atenbind_raw.Runtime

exception Error of { kind : Error_kind.t; operator : string; message : string }

let () = Printexc.register_printer (function Error { message; _ } -> Some message | _ -> None)
let fail kind operator cause = raise (Error { kind; operator; message = operator ^ ": " ^ cause })
let copy_text = C.(coerce (ptr char) string)

let check error =
  if not (C.is_null error) then begin
    let code = Raw.stubs_error_get_kind error in
    let operator = copy_text (Raw.stubs_error_operator error) in
    let message = copy_text (Raw.stubs_error_message error) in
    Raw.stubs_error_free error;
    let kind = try Error_kind.of_int code with Failure _ -> Error_kind.Runtime in
    raise (Error { kind; operator; message })
  end
