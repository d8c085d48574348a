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
only the 310P inference chip has it: [npu_matmul_compress_dequant]
upstream has only the overload with out arguments, which hold the state that it updates: [
  npu_apply_adam, npu_apply_adam_w, npu_bert_apply_adam]
it calls a service that is installed apart in a card's trusted environment, without which a card fails too: [
  obfuscation_calculate, obfuscation_finalize, obfuscation_initialize]
