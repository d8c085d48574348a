Convolution:
  npu_conv3d:
    does: PyTorch's `conv3d`.
    overloads: [default, out]
  npu_deformable_conv2d:
    does: Deformable convolution, and its samples. `offset` holds all x shifts, all y shifts, then all multipliers.
    gradients: [input, weight, offset, bias]
  npu_conv2d:
    does: PyTorch's `conv2d`.
    overloads: [default, out]
  npu_convolution:
    does: "`conv2d` or `conv3d`, by the rank of `input`."
    gradients: [input, weight, bias]
  npu_convolution_transpose:
    does: "`conv_transpose2d` or `conv_transpose3d`, likewise."
    gradients: [input, weight, bias]
  npu_conv_transpose2d:
    does: The same, without a gradient.
    same_as: npu_convolution_transpose
  npu_quant_conv2d:
    does: "`(conv2d(input, weight) + bias) * scale` on int8, with a packed scale and a float16 result."
    unsupported: ["`offset`, and 8-bit float types."]
    guesses: ["`offset_x` is the value of the padding."]
