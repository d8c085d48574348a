Norms:
  npu_rms_norm:
    does: RMS norm over the axes of `gamma`. Also returns the float32 reciprocal of the RMS.
    gradients: [self, gamma]
  npu_add_rms_norm:
    does: "`npu_rms_norm` of `x1 + x2`, followed by that sum."
  npu_group_norm_silu:
    does: Group norm, then SiLU. Also returns each group's mean and reciprocal deviation.
