Shapes, indexing and casts:
  npu_transpose:
    does: A contiguous copy with permuted axes.
    overloads: [default, out]
    ignored: [require_contiguous]
  npu_confusion_transpose:
    does: A permutation and a reshape, in either order.
    gradients: [self]
  npu_slice:
    does: A copy of `size` entries from `offsets` on each axis.
    overloads: [default, out]
    guesses: [A size of -1 reaches to the end.]
  npu_indexing:
    does: A copy of a strided slice.
    overloads: [default, out]
    guesses: [The masks act as in TensorFlow's StridedSlice.]
  npu_pad:
    does: Pads with zeros. The first axis comes first in `paddings`, unlike in PyTorch.
  npu_one_hot:
    does: A float32 one-hot axis of size `depth`, at position `num_classes`. A `depth` of -1 fits the largest index.
  npu_max:
    does: The maximum along `dim` and its int32 index.
    overloads: [dim]
    gradients: [self]
    guesses: [A tie goes to the first index.]
  npu_scatter_nd_update:
    does: A copy of `self` with `updates` at `indices`.
    same_as: npu_scatter_nd_update_
    adapter: copies
    guesses: &duplicates [Which of two updates to one index wins is unspecified.]
  npu_scatter_nd_update_:
    does: The same in place.
    guesses: *duplicates
    indexed: [self]
  npu_stride_add:
    does: Adds two windows of `16 * c1_len` channels.
    guesses: [The offsets count blocks of 16 channels.]
  npu_sign_bits_pack:
    does: One bit for each value, set where it is not negative, least significant first.
  npu_sign_bits_unpack:
    does: +1 for each set bit and -1 for each clear one.
  npu_min:
    does: The minimum along `dim` and its int32 index.
    overloads: [dim]
    gradients: [self]
    guesses: [A tie goes to the first index.]
  npu_reshape:
    does: A reshaped copy.
    overloads: [default, out]
    ignored: [can_refresh]
  npu_broadcast:
    does: A broadcast copy.
    overloads: [default, out]
  npu_sort_v2:
    does: The sorted values, without their indices.
    overloads: [default, out]
  npu_dtype_cast:
    does: A copy in another dtype.
    gradients: [self]
    unsupported: ["8-bit and 4-bit float types, and an `input_dtype` that reinterprets `self`."]
  _npu_dtype_cast:
    does: The same.
    gradients: [self]
  npu_dtype_cast_:
    does: Copies `src` into `self`.
  one_:
    does: Fills with ones.
  reverse:
    does: PyTorch's `flip`.
  npu_gather_sparse_index:
    does: The rows of a matrix at `index`, as an embedding takes them.
    gradients: [input]
  _npu_index_add_:
    does: PyTorch's `index_add_` along the first axis.
  _npu_index_add:
    does: The same on a copy.
    same_as: _npu_index_add_
    adapter: copies
  repeat_interleave_backward_int:
    does: The gradient of `repeat_interleave` with one count.
  repeat_interleave_backward_tensor:
    does: The same with a count for each entry.
  npu_prefetch:
    does: Checks its arguments and counts as a read of `self`. On a card it fills a cache, which changes no value.
    ignored: [dependency]
  npu_dtype_cast_backward: {does: A gradient in the dtype of the input.}
  _npu_dtype_cast_backward: {does: The same.}
  npu_confusion_transpose_backward: {does: "Undoes `npu_confusion_transpose`. It takes the input's shape, and the opposite of `transpose_first`."}
  npu_view_copy: {does: Copies `other` into `self`., ignored: [non_blocking]}
  npu_stride_copy: {does: A copy of `as_strided`., overloads: [default, out], unsupported: [Reading the storage before or after `self`.]}
  npu_transpose_trans_contiguous: {does: "`npu_transpose`.", overloads: [out], same_as: npu_transpose}
  npu_indexing_trans_contiguous: {does: "`npu_indexing`.", overloads: [out], same_as: npu_indexing}
  npu_scatter: {does: A copy with one update in each line along `dim`.}
  npu_masked_fill_range:
    {does: "Fills row n from `start[k, n]` to `end[k, n]` along `axis` with `value[k]`.", guesses: [Along the first axis there is one row.]}
  npu_hans_encode:
    does: Puts each float's low bytes in `mantissa` and its high byte in `fixed`, then `var`. With `statistic`, `pdf` counts the high bytes.
    overloads: [out]
    ignored: [reshuff]
    guesses: [Nothing is compressed. What a card has encoded cannot be decoded.]
  npu_hans_decode: {does: Undoes that., overloads: [out], ignored: [reshuff]}
