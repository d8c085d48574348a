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
    does: Packs eight values in -8..7 into each int32.
    ignored: [inner_k_tiles]
