# What some of libtorch's kernels assume without checking, and end the process for lack of. Stubs and programs check
# an operator's rows before the call; every other operator pays nothing. `make fuzz` searches for missing rows.
#
# `of` has patterns of operators' names, which stand for all overloads unless they name one, such as `.default`.
# `needs` has C++ statements that call runtime/core/preconditions/checks.h. One that names an argument that an overload
# lacks is left out of that overload.
# `contiguous` names arguments whose strides the kernel ignores. It gets a copy, which is copied back if it is written.
# There, `out` stands for every out argument.
# `contiguous_rows` is the same for a kernel that ignores only the last stride.
# `contiguous_or_transposed` is the same for one that also reads a transposed matrix rightly.
# `only_mkldnn` says that a factory needs the row only in that layout, so that its other calls stay direct.

- of: ["*"]
  needs: ["between(reduction, 0, 2)"]

- of: [pin_memory, _pin_memory]
  needs: ["pinned_memory()"]

- of: [_reshape_alias, _reshape_alias_copy]
  needs: ["view_of(size, stride, self)"]

- of: [requires_grad_]
  needs: ["autograd_data(self)"]

- of: [_stack]
  needs: ["length(tensors, 1)"]
  contiguous: [tensors]
- of: [_stack.out]
  needs: ["elements(tensors.at(0))"]

- of: [_remove_batch_dim]
  needs: ["between(out_dim, 0, self->dim())"]

- of: [_fft_r2c, _fft_c2r]
  needs: ["length(dim, 1)"]
- of: [_fft_r2c, _fft_c2r, _fft_c2c]
  needs: ["dimensions_of(dim, self)"]
- of: [_fft_c2r]
  needs:
    - between(last_dim_size, 1)
    - require(self->size(dim.ints().back()) == last_dim_size / 2 + 1, last_dim_size, "does not fit the input")

- of: [native_batch_norm, "_native_batch_norm_legit*", "_batch_norm_*_update*", batch_norm_update_stats]
  needs:
    - per_index(weight, input, 1)
    - per_index(bias, input, 1)
    - per_index(running_mean, input, 1)
    - per_index(running_var, input, 1)
- of: [native_batch_norm, _native_batch_norm_legit, _native_batch_norm_legit_functional]
  needs: ["if (!training) present(running_mean), present(running_var)"]
- of: [_batch_norm_no_update, _native_batch_norm_legit_no_training]
  needs: [present(running_mean), present(running_var)]
- of: ["_native_batch_norm_legit.no_stats*"]
  needs: ["between(training, 1, 1)"]
- of: [native_batch_norm_backward, batch_norm_backward]
  needs: ["elements(input)"]
- of: [native_batch_norm_backward, batch_norm_backward, _batch_norm_impl_index_backward]
  needs:
    - rank(input, 2)
    - alike(grad_out, input)
    - alike(grad_output, input)
    - per_index(weight, input, 1)
    - if (!train) present(running_mean), present(running_var)
    - if (!train) per_index(running_mean, input, 1), per_index(running_var, input, 1)
    - if (train) present(save_mean), per_index(save_mean, input, 1)
    - if (train) present(save_invstd), per_index(save_invstd, input, 1)
    - if (train) present(save_var_transform), per_index(save_var_transform, input, 1)
    - if (!update) present(running_mean), present(running_var)
    - if (!update) per_index(running_mean, input, 1), per_index(running_var, input, 1)
    - if (update) present(save_mean), per_index(save_mean, input, 1)
    - if (update) present(save_var), per_index(save_var, input, 1)
  contiguous: [weight, running_mean, running_var, save_mean, save_invstd, save_var, save_var_transform]

- of: [native_group_norm, native_group_norm_backward]
  contiguous: [weight, bias, mean, rstd]
- of: [native_group_norm_backward]
  contiguous: [grad_out, input]
- of: [native_layer_norm_backward]
  needs:
    - alike(grad_out, input)
    - statistics_of(mean, input, normalized_shape)
    - statistics_of(rstd, input, normalized_shape)
  contiguous: [grad_out, mean, rstd]

