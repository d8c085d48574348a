(** A call of the library, described as data. ffi_stubs.c has the same constructors in the same order. *)

(** What C writes, and the OCaml value that it becomes. *)
type result =
  | As_int32  (** [int] *)
  | As_int64  (** [int64] *)
  | As_float  (** [float] *)
  | As_scalar  (** The fields of an ab_scalar, as a tuple. *)
  | As_text  (** [string] *)
  | As_lent_text  (** [string], from memory that is not ours to free. *)
  | As_handle of int  (** A [Handle.t] of that kind. *)

(** One C parameter, unless said otherwise. A [string] in front is the argument's name, for errors. *)
type argument =
  | Null  (** Or zero, of any type. *)
  | Code of int  (** A bool, an enum or a length. *)
  | Device of int
  | Int32 of string * int
  | Int of int
  | Int64 of int64
  | Float of float
  | Scalar of int * int64 * float * float  (** The fields of an ab_scalar, which is only ever an item. *)
  | Text of string * string
  | Copy of string  (** A pointer to a copy of the bytes, since the collector may move a string during the call. *)
  | Buffer : _ Bigarray.Genarray.t -> argument
  | Handle : string * _ Handle.t -> argument
  | Items of argument list  (** A pointer to an array. *)
  | Pair of argument * argument  (** Two parameters. *)
  | Room of result * int  (** A pointer to that many results. *)
  | List_room of result  (** Two parameters, for a list and its length. *)
  | Returned of result  (** No parameter: the function returns this rather than an error. *)

(** Whether other threads and domains may go on during a call. Giving up the runtime lock takes time, and getting it
    back from a busy thread takes far more, so a call that is sure to be short keeps it. *)
type duration =
  | Short
  | By_size  (** Short if its tensors are on the CPU, and their sizes and its numbers have a small product. *)
  | Long

external run : duration -> string -> int -> argument list -> 'results = "atenbind_run"
(** Takes the function's name for errors, and its key. Gives [()], the one result, or a tuple of the results in the
    order of their rooms. As with any [external], it is the caller that knows their type. *)

let () = Callback.register "atenbind.fail" Errors.raise_from
