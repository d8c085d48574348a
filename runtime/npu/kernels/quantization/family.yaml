Quantisation:
  npu_quantize:
    does: Rounds `x / scales + zero_points`, or `x * scales + zero_points` without `div_mode`, and saturates.
  npu_anti_quant:
    does: "`(x + offset) * scale`, from int8 or packed int4."
  npu_dynamic_quant:
    does: Symmetric quantisation with a scale for each row, channel or tensor. A2 cards have only `pertoken`.
    unsupported: &dynamic ["`dst_type_max`, and 8-bit float types."]
    guesses: [A row of zeros has scale 0 and stays zero.]
  npu_dynamic_quant_asymmetric:
    does: The same with an offset, so that `x` is about `(y - offset) * scale`.
    unsupported: *dynamic
    guesses: [A constant row has scale 1.]
  npu_group_quant:
    does: Rounds `x * scale + offset` with one row of `scale` for each group of rows.
  npu_convert_weight_to_int4pack:
    does: Packs the low four bits of eight values into each int32.
    ignored: [inner_k_tiles]
  npu_trans_quant_param:
    does: Packs the top 19 bits of a float32 scale, and a 9-bit offset, into an int64.
  atb::_npu_quantize_per_tensor:
    does: Writes `round(x / scale) + zero_point` into `y`. An empty `zero_point` is none.
  npu_dynamic_block_quant:
    does: Symmetric int8 quantisation with a scale for every 128 values of a row.
    unsupported: ["Other block sizes, `dst_type_max`, and 8-bit float types."]
    guesses: ["`min_scale` is a lower bound of the scale."]
  npu_kronecker_quant:
    does: "FlatQuant: quantises `kronecker_p1 @ x @ kronecker_p2` to int4, with a scale for each matrix, times `clip_ratio`."
    unsupported: ["`dst_type_max`, and 4-bit float types."]
  npu_swiglu_quant:
    does: >-
      SwiGLU times each group's `smooth_scales`, rounded with `offsets` (`quant_mode` 0) or by a scale for each row (1).
      That scale is the factor applied, 127 over the largest value.
    guesses: &spare ["Rows past the last group, and the scales of `quant_mode` 0, are zero."]
  npu_dequant_swiglu_quant:
    does: >-
      SwiGLU of `(x + bias) * weight_scale * activation_scale`, clipped with `swiglu_mode` 1 or 2. `quant_mode` 0 divides by
      `quant_scale`; 1 multiplies by it, and finds a scale for each row.
    unsupported: ["`round_mode`, an `activate_dim` other than the last, and 8-bit float types."]
    guesses: *spare
  npu_rotate_quant:
    does: Multiplies each run of a row by `rotation`, then quantises with a scale for each row.
    unsupported: ["`alpha`, `round_mode`, `scale_alg`, `dst_type_max`, `transpose_y`, and 8-bit and 4-bit float types."]
  _quantize_per_channel_impl: {does: "The rounded `inputs / scales + zero_points`, along `axis`.", overloads: [out]}
  _quantize_per_tensor_impl: {does: The same with one scale., overloads: [out]}
  npu_dequant_bias: {does: "`(x + an int32 bias) * weight_scale * activation_scale + a floating bias`."}
  npu_ifmr: {does: "The int8 scale and offset with the least squared error, searched around the range between two percentiles."}
