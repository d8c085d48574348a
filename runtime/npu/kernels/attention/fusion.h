// Training attention. Its three versions and their backward operators are one computation under different arguments.
#pragma once

#include "npu/kernels/common/random.h"

namespace ab::kernels {

struct Fusion {
  Tensor query, key, value;
  int64_t head_num;
  std::string_view input_layout;
  OptionalTensor pse = {}, atten_mask = {};
  double scale = 1, keep_prob = 1;
  int64_t pre_tokens = 0, next_tokens = 0, inner_precise = 0;
  at::IntArrayRef prefix = {}, actual_seq_qlen = {}, actual_seq_kvlen = {};
  int64_t sparse_mode = 0;
  std::string_view softmax_layout = {};
  OptionalTensor sink = {}, dropout_mask = {};
  std::optional<RandomState> random = {};  // None draws from the device's generator.
  int64_t pse_type = 1;
  OptionalTensor query_rope = {}, key_rope = {};
  OptionalTensor softmax_max = {}, softmax_sum = {}, attention_in = {};  // What a backward operator is told.
  bool seeds_as_tensors = false;
};

// The output, the row statistics, an empty tensor, the dropout's seed and offset, and the number of scores.
using Fused = std::tuple<Tensor, Tensor, Tensor, Tensor, int64_t, int64_t, int64_t>;

Fused fuse(const Fusion& call);

}  // namespace ab::kernels