- of: [_weight_norm, _weight_norm_interface, _weight_norm_interface_backward]
  needs:
    - norms_of(g, v, dim)
    - norms_of(saved_g, saved_v, dim)
    - norms_of(saved_norms, saved_v, dim)
    - alike(grad_w, saved_v)
  contiguous: [v, g, grad_w, saved_v, saved_g, saved_norms]

- of: [_nnpack_spatial_convolution]
  needs: ["rank(input, 4, 4)", "rank(weight, 4, 4)", "elements(weight)", "per_index(bias, weight, 0)"]
  contiguous: [bias]
- of: [_nnpack_spatial_convolution, _slow_conv2d_backward]
  needs:
    - length(kernel_size, 2, 2)
    - length(stride, 2, 2)
    - length(padding, 2, 2)
    - between(stride, 1, INT32_MAX)
    - between(padding, 0, INT32_MAX)
- of: [_nnpack_spatial_convolution]
  needs:
    - if (weight->size(2) > input->size(2) + 2 * padding.at(0)) weight.refuse_shape(input)
    - if (weight->size(3) > input->size(3) + 2 * padding.at(1)) weight.refuse_shape(input)
    - if (weight->size(2) * weight->size(3) == 1) require(input->size(2) * input->size(3) >= 8, input, "needs 8 pixels")
- of: [_slow_conv2d_backward]
  needs: ["rank(self, 4, 4)", "same_batch(grad_output, self, 3)", "elements(weight)"]
  contiguous: [grad_output, self, weight]
- of: ["slow_conv3d*", "slow_conv_transpose?d", "_slow_conv2d_*", thnn_conv2d]
  needs:
    - kernel_of(kernel_size, weight, self)
    - between(stride, 1, INT32_MAX)
    - between(padding, 0, INT32_MAX)
    - between(output_padding, 0, INT32_MAX)
    - between(dilation, 1, INT32_MAX)
- of: ["slow_conv_transpose?d"]
  needs: ["rank(weight, 4)"]
- of: ["conv?d", convolution, _convolution, mkldnn_convolution]
  needs: ["dilation_of(dilation, stride, padding, input, weight)", "dilation_of(dilation, stride, padding, self, weight)"]
- of: ["conv?d", convolution, _convolution, mkldnn_convolution]
  needs: ["between(stride, 1, INT32_MAX)"]
# oneDNN takes a step for each unit of the stride, even where the result is small.
- of: ["conv_transpose?d"]
  needs: ["between(stride, 1, 1 << 20)"]
- of: [convolution, _convolution, convolution_backward]
  needs: ["if (transposed) between(stride, 1, 1 << 20)", "if (transposed) between(output_padding, 0, 1 << 20)"]
- of: [mkldnn_convolution]
  needs: ["elements(self)"]
  contiguous: [bias]
- of: [convolution_backward]
  needs: ["if (output_mask.at(2) && input->numel() == 0) present(bias_sizes)"]
- of: [convolution_backward]
  needs:
    - if (input->dim() > 0 && grad_output->dim() > 0)
      require(grad_output->size(0) == input->size(0), grad_output, "must have the input's batch size")
- of: [_slow_conv2d_backward, "fractional_max_pool?d"]
  needs: ["between(kernel_size, 1, INT32_MAX)"]
- of: [_embedding_bag_per_sample_weights_backward]
  needs:
    - require(indices->scalar_type() == at::kLong || indices->scalar_type() == at::kInt, indices, "must be int64 or int32")
    - rank(offsets, 1, 1)
- of: [im2col, col2im]
  needs:
    - between(kernel_size, 1, INT32_MAX), between(stride, 1, INT32_MAX)
    - between(padding, 0, INT32_MAX), between(dilation, 1, INT32_MAX)
- of: [_convolution_double_backward]
  needs:
    - rank(weight, 3)
    - rank(self, weight->dim(), weight->dim())
    - rank(gO, weight->dim(), weight->dim())
    - alike(ggI, self)
    - alike(ggW, weight)
    - length(stride, 1), length(padding, 1), length(dilation, 1)
    - between(stride, 1, INT32_MAX), between(dilation, 1, INT32_MAX), between(groups, 1, INT32_MAX)
    - if (transposed) between(stride, 1, 1 << 20)

