# Why a declared operator has no kernel. Each reason ends the sentence "npu::NAME is not implemented: ...".
only chips later than the A2 have it: [
  _npu_distribute_barrier, _npu_rms_norm_backward_quant, _npu_swiglu_backward_mx_quant_with_dual_axis,
  npu_add_quant_gmm, npu_add_quant_gmm_, npu_add_quant_matmul, npu_add_quant_matmul_,
  npu_add_rms_norm_dynamic_mx_quant, npu_all_gather_quant_mm, npu_all_to_all_matmul, npu_all_to_all_quant_matmul,
  npu_alltoallv_gmm, npu_alltoallv_quant_gmm, npu_anti_mx_quant, npu_attention_to_ffn, npu_dual_level_quant_matmul,
  npu_dynamic_block_mx_quant, npu_dynamic_dual_level_mx_quant, npu_dynamic_mx_quant,
  npu_dynamic_mx_quant_with_dual_axis, npu_ffn_to_attention, npu_fused_causal_conv1d, npu_fused_causal_conv1d_v2,
  npu_fused_matmul, npu_gelu_quant, npu_gmm_alltoallv, npu_grouped_dynamic_block_quant, npu_grouped_dynamic_mx_quant,
  npu_masked_causal_conv1d, npu_masked_causal_conv1d_backward, npu_matmul_all_to_all, npu_mhc_post,
  npu_mhc_post_backward, npu_mhc_pre, npu_mhc_pre_backward, npu_mhc_sinkhorn, npu_mhc_sinkhorn_backward,
  npu_moe_distribute_combine_add_rms_norm, npu_moe_distribute_combine_setup, npu_moe_distribute_combine_teardown,
  npu_moe_distribute_dispatch_setup, npu_moe_distribute_dispatch_teardown, npu_moe_update_expert,
  npu_quant_fusion_attention, npu_quant_fusion_attention_backward, npu_quant_gmm_alltoallv,
  npu_quant_matmul_all_to_all, npu_quant_max, npu_quant_mm_reduce_scatter, npu_rms_norm_dynamic_mx_quant,
  npu_rms_norm_quant_v2, npu_swiglu_group_quant, npu_swiglu_group_quant_backward, npu_swiglu_mx_quant,
  npu_swiglu_mx_quant_with_dual_axis, npu_transpose_quant_batchmatmul, npu_weight_quant_preprocess]
upstream tests it only on the 310P inference chip: [
  npu_batch_gather_matmul, npu_batch_gather_matmul_, npu_matmul_compress_dequant]
upstream has only the overload with out arguments, which hold the state that it updates: [
  npu_apply_adam, npu_apply_adam_w, npu_bert_apply_adam]
it reads or writes a card's compressed format, which upstream does not publish: [
  npu_hans_decode, npu_hans_encode]
it talks to a card's firmware, or to worker queues at raw device addresses: [
  attention_worker_scheduler, attention_worker_scheduler_, ffn_worker_scheduler, ffn_worker_scheduler_,
  npu_attention_worker_combine, npu_ffn_worker_batching, obfuscation_calculate, obfuscation_finalize,
  obfuscation_initialize]
it is a step of upstream's autograd; call the forward operator and differentiate that: [
  _conv_depthwise2d_backward, _dropout_with_byte_mask_backward, _gru_npu_backward, _lstm_npu_backward,
  _npu_dtype_cast_backward, fft_c2r_backward, fft_r2c_backward, matmul_double_backward, npu_bmm_v2_mat1_backward,
  npu_bmm_v2_mat2_backward, npu_ciou_backward, npu_confusion_transpose_backward, npu_deformable_conv2dbk,
  npu_dropout_with_add_softmax_backward, npu_dtype_cast_backward, npu_fused_attention_qkv_grad,
  npu_fused_attention_score_backward, npu_fused_attention_score_grad, npu_fused_floyd_attention_backward,
  npu_group_norm_swish_grad, npu_gru_backward, npu_layernorm_grad, npu_lightning_indexer_grad, npu_lstm_backward,
  npu_lstm_cell_backward, npu_lstm_data_backward, npu_multi_head_attention_backward, npu_nsa_compress_grad,
  npu_nsa_select_attention_grad, npu_ps_roi_pooling_backward, npu_sparse_flash_attention_grad, stft_backward]
it is an inner step of another of upstream's operators: [
  _amp_foreach_non_finite_check, _gru_npu, _lstm_npu, _npu_ciou, _npu_fused_infer_attention_score_infer_output,
  _npu_fused_infer_attention_score_v2_infer_output, _npu_fusion_attention_grad_v3_infer_output,
  _npu_fusion_attention_v3_infer_output, _npu_moe_token_unpermute, _npu_silent_check, _npu_silent_check_v2,
  _npu_silent_check_v3, _quantize_per_channel_impl, _quantize_per_tensor_impl, batch_norm_gather_stats_update,
  npu_fused_attention_score_fwd, npu_indexing_trans_contiguous, npu_stride_copy, npu_transpose_trans_contiguous,
  npu_view_copy]
upstream's manual has no page for it, and the simulator has no kernel yet: [
  crop_and_resize, decode_jpeg, image_normalize, image_normalize_, img_to_tensor, npu_dequant_bias,
  npu_dequant_rope_quant_kvcache, npu_fused_attention_layernorm_qkv_fwd, npu_ifmr, npu_kv_rmsnorm_rope_cache_v2,
  npu_kv_rmsnorm_rope_cache_v2_functional, npu_lstm_cell, npu_lstm_data, npu_masked_fill_range,
  _npu_matmul_abft_verify, atb::npu_mla_preprocess, npu_normalize_batch, npu_nsa_compress, npu_nsa_compress_attention,
  npu_nsa_compress_attention_infer, npu_nsa_compress_infer, npu_nsa_select_attention_infer,
  npu_qkv_rms_norm_rope_cache, npu_qkv_rms_norm_rope_cache_functional, npu_rope_quant_kvcache, npu_rotated_box_decode,
  npu_rotated_box_encode, npu_scatter, npu_sub_sample]
