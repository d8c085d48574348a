// Prefill and decode attention. The operators are one computation under different argument names.
#pragma once

#include "npu/kernels/common/kernel.h"

namespace ab::kernels {

// One of key and value, with what belongs to it.
struct KvOperand {
  std::string name;
  Tensor tensor;
  OptionalTensor shared_prefix = {};
  // How to restore it if it is quantised, and what the operator calls the scale and the offset.
  OptionalTensor scale = {}, offset = {};
  int64_t mode = 0;
  std::string_view scale_name = "antiquant_scale", offset_name = "antiquant_offset";
};

struct Inference {
  Tensor query;
  KvOperand key, value;
  std::string_view layout;
  int64_t heads = 1, kv_heads = 0;
  double scale = 1;
  OptionalTensor pse_shift = {}, atten_mask = {};
  int64_t sparse_mode = 0, pre_tokens = INT32_MAX, next_tokens = INT32_MAX;
  // Whether there is one query per sequence, whose mask is (B, Skv) and whose band is ignored.
  bool decoding = false;
  at::IntArrayRef q_lengths = {}, kv_lengths = {}, prefix_length = {};
  std::string_view q_lengths_name = "actual_seq_lengths", kv_lengths_name = "actual_seq_lengths_kv";
  OptionalTensor query_padding_size = {}, kv_padding_size = {};
  OptionalTensor block_table = {};
  int64_t block_size = 0;
  OptionalTensor query_rope = {}, key_rope = {};
  OptionalTensor dequant_scale1 = {}, quant_scale1 = {}, dequant_scale2 = {}, quant_scale2 = {}, quant_offset2 = {};
  std::string dequant_name = "dequant_scale";
  bool wants_lse = false;
  OptionalTensor sink = {};
};

// Returns the attention output, and the log of each row's softmax denominator, which is empty unless wanted.
Tuple<2> infer(const Inference& call);

}  // namespace ab::kernels