- of: [grid_sampler_2d_backward, _grid_sampler_2d_cpu_fallback_backward]
  needs: ["samples_of(grad_output, input, grid, 2)"]
- of: [grid_sampler_2d_backward]
  needs: ["if (padding_mode != 0) finite(grid)"]
- of: [grid_sampler_3d_backward]
  needs: ["samples_of(grad_output, input, grid, 3)"]

- of: ["*upsample_*"]
  needs: [usable_scale(scales), usable_scale(scales_d), usable_scale(scales_h), usable_scale(scales_w)]
- of: ["_upsample_*2d_aa"]
  needs:
    - if (!align_corners) scale_of(scales_h, output_size, self->sizes(), 0)
    - if (!align_corners) scale_of(scales_w, output_size, self->sizes(), 1)
- of: ["_upsample_*2d_aa", "upsample_bi*2d"]
  needs: ["byte_rows_of(self, output_size)", "byte_rows_of(input, output_size)"]

- of: [fractional_max_pool2d_backward]
  needs: ["same_batch(grad_output, self, 2)", "length(output_size, 2, 2)", "alike(indices, grad_output)"]
- of: [fractional_max_pool3d_backward]
  needs: ["same_batch(grad_output, self, 3)", "length(output_size, 3, 3)", "alike(indices, grad_output)"]

- of: ["*adaptive_???_pool?d"]
  needs: [pooled_size(output_size)]
- of: [max_pool1d]
  needs: ["window_of(kernel_size, stride, padding, dilation, self)"]
- of: ["*_pool?d*_backward"]
  contiguous: [indices]
- of: ["max_pool?d_with_indices_backward"]
  needs: ["alike(indices, grad_output)"]
- of: [avg_pool2d_backward, max_pool2d_with_indices_backward]
  needs: ["same_batch(grad_output, self, 2)"]
- of: [avg_pool3d_backward, max_pool3d_with_indices_backward]
  needs: ["same_batch(grad_output, self, 3)"]
- of: ["*adaptive_???_pool2d_backward"]
  needs: ["same_batch(grad_output, self, 2)", "elements(self, 2)", "alike(indices, grad_output)"]
- of: ["*adaptive_???_pool3d_backward"]
  needs: ["same_batch(grad_output, self, 3)", "elements(self, 3)", "alike(indices, grad_output)"]

# These two skip an index of -1.
- of: [max_pool2d_with_indices_backward]
  needs: ["places_in(indices, self, 2, -1)"]
- of: [max_pool3d_with_indices_backward]
  needs: ["places_in(indices, self, 3, -1)"]
- of: [adaptive_max_pool2d_backward, fractional_max_pool2d_backward]
  needs: ["places_in(indices, self, 2)"]
- of: [adaptive_max_pool3d_backward, fractional_max_pool3d_backward]
  needs: ["places_in(indices, self, 3)"]

- of: [_cdist_backward]
  needs: ["distances_of(cdist, x1, x2)", "alike(grad, cdist)"]
- of: [_pdist_backward]
  needs: ["pairs_of(pdist, self)", "alike(grad, pdist)", 'require(self->size(0) > 0, self, "has no rows")']

- of: ["rrelu_with_noise*"]
  needs: ["if (training) alike(out, self)"]
  contiguous: [noise, out]

- of: ["*fused_moving_avg_obs_*"]
  needs: ["observer_of(running_min, running_max, scale, zero_point, self, ch_axis, per_row_fake_quant)"]
  contiguous: [running_min, running_max, scale, zero_point]

- of: [_foreach_copy]
  needs: ["one_for_each(src, self)"]

- of: [gelu_backward]
  needs: ["alike(grad_output, self)"]

- of: ["_empty_*affine_quantized", empty_quantized]
  needs: ["countable(size)"]

- of: ["_unsafe_masked_index*"]
  needs: ["length(indices, 0, self->dim())"]

