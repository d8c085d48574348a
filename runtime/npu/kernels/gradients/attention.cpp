// The gradients of sparse attention.
#include "generated/npu/gradients.h"
#include "generated/npu/sparse.h"
#include "npu/kernels/common/gradient.h"

namespace ab::kernels {

Tuple<3> gradients::npu_nsa_select_attention_grad(const npu_nsa_select_attention_grad_args& args) {
  return as_tuple<3>(gradients_of({args.query, args.key, args.value}, args.grad, [&](const Tensors& in) {
    return std::get<0>(sparse::npu_nsa_select_attention(
        {in[0], in[1], in[2], args.topk_indices, args.scale_value, args.head_num, args.select_block_size,
         args.select_block_count, args.atten_mask, args.actual_seq_qlen, args.actual_seq_kvlen}));
  }));
}

Tuple<5> gradients::npu_fused_floyd_attention_backward(const npu_fused_floyd_attention_backward_args& args) {
  const Tensors inputs{args.query_ik, args.key_ij, args.value_ij, args.key_jk, args.value_jk};
  return as_tuple<5>(gradients_of(inputs, args.grad_output, [&](const Tensors& in) {
    return std::get<2>(
        sparse::npu_fused_floyd_attention({in[0], in[1], in[2], in[3], in[4], args.atten_mask, args.scale_value}));
  }));
}

Tuple<5> gradients::npu_sparse_flash_attention_grad(const npu_sparse_flash_attention_grad_args& args) {
  const Tensor none = args.query.new_empty({0});
  const Tensors inputs{args.query, args.key, args.value.value_or(none), args.query_rope.value_or(none),
                       args.key_rope.value_or(none)};
  return as_tuple<5>(gradients_of(inputs, args.d_out, [&](const Tensors& in) {
    const auto given = [&](const OptionalTensor& argument, size_t i) { return argument ? in[i] : argument; };
    const std::string_view layout = args.layout.value_or("BSND");
    return std::get<0>(sparse::npu_sparse_flash_attention(
        {in[0], in[1], given(args.value, 2), args.sparse_indices, args.scale_value,
         /*block_table=*/{}, args.actual_seq_qlen, args.actual_seq_kvlen, given(args.query_rope, 3),
         given(args.key_rope, 4), args.sparse_block_size, layout, layout, args.sparse_mode.value_or(3),
         args.pre_tokens.value_or(INT64_MAX), args.next_tokens.value_or(INT64_MAX), args.attention_mode.value_or(0),
         /*return_softmax_lse=*/false, /*sinks=*/{}}));
  }));
}

}  // namespace ab::kernels
