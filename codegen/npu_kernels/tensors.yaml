Shapes, indexing, dropout and optimisers:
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
    form: copies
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