- of: [sparse_coo_tensor, "_sparse_coo_tensor_*"]
  needs: ["between(size, 0)"]

- of: [_softmax_backward_data, _log_softmax_backward_data]
  needs: ["alike(grad_output, output)"]

- of: [_cummax_helper, _cummin_helper]
  needs: ["alike(values, self)", "alike(indices, self)", "between(dim, 0, self->dim() - 1)", elements(self)]

- of: ["_fused_adam*", "_fused_adagrad*", "_fused_sgd*"]
  needs:
    - each_alike(grads, self)
    - each_alike(exp_avgs, self)
    - each_alike(exp_avg_sqs, self)
    - each_alike(max_exp_avg_sqs, self)
    - each_alike(state_sums, self)
    - each_alike(momentum_buffer_list, self)
    - elements(grad_scale), elements(found_inf)
  contiguous: [self, grads, exp_avgs, exp_avg_sqs, max_exp_avg_sqs, state_sums, momentum_buffer_list]
- of: ["_fused_sgd*"]
  needs: ["if (momentum.value().toDouble() != 0 && !is_first_step) momentum_of(momentum_buffer_list)"]

# The kernels add these to sizes, which must not overflow.
- of: ["re*_pad?d*", pad]
  needs: ["between(padding, -(1LL << 60), 1LL << 60)", "between(pad, -(1LL << 60), 1LL << 60)"]
# The kernels walk the rows of an empty result too.
- of: [replication_pad2d, replication_pad3d]
  needs: ["between(padding, INT32_MIN, 1 << 20)"]
- of: [reflection_pad1d_backward, replication_pad1d_backward]
  needs: ["same_batch(grad_output, self, 1)", "length(padding, 2, 2)"]
- of: [reflection_pad2d_backward, replication_pad2d_backward]
  needs: ["same_batch(grad_output, self, 2)", "length(padding, 4, 4)"]
- of: [reflection_pad3d_backward, replication_pad3d_backward]
  needs: ["same_batch(grad_output, self, 3)"]
- of: ["reflection_pad?d_backward"]
  needs: ["reflections_of(padding, self)"]

- of: [_thnn_differentiable_gru_cell_backward]
  needs: ["gates(input_gates, 3)", "gates(hidden_gates, 3)", "rank(input_bias, 0, 2)", "rank(hidden_bias, 0, 2)"]
- of: [_thnn_differentiable_lstm_cell_backward]
  needs: ["gates(input_gates, 4)", "alike(hidden_gates, input_gates)", "rank(input_bias, 0, 2)", "rank(hidden_bias, 0, 2)"]
- of: [lstm.data, gru.data, rnn_tanh.data, rnn_relu.data, _pad_packed_sequence]
  needs: ["packed_sequence_of(batch_sizes, data)"]
  contiguous: [batch_sizes]
- of: [lstm]
  needs:
    - recurrent_of(params, hx, input, 4, has_biases, num_layers, bidirectional, !batch_first)
    - recurrent_of(params, hx, data, 4, has_biases, num_layers, bidirectional, std::nullopt)
- of: [gru]
  needs:
    - recurrent_of(params, hx, input, 3, has_biases, num_layers, bidirectional, !batch_first)
    - recurrent_of(params, hx, data, 3, has_biases, num_layers, bidirectional, std::nullopt)
- of: [rnn_tanh, rnn_relu]
  needs:
    - recurrent_of(params, hx, input, 1, has_biases, num_layers, bidirectional, !batch_first)
    - recurrent_of(params, hx, data, 1, has_biases, num_layers, bidirectional, std::nullopt)
- of: [mkldnn_rnn_layer]
  needs: ["lstm_layer_of(weight0, weight1, weight2, weight3, hx_, cx_, input, hidden_size, has_biases)"]
  contiguous: [input, weight0, weight1, weight2, weight3, hx_, cx_]
