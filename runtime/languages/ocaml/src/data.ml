(** Data into and out of tensors. *)

open Runtime

open struct
  let dtype_of_kind (type value element) operator : (value, element) Bigarray.kind -> Dtype.t = function
    | Float32 -> Float32
    | Float64 -> Float64
    | Int8_signed -> Int8
    | Int8_unsigned -> Uint8
    | Char -> Uint8
    | Int16_signed -> Int16
    | Int16_unsigned -> Uint16
    | Int32 -> Int32
    | Int64 -> Int64
    | Complex32 -> Complex64
    | Complex64 -> Complex128
    | _ -> Errors.fail Type operator "no dtype has the elements of this kind of Bigarray"

  external reverse_axes : _ Bigarray.Genarray.t -> _ Bigarray.Genarray.t -> unit = "atenbind_reverse_axes"

  let row_major (type layout) (array : (_, _, layout) Bigarray.Genarray.t) : (_, _, Bigarray.c_layout) Bigarray.Genarray.t =
    match Bigarray.Genarray.layout array with
    | C_layout -> array
    | Fortran_layout ->
        let copy = Bigarray.(Genarray.create (Genarray.kind array) c_layout (Genarray.dims array)) in
        reverse_axes array copy;
        copy

  let copy_in data nbytes shape = Internal.tensor_from_data data nbytes (In.items In.int shape) (List.length shape)
  let copy_array array = copy_in (Buffer array) (Bigarray.Genarray.size_in_bytes array)

  let copy_out tensor array =
    Internal.tensor_copy_data tensor (Buffer array) (Bigarray.Genarray.size_in_bytes array);
    array

  let per_dimension read tensor =
    let ndim = Tensor.ndim tensor in
    let numbers = Bigarray.(Array1.create int64 c_layout ndim) in
    read tensor (Ffi.Buffer (Bigarray.genarray_of_array1 numbers)) ndim;
    List.init ndim (fun index -> Out.int numbers.{index})
end

let shape = per_dimension Internal.tensor_shape

(** In elements. *)
let strides = per_dimension Internal.tensor_strides

(** False for a result that the operator left out, such as a gradient that its mask did not ask for. *)
let is_defined tensor = Tensor.to_raw tensor <> 0n

(** Copies the array, with its shape and the dtype of its kind. In either layout, each element keeps its place. *)
let of_bigarray ?(device = Device.cpu) array =
  let dtype = dtype_of_kind "Tensor.of_bigarray" (Bigarray.Genarray.kind array) in
  copy_array (row_major array) (Array.to_list (Bigarray.Genarray.dims array)) dtype device

(** Copies row-major values, stored as [kind]. *)
let of_array ?(device = Device.cpu) ~shape kind values =
  let array = Bigarray.(genarray_of_array1 (Array1.of_array kind c_layout values)) in
  copy_array array shape (dtype_of_kind "Tensor.of_array" kind) device

(** Copies row-major data of any dtype, including those that Bigarray has no kind for. *)
let of_bytes ?(device = Device.cpu) ~shape dtype bytes =
  copy_in (Copy (Bytes.unsafe_to_string bytes)) (Bytes.length bytes) shape dtype device

(** A number, which suits any device and does not widen the dtype of the tensor that it meets. *)
let of_float value = Tensor.from_number (Scalar.float value)

(** Like [of_float]. *)
let of_int value = Tensor.from_number (Scalar.int value)

(** A copy with the tensor's shape. [kind] must match the dtype. *)
let to_bigarray kind tensor =
  let held = Tensor.dtype tensor and wanted = dtype_of_kind "Tensor.to_bigarray" kind in
  if held <> wanted then
    Errors.fail Type "Tensor.to_bigarray"
      (Printf.sprintf "the tensor holds %s, not %s" (Types.Dtype.to_string held) (Types.Dtype.to_string wanted));
  copy_out tensor (Bigarray.Genarray.create kind Bigarray.c_layout (Array.of_list (shape tensor)))

(** The values in row-major order. [kind] must match the dtype. *)
let to_array kind tensor =
  let count = List.fold_left ( * ) 1 (shape tensor) in
  let flat = Bigarray.reshape_1 (to_bigarray kind tensor) count in
  Array.init count (Bigarray.Array1.get flat)

(** The data in row-major order, whatever the dtype. *)
let to_bytes tensor =
  let nbytes = Tensor.nbytes tensor in
  let array = copy_out tensor Bigarray.(Genarray.create char c_layout [| nbytes |]) in
  Bytes.init nbytes (Bigarray.Array1.get (Bigarray.array1_of_genarray array))
