Norms:
  npu_rms_norm:
    does: RMS norm over the axes of `gamma`. Also returns the float32 reciprocal of the RMS.
    gradients: [self, gamma]
  npu_add_rms_norm:
    does: "`npu_rms_norm` of `x1 + x2`, followed by that sum."
  npu_group_norm_silu:
    does: Group norm, then SiLU. Also returns each group's mean and reciprocal deviation.
  npu_gemma_rms_norm:
    does: "`npu_rms_norm` with `gamma + 1`."
  npu_rms_norm_backward:
    does: The gradients of `npu_rms_norm`. That of `gamma` is float32.
  npu_add_rms_norm_cast:
    does: "`npu_add_rms_norm`, after a float32 copy of its first result."
  npu_add_rms_norm_v2:
    does: Puts the norm of `x1 + x2` into `x1` and the sum into `x2`, and returns the reciprocal of the RMS.
  npu_add_rms_norm_v2_functional:
    does: The same on copies, which it also returns.
    same_as: npu_add_rms_norm_v2
    adapter: copies
  npu_rms_norm_quant:
    does: Rounds `(rms_norm(x) + beta) / scale + offset` to int8 or int4.
    guesses: &divides ["It divides by `scale`, as upstream's test does. Upstream's documentation multiplies."]
  atb::_npu_quant_rms_norm:
    does: The same into `output`.
    guesses: *divides
  npu_add_rms_norm_quant:
    does: The norm of `x1 + x2` plus `beta`, quantised by one or two sets of parameters, and the sum.
    ignored: [axis]
    guesses: ["Without `scales2` the second result, undefined on hardware, is zero."]
  npu_add_rms_norm_dynamic_quant:
    does: The same with a scale for each row. Returns both results, the sum and both scales; those not wanted are scalars.
  npu_group_norm_swish:
    does: Group norm, then `y * sigmoid(swish_scale * y)`, with the statistics.
    gradients: [input, weight, bias]
  npu_layer_norm_eval:
    does: PyTorch's `layer_norm`.
  npu_add_layer_norm:
    does: Layer norm of `x1 + x2`, its mean and reciprocal deviation, and the sum, which is zero without `additional_output`.
    gradients: [x1, x2, gamma, beta]
    through: [0, 3]
  npu_add_layer_norm_backward:
    does: Its four gradients.
  npu_deep_norm:
    does: The mean, the reciprocal deviation and the layer norm of `alpha * x + gx`.
    gradients: [x, gx, beta, gamma]
    through: [2]
  npu_deep_norm_backward:
    does: Its four gradients.
  batch_norm_reduce:
    does: Each channel's sum and sum of squares.
    ignored: [eps]
  batch_norm_gather_stats_update:
    does: The mean and the inverse deviation from each rank's sums (`mean`) and sums of squares (`invstd`). It updates the running ones.
    writes: [running_mean, running_var]
  npu_layernorm_grad: {does: A layer norm's three gradients.}
  npu_group_norm_swish_grad: {does: The gradients of `npu_group_norm_swish`. The last two are zero if the mask leaves them out.}
  npu_normalize_batch: {does: "Standardises each entry by its first `seq_len` steps, for each feature or, with type 1, for all."}