- of: [mkldnn_rnn_layer_backward]
  needs:
    - lstm_layer_of(weight1, weight2, weight3, weight4, hx_, cx_tmp, input, hidden_size, has_biases), elements(input)
    - shape(output, {input->size(0), input->size(1), hidden_size}), alike(grad_output, output)
    - count(hy_, hx_->numel(), hx_->numel()), alike(cy_, hy_), alike(grad_hy, hy_), alike(grad_cy, hy_)
    - lstm_workspace_of(workspace, input, hidden_size)
  contiguous: [input, weight1, weight2, weight3, weight4, hx_, cx_tmp, output, hy_, cy_, workspace]
- of: [_thnn_fused_lstm_cell_backward_impl]
  needs: ["gates(workspace, 4)"]
- of: [lstm_cell, gru_cell]
  needs: ["rank(input, 2, 2)", "rank(hx, 2, 2)", "rank(w_ih, 2, 2)", "rank(w_hh, 2, 2)", "rank(b_ih, 0, 2)", "rank(b_hh, 0, 2)"]
- of: [quantized_lstm_cell]
  needs: ["length(hx, 2, 2)"]

- of: [_transform_bias_rescale_qkv]
  needs: ["rank(qkv, 3, 3)", elements(qkv), "per_index(qkv_bias, qkv, 2)"]
- of: [_transform_bias_rescale_qkv, _native_multi_head_attention, _transformer_encoder_layer_fwd]
  needs:
    - between(num_heads, 1)
    - between(num_head, 1)
    - require(qkv_bias->dtype() == qkv->dtype(), qkv_bias, "needs the dtype of 'qkv'")
    - require(qkv_bias->dtype() == qkv_weight->dtype(), qkv_bias, "needs the dtype of 'qkv_weight'")

- of: [_dyn_quant_matmul_4bit]
  needs:
    - between(block_size, 1, INT32_MAX)
    - between(in_features, 1, INT32_MAX)
    - between(out_features, 0, INT32_MAX)
    - packed_4bit(packed_weights, inp, block_size, in_features, out_features)
  contiguous: [inp, packed_weights]
- of: [_dyn_quant_pack_4bit_weight]
  needs: ["between(block_size, 1, INT32_MAX)"]

- of: [special_laguerre_polynomial_l, special_legendre_polynomial_p, "special_*chebyshev_polynomial_?"]
  needs: [degree(n)]

- of:
    - "*pool?d*"
    - "re*_pad?d*"
    - "*upsample_*"
    - "*conv*"
    - "*softmax*"
    - "*_loss*"
    - "*batch_norm*"
    - "log_sigmoid*"
    - "*logcumsumexp"
    - im2col
    - col2im
    - narrow_copy
    - "*stack"
    - cat
    - "concat*"
    - tril
    - triu
    - linalg_lu
    - lu_unpack
  contiguous: [out]

- of: ["median.dim*", "nanmedian.dim*"]
  contiguous: [self]

# Each makes a dimension, and a kernel takes at most 64.
- of: [combinations]
  needs: ["between(r, 0, 64)"]
- of: [_rowwise_prune]
  contiguous: [weight, mask]
- of: [_chunk_cat]
  needs: ["rank(tensors, 1)"]
- of: [as_strided_]
  needs: ["countable(size, stride, storage_offset, self)"]
- of: [resize_, resize_as_]
  needs:
    - if (!memory_format.is_none()) room_for_format(self, size.ints(), memory_format)
    - if (!memory_format.is_none()) room_for_format(self, the_template->sizes(), memory_format)
- of: [zeros]
  needs: ["zeros_in(layout, dtype, c10::get_default_dtype_as_scalartype())"]
  only_mkldnn: true
- of: [new_zeros, zeros_like]
  needs: ["zeros_in(layout, dtype, self->scalar_type())"]
  only_mkldnn: true
- of: [unfold_backward]
  needs: ["windows_of(grad_in, input_sizes, dim, size, step)"]
- of: [_new_zeros_with_same_feature_meta]
  needs: ["between(self_num_batch_dims, 0, self->dim())"]
- of: ["_nested_view_from_buffer*"]
  needs: ["components_of(nested_size, nested_strides, offsets, self)"]
  contiguous: [nested_size, nested_strides, offsets]
