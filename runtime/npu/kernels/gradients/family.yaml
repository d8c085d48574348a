Steps of upstream's autograd:
  npu_convolution_backward:
    does: The gradients of a convolution's input, weight and bias. One that the mask leaves out is empty.
  npu_conv2d_backward: {does: The same., same_as: npu_convolution_backward}
  npu_conv3d_backward: {does: The same.}
  slow_conv_dilated2d_backward: {does: "The same, with one group."}
  npu_conv_transpose2d_backward: {does: The same for a transposed convolution.}
  npu_conv_transpose3d_backward: {does: The same., same_as: npu_conv_transpose2d_backward}
  npu_convolution_transpose_backward: {does: The same.}
  slow_conv_transpose2d_backward: {does: "The same, with one group."}
  npu_linear_backward: {does: The gradients of `npu_linear`'s input and weight.}
  kl_div_backward: {does: The gradient of `kl_div`'s input.}
  kl_div_target_backward: {does: That of its target.}
  l1_loss_backward: {does: The gradient of `l1_loss`'s input.}
  npu_binary_cross_entropy_with_logits_backward: {does: The gradient of that loss's logits.}
  npu_softmax_cross_entropy_with_logits_backward: {does: The gradient of that loss's logits.}
  npu_mish_backward: {does: The gradient of Mish.}
  npu_silu_backward: {does: "The gradient of SiLU at `x0`. Its result `x1` is only checked for its shape."}
  npu_geglu_grad: {does: "The gradient of `npu_geglu`. `gelu` is only checked for its shape."}
  npu_renorm_backward: {does: The gradient of `renorm`.}
  npu_max_backward: {does: Puts `grad` at `indices` in zeros of these sizes.}
  npu_min_backward: {does: The same., same_as: npu_max_backward}
  npu_gather_backward:
    does: The gradient of `gather`.
    unsupported: ["`sparse_grad`."]
  npu_gather_sparse_index_backward: {does: Sums the rows of `grad` that have the same index.}
  npu_giou_backward: {does: The gradients of both sets of boxes.}
  npu_diou_backward: {does: The same.}
  npu_moe_token_permute_grad: {does: Sums the gradients of each token's copies.}
  npu_moe_token_permute_grad_v2: {does: "The same, from sizes in place of tensors."}
  npu_moe_token_unpermute_grad: {does: The gradients of the permuted tokens and of `probs`.}
  npu_moe_token_unpermute_grad_v2: {does: The same. It needs the tokens only with `probs`.}
  _conv_depthwise2d_backward: {does: The gradients of a depthwise convolution's input and weight.}
  npu_deformable_conv2dbk: {does: The four gradients of `npu_deformable_conv2d`., ignored: [offset_out]}
  npu_ciou_backward: {does: The gradients of both sets of boxes of `npu_ciou`., ignored: [atan_sub]}
  npu_ps_roi_pooling_backward: {does: The gradient of `npu_ps_roi_pooling`.}
  npu_bmm_v2_mat1_backward: {does: The gradient of a product's first operand.}
  npu_bmm_v2_mat2_backward: {does: That of its second.}
  matmul_double_backward: {does: "The gradients of `matmul`'s backward step, for its gradient and both operands."}
  _dropout_with_byte_mask_backward: {does: Applies the mask of `_dropout_with_byte_mask` to a gradient.}
  npu_dropout_with_add_softmax_backward: {does: "The gradient of that operator's `self`, and then `grad` itself, as upstream returns it."}
  fft_c2r_backward: {does: The gradient of an inverse real Fourier transform.}
  fft_r2c_backward: {does: The gradient of a real Fourier transform.}
  stft_backward: {does: "The gradient of `stft` without padding, shaped like `self`."}
