Activations and softmaxes:
  fast_gelu:
    does: "`x * sigmoid(1.702 x)`."
    gradients: [self]
  npu_fast_gelu:
    does: The same as `fast_gelu`.
    same_as: fast_gelu
    gradients: [self]
  npu_gelu:
    does: PyTorch's `gelu`.
    gradients: [self]
  npu_geglu:
    does: Halves `dim` into A and B, and returns `A * gelu(B)` and `gelu(B)`. `approximate` 0 is erf and 1 is tanh.
    gradients: [self]
    guesses: ["`activate_left` swaps A and B."]
  npu_swiglu:
    does: Halves `dim` into A and B, and returns `silu(A) * B`.
    gradients: [self]
  npu_clipped_swiglu:
    does: SwiGLU with both halves clamped to `limit`, a slope `alpha` in the sigmoid and `bias` added to B.
    guesses: ["Rows beyond the sum of `group_index`, undefined on hardware, are zero."]
  npu_scaled_masked_softmax:
    does: Softmax of `x * scale` with masked entries at -10000. The last two sizes are multiples of 32, up to 4096.
    gradients: [x]
    unsupported: ["`fixed_triu_mask=True`."]
  npu_softmax_cross_entropy_with_logits:
    does: Each row's cross entropy against soft labels.
    gradients: [self]
  npu_dropout_with_add_softmax:
    does: Returns a mask with a byte for each element, `softmax(x1 + alpha * self)`, and that after dropout.
    gradients: [self, x1]
    through: [2]
    random: The dropout.
    opcheck: torch's check of gradients cannot add floats to a first result that is an integer.
    unsupported: ["A `dim` other than the last."]
  npu_silu:
    does: PyTorch's `silu`.
    gradients: [self]
  npu_silu_:
    does: The same in place.
  npu_mish:
    does: PyTorch's `mish`.
    gradients: [self]
  npu_gelu_mul:
    does: Halves the last axis into A and B, and returns `gelu(A) * B`.
  npu_gelu_backward:
    does: The gradient of `npu_gelu`.
  npu_fast_gelu_backward:
    does: The gradient of `npu_fast_gelu`.
  npu_swiglu_backward:
    does: The gradient of `npu_swiglu`.
  npu_scaled_masked_softmax_backward:
    does: The gradient of `npu_scaled_masked_softmax`, from its result.
    unsupported: ["`fixed_triu_mask=True`."]
  npu_attn_softmax_:
    does: Softmax along the last axis, in place.
  npu_attn_softmax_backward_:
    does: Replaces those probabilities with the gradient of their logits, given that of `self @ values`.
  npu_masked_softmax_with_rel_pos_bias:
    does: Softmax of `x * scale_value`, plus a mask for each window and a bias for each head, as in Swin.
    ignored: [inner_precision_mode]