- of: [_nested_compute_contiguous_strides_offsets]
  needs: ['if (nested_size->dim()) rank(nested_size, 2, 2), require(nested_size->size(0), nested_size, "has no rows")']
  contiguous: [nested_size]
- of: [_nested_from_padded]
  needs: ["rank(cpu_nested_shape_example, 2, 2)", elements(cpu_nested_shape_example)]
  contiguous: [cpu_nested_shape_example]
- of: [_logcumsumexp]
  needs: ['require(out->dtype() == self->dtype(), out, "needs the dtype of the input")']
- of: [range]
  needs: ["whole_step(step, dtype.value().toOptional<at::ScalarType>())", "whole_step(step, out->scalar_type())"]
# The sum of the repeats must not overflow.
- of: ["repeat_interleave.*Tensor*"]
  needs: ["values_between(repeats, 0, 1LL << 40)"]

- of: [_convert_indices_from_coo_to_csr]
  needs: ["between(size, 0, 1LL << 60)", "values_between(self, 0, size)"]
- of: [_convert_indices_from_csr_to_coo]
  needs: ["compressed_rows_of(crow_indices, col_indices)"]
- of: ["_convert_indices_from_*"]
  contiguous: [self, crow_indices, col_indices, out]
- of: [_spdiags]
  needs: ["diagonals_of(offsets, diagonals, shape)"]
- of: [_sparse_compressed_tensor_with_dims]
  needs: ["length(size, 2)", "between(dense_dim, 0, size.length() - 2)"]

- of: [_cholesky_solve_helper]
  needs: ["system_of(self, A)"]
- of: [lu_unpack]
  needs: ["if (unpack_pivots) pivots_of(LU_pivots, LU_data)"]
- of: [linalg_ldl_solve]
  needs: ["symmetric_pivots_of(pivots, LD)", "batches_of(LD, B)"]
- of: [linalg_eigvals, _linalg_eigvals]
  needs: [finite(self)]
- of: [linalg_lstsq]
  needs:
    - if (driver.value() == c10::IValue("gelss") && self->numel()) elements(b)
- of: [matrix_power, linalg_matrix_power]
  needs: ["between(n, -INT64_MAX)"]
- of: [_compute_linear_combination]
  needs: ["combination_of(coefficients, input)", "combined(out, coefficients, input)"]
# Where the size stays the same, the kernel keeps the old stride.
- of: [set_.source_Storage]
  needs:
    - if (self->dim() == 1 && self->numel() > 1 && self->nbytes() == source.value().toStorage().nbytes())
      require(self->stride(0) == 1, self, "must be contiguous to take a storage of its own size")
- of: [linalg__powsum, _foreach_powsum]
  needs: ["complex_for(dtype, self)"]
- of: [_pdist_forward]
  needs: ["rank(self, 2, 2)"]

- of: [embedding_backward, embedding_dense_backward]
  needs: ["between(num_weights, 0)", "if (scale_grad_by_freq) values_between(indices, 0, num_weights - 1)"]
- of: [embedding_bag, _embedding_bag, _embedding_bag_forward_only]
  needs: ["rank(weight, 2, 2)", "bags_of(offsets, indices, include_last_offset)"]
- of: ["_embedding_bag*_backward"]
  needs:
    - between(num_weights, 0), bag_gradient_of(grad, indices, offset2bag, num_weights)
    - rank(weight, 2, 2), bag_gradient_of(grad, indices, offset2bag, weight->size(0))
    - bag_offsets_of(offsets, offset2bag, indices, grad)
    - if (mode == 1) count(bag_size, grad->size(0))
    - alike(per_sample_weights, indices)
- of: ["*embedding_bag*"]
  needs: ["between(mode, 0, 2)"]
  contiguous: [indices, offsets, offset2bag, bag_size]

- of: [segment_reduce, _segment_reduce_backward]
  needs: ["segments_of(lengths, offsets, data, axis)"]
  contiguous: [grad, output, data, lengths, offsets]
- of: [_segment_reduce_backward]
  needs: ["segment_results_of(output, lengths, offsets, data, axis)", "alike(grad, output)"]

- of: [_masked_softmax]
  needs: [elements(self)]
