Dropout, losses and optimisers:
  npu_dropout_gen_mask:
    does: >-
      A mask with a bit for each element, least significant first and set with probability `1 - p`, padded to 128 bits. It is on `device`, or on the current one; a traced call must give `device`.
    ignored: [dtype, layout, pin_memory]
    random: &mask The mask.
  _npu_dropout_gen_mask:
    does: The same from a seed and an offset. It is the mask that `npu_fusion_attention` uses with them.
    overloads: [Tensor]
    ignored: [self, parallel, sync]
  npu_dropout_do_mask:
    does: Applies such a mask, and scales by `1 / (1 - p)`.
    gradients: [self]
  npu_dropout_backward:
    does: The same for a gradient.
  _npu_dropout:
    does: Dropout, and its mask of bits.
    gradients: [self]
    random: *mask
  _dropout_with_byte_mask:
    does: Dropout, and a mask with a byte for each element.
    gradients: [self]
    random: *mask
  dropout_with_byte_mask:
    does: Dropout, if `train` is set.
    gradients: [self]
    random: *mask
  npu_sim_exponential_:
    does: PyTorch's `exponential_`.
    random: The values.
  npu_random_choice_with_mask:
    does: The positions of up to `count` true entries, shuffled, and which rows hold one. A `count` of 0 takes them all.
    random: The order, unless a seed is given.
  npu_apply_adam:
    does: One step of TensorFlow's Adam, on `var`, `m` and `v`. The powers are those of this step.
    overloads: [out]
    ignored: [use_locking]
  npu_apply_adam_w:
    does: One step of AdamW. The powers are those of the step before.
    overloads: [out]
    guesses: ["With `amsgrad`, `max_grad_norm` is read but not updated."]
  npu_bert_apply_adam:
    does: One step of BERT's Adam, which has weight decay and no bias correction.
    overloads: [out]
    unsupported: ["`adam_mode` 1, and `step_size`."]
    guesses: ["The gradient is divided by `global_grad_norm / max_grad_norm` where that is above 1."]
  npu_alloc_float_status:
    does: Eight zeros, for the next two operators.
  npu_get_float_status:
    does: Eight int32 values, of which the first is 1 if a result has saturated since the flag was cleared.
  npu_clear_float_status:
    does: Clears that flag, and returns eight zeros.
  npu_cross_entropy_loss:
    does: PyTorch's `cross_entropy`, of shape (1,) if reduced, and the log-probabilities. Two empty tensors follow.
    gradients: [input]
    unsupported: [The z-loss.]
  npu_cross_entropy_loss_backward:
    does: Its gradient, from those log-probabilities.
    unsupported: [The z-loss.]
  npu_fused_linear_online_max_sum:
    does: Over one rank's part of the vocabulary, the maximum and the sum of `input @ weight.T`, and the target's logit.
    guesses: [The mask's bits come least significant first.]
  npu_fused_cross_entropy_loss_with_max_sum:
    does: The loss and the softmax, from those values reduced over the ranks.
    unsupported: ["`label_smoothing`, `input` and `weight`."]
  npu_fused_linear_cross_entropy_loss_with_max_sum_backward:
    does: This rank's gradients of `input` and `weight`.
    unsupported: ["`label_smoothing`."]
  _amp_foreach_non_finite_check:
    {does: Whether a gradient is not finite or the overflow flag was set. It clears the flag., opcheck: The result depends on the values.}
  _npu_silent_check:
    does: 1 if `val` is not finite, or it or its jump passes the first limit; 2 for the second; else 0. It keeps the last value and the extremes.
    guesses: ["The jump is the rise over the span of the extremes.", &stops "A fault zeroes `input_grad` and keeps the state, unless `npu_asd_detect` is 1. A card may stop the job."]
  _npu_silent_check_v2: {does: "The same, and it counts the steps.", guesses: [*stops]}
  _npu_silent_check_v3:
    {does: The same against multiples of a moving average., ignored: [max], guesses: [The average is corrected as Adam's is., *stops]}
