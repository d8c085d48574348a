// The training attention operators. Each fills in a Fusion from its own arguments.
#include "generated/npu/attention.h"
#include "npu/kernels/attention/fusion.h"
#include "npu/kernels/common/gradient.h"

namespace ab::kernels {
namespace {

RandomState state_of(int64_t seed, int64_t offset) {
  return {static_cast<uint64_t>(seed), static_cast<uint64_t>(offset)};
}

Sizes integers_in(std::string_view name, const OptionalTensor& tensor) {
  Check(name, tensor).dtype(kIndices).rank(0, 1);
  return tensor && has_data() ? to_sizes(*tensor) : Sizes();
}

// The gradients of the operands that `members` point to, empty for those that are None.
Tensors fusion_gradients(Fusion call, const Tensor& dy, at::ArrayRef<OptionalTensor Fusion::*> members) {
  Tensors inputs{call.query, call.key, call.value};
  std::vector<Result> results(inputs.begin(), inputs.end());
  for (auto member : members)
    results.push_back(call.*member ? Result(*(call.*member)) : nothing(call.query.scalar_type()));
  if (!yields(results)) return {};
  for (auto member : members) inputs.push_back((call.*member).value_or(at::empty({0}, call.query.scalar_type())));
  for (const Tensor& input : inputs) Check("each operand", input).dtype(kFloats);
  return pull_back(inputs, dy, [&](const Tensors& leaves) {
    std::tie(call.query, call.key, call.value) = std::tie(leaves[0], leaves[1], leaves[2]);
    for (size_t i = 0; i < members.size(); ++i) {
      if (call.*members[i]) call.*members[i] = leaves[3 + i];
    }
    const Tensor out = std::get<0>(fuse(call));
    Check("dy", dy).same(out);
    return Tensors{out};
  });
}

// Fills in the arguments that all the operators have under the same names.
Fusion fusion_of(const auto& args, double scale, at::IntArrayRef q_ends, at::IntArrayRef kv_ends) {
  return {.query = args.query,
          .key = args.key,
          .value = args.value,
          .head_num = args.head_num,
          .input_layout = args.input_layout,
          .pse = args.pse,
          .atten_mask = args.atten_mask,
          .scale = scale,
          .keep_prob = args.keep_prob,
          .inner_precise = args.inner_precise,
          .prefix = or_empty(args.prefix),
          .actual_seq_qlen = q_ends,
          .actual_seq_kvlen = kv_ends,
          .sparse_mode = args.sparse_mode,
          .softmax_layout = args.softmax_layout,
          .sink = args.sink};
}

Fusion forward_of(const auto& args) {
  Fusion call = fusion_of(args, args.scale, or_empty(args.actual_seq_qlen), or_empty(args.actual_seq_kvlen));
  call.dropout_mask = args.dropout_mask;
  // To a forward operator, seed 0 means that no seed was given.
  if (args.seed) call.random = state_of(args.seed, args.offset);
  return call;
}

Fusion backward_of(const auto& args, at::IntArrayRef q_ends, at::IntArrayRef kv_ends, RandomState random) {
  Fusion call = fusion_of(args, args.scale_value, q_ends, kv_ends);
  call.random = random;
  call.softmax_max = args.softmax_max;
  call.softmax_sum = args.softmax_sum;
  call.attention_in = args.attention_in;
  return call;
}

// The first and third versions spell the band's arguments `pre_tockens` and `next_tockens`.
Fusion with_band(Fusion call, const auto& args) {
  call.pre_tokens = args.pre_tockens;
  call.next_tokens = args.next_tockens;
  return call;
}

Fusion with_second_version(Fusion call, const auto& args) {
  const auto moved = [](at::OptionalIntArrayRef list) { return std::ranges::any_of(or_empty(list), std::identity()); };
  unsupported(moved(args.q_start_idx) || moved(args.kv_start_idx), "q_start_idx or kv_start_idx other than 0");
  call.pre_tokens = args.pre_tokens;
  call.next_tokens = args.next_tokens;
  call.pse_type = args.pse_type;
  call.query_rope = args.query_rope;
  call.key_rope = args.key_rope;
  return call;
}

}  // namespace

Fused attention::npu_fusion_attention(const npu_fusion_attention_args& args) {
  return fuse(with_band(forward_of(args), args));
}

Fused attention::npu_fusion_attention_v2(const npu_fusion_attention_v2_args& args) {
  return fuse(with_second_version(forward_of(args), args));
}

Tuple<6> attention::npu_fusion_attention_v3(const npu_fusion_attention_v3_args& args) {
  const Sizes q_ends = integers_in("actual_seq_qlen", args.actual_seq_qlen),
              kv_ends = integers_in("actual_seq_kvlen", args.actual_seq_kvlen);
  Fusion call = with_band(fusion_of(args, args.scale, q_ends, kv_ends), args);
  call.seeds_as_tensors = true;
  const auto [out, max, sum, empty, seed, offset, scores] = fuse(call);
  if (!has_data()) return {};
  return {out, max, sum, empty, at::tensor(seed), at::tensor(offset)};
}

Tuple<5> attention::npu_fusion_attention_grad(const npu_fusion_attention_grad_args& args) {
  const Fusion call = backward_of(args, or_empty(args.actual_seq_qlen), or_empty(args.actual_seq_kvlen),
                                  state_of(args.seed, args.offset));
  return as_tuple<5>(fusion_gradients(with_band(call, args), args.dy, {&Fusion::pse, &Fusion::sink}));
}

Tuple<7> attention::npu_fusion_attention_grad_v2(const npu_fusion_attention_grad_v2_args& args) {
  const Fusion call = backward_of(args, or_empty(args.actual_seq_qlen), or_empty(args.actual_seq_kvlen),
                                  state_of(args.seed, args.offset));
  return as_tuple<7>(fusion_gradients(with_second_version(call, args), args.dy,
                                      {&Fusion::pse, &Fusion::query_rope, &Fusion::key_rope, &Fusion::sink}));
}

Tuple<5> attention::npu_fusion_attention_grad_v3(const npu_fusion_attention_grad_v3_args& args) {
  const Sizes q_ends = integers_in("actual_seq_qlen", args.actual_seq_qlen),
              kv_ends = integers_in("actual_seq_kvlen", args.actual_seq_kvlen);
  const auto number = [](std::string_view name, const OptionalTensor& tensor) {
    const Sizes values = integers_in(name, tensor);
    return values.empty() ? 0 : values[0];
  };
  const Fusion call =
      backward_of(args, q_ends, kv_ends, state_of(number("seed", args.seed), number("offset", args.offset)));
  return as_tuple<5>(fusion_gradients(with_band(call, args), args.dy, {&Fusion::pse, &Fusion::sink}));
}

Tuple<3> attention::private_npu_fusion_attention_v3_infer_output(
    const private_npu_fusion_attention_v3_infer_output_args& args) {
  const Fusion call{.query = args.query,
                    .key = args.key,
                    .value = args.value,
                    .head_num = args.head_num,
                    .input_layout = args.input_layout};
  std::ignore = yields(results_of([&] { fuse(call); }));
  return {};
}

Tuple<5> attention::private_npu_fusion_attention_grad_v3_infer_output(
    const private_npu_fusion_attention_grad_v3_infer_output_args& args) {
  Check("query", args.query).dtype(kFloats);
  const Result sink = args.sink ? Result(*args.sink, at::kFloat) : nothing();
  std::ignore =
      yields({args.query, args.key, args.value, args.pse ? *args.pse : nothing(args.query.scalar_type()), sink});
  return {};
}

}  // namespace ab::kernels