- of: [_masked_softmax_backward]
  needs: ["alike(output, grad_output)"]
- of: [scaled_dot_product_attention, _scaled_dot_product_attention_math, _fused_sdp_choice]
  needs:
    - if (enable_gqa && key->dim() > 2) require(key->size(-3) > 0, key, "has no heads")
    - if (enable_gqa && value->dim() > 2) require(value->size(-3) > 0, value, "has no heads")
    - if (key->dim() > 1 && value->dim() > 1 && key->size(-2) != value->size(-2)) value.refuse_shape(key)
- of: ["_scaled_dot_product_fused_attention_overrideable*"]
  needs: ["rank(query, 4, 4)", "rank(key, 4, 4)", "rank(value, 4, 4)"]
- of: ["_scaled_dot_product_flash_attention_for_cpu*"]
  needs: ["attention_of(query, key, value, attn_mask)"]
  contiguous_rows: [query, key, value]
- of: [_scaled_dot_product_flash_attention_for_cpu_backward]
  needs:
    - alike(out, query), alike(grad_out, query), shape(logsumexp, query->sizes().slice(0, 3))
  contiguous: [grad_out, out, attn_mask]

- of: [_ctc_loss_backward]
  needs:
    - rank(log_probs, 3, 3)
    - between(blank, 0, log_probs->size(2) - 1)
    - shape(grad, log_probs->size(1)), shape(neg_log_likelihood, log_probs->size(1))
    - ctc_gradient_of(log_alpha, input_lengths, target_lengths, targets, log_probs)
- of: [ctc_loss, _ctc_loss, _ctc_loss_backward]
  needs: ["ctc_targets_of(targets, target_lengths, log_probs)"]
  contiguous: [targets]
- of: [multi_margin_loss_backward, multilabel_margin_loss_backward]
  needs: ["loss_gradient_of(grad_output, self, reduction)"]
- of: [nll_loss_backward, nll_loss2d_backward]
  needs:
    - rank(self, 1)
    - if (self->dim() == 1) elements(target)
    - values_between(target, 0, self->size(self->dim() > 1) - 1, ignore_index)
- of: [smooth_l1_loss_backward]
  needs:
    - if (!grad_output->is_floating_point() && !target->is_floating_point())
      require(self->is_floating_point(), self, "needs a floating-point dtype")

- of: [random_.from, "random.from*"]
  needs: ["if (!at::isIntegralType(self->scalar_type(), true)) between(from, INT64_MIN, INT64_MAX - 1)"]
- of: [binomial]
  needs: [finite(count)]
- of: ["_sobol_engine_*"]
  needs:
    - sobol_state(sobolstate, dimension)
    - shape(quasi, {dimension})
    - between(num_generated, 0, (1 << 30) - 1), between(n, 0, (1 << 30) - 1 - num_generated)
- of: [_sobol_engine_ff_]
  needs: ["shape(self, {dimension})"]
- of: [_sobol_engine_initialize_state_, _sobol_engine_scramble_]
  needs: ["sobol_state(self, dimension)", "shape(ltm, {dimension, self->size(1), self->size(1)})"]

- of: [choose_qparams_optimized]
  needs: ["between(numel, 1, input->numel())", "between(bit_width, 1, 30)", "bins_of(n_bins, ratio, input, numel)"]
  contiguous: [input]
- of: [quantize_per_channel]
  needs:
    - if (zero_points->is_floating_point())
      require(dtype.value().toScalarType() != at::kQInt32, dtype, "cannot be qint32 with floating-point zero points")
- of: [_saturate_weight_to_fp16, fbgemm_linear_quantize_weight, "fbgemm_pack_*_matrix*"]
  needs: ["rank(weight, 2, 2)", "rank(input, 2, 2)"]
- of: [fbgemm_linear_quantize_weight, "fbgemm_pack_*_matrix*"]
  needs: [elements(input), "between(K, 1, INT32_MAX), between(N, 1, INT32_MAX), count(input, K * N)"]

- of: [_int_mm]
  contiguous_or_transposed: [self, mat2]
