(** What one call needs while it lasts: C memory for its lists and results, and a hold on what C has borrowed, since the
    collector may run during the call. *)

type t = { start : nativeint; mutable used : int; mutable kept : Obj.t list; memory : char C.ptr }

let capacity = 1024

(* A call takes the spare frame and puts it back. One on another thread, or from a finaliser, then makes its own. *)
let spare : t option Atomic.t = Atomic.make None

let enter () =
  match Atomic.exchange spare None with
  | Some frame -> frame
  | None ->
      let memory = C.allocate_n C.char ~count:capacity in
      { start = C.raw_address_of_ptr (C.to_voidp memory); used = 0; kept = []; memory }

let leave frame result =
  frame.used <- 0;
  frame.kept <- [];
  Atomic.set spare (Some frame);
  result

let keep frame value = frame.kept <- Obj.repr value :: frame.kept

let room frame typ count =
  let offset = frame.used in
  let used = (offset + (C.sizeof typ * count) + 7) land -8 in
  if used <= capacity then begin
    frame.used <- used;
    C.from_voidp typ (C.ptr_of_raw_address (Nativeint.add frame.start (Nativeint.of_int offset)))
  end
  else
    let memory = C.allocate_n typ ~count in
    keep frame memory;
    memory

let scalars frame count = C.to_voidp (room frame C.Scalar_struct.t count)
