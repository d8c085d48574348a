(** Files that are held in a string. *)

(** As [weights_load], from the bytes of a file. *)
let weights_load_bytes ?device data = Internal.weights_load_bytes ?device (Copy data) (String.length data)

module Of_program = struct
  (** As [load], from the bytes of a file. [name] is one of [names_in_bytes]. *)
  let load_bytes ?name ?device ?allow_code data =
    Internal.program_load_bytes ?name ?device ?allow_code (Copy data) (String.length data)

  (** As [names], from the bytes of a file. *)
  let names_in_bytes data = Internal.program_names_in_bytes (Copy data) (String.length data)
end
