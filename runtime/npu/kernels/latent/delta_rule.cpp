// Linear attention by the gated delta rule, one token at a time.
#include "generated/npu/latent.h"
#include "npu/kernels/common/paging.h"

namespace ab::kernels {
namespace {

class DeltaRule {
 public:
  DeltaRule(const Tensor& query, const Tensor& key, const Tensor& value, std::string_view state_name,
            const OptionalTensor& state, const OptionalTensor& beta, const OptionalTensor& lengths, double scale,
            const OptionalTensor& g, const OptionalTensor& gk)
      : query_(query), key_(key), value_(value), beta_(beta), g_(g), gk_(gk), scale_(scale) {
    require(state && beta && lengths, state_name, ", beta and actual_seq_lengths must be tensors, not None");
    Check("query", query).dtype(at::kBFloat16).rank(3);
    Check("key", key).same(query);
    Check("value", value).like(query).shape({query.sym_size(0), kAny, kAny});
    require_divides("the heads of key", key.sym_size(1), value.sym_size(1), "heads of value");
    const Shape gates = Shape(value).without(2);
    Check(state_name, state)
        .dtype({at::kBFloat16, at::kFloat})
        .shape({kAny, gates[1], value.sym_size(2), key.sym_size(2)});
    Check("beta", beta).like(query).shape(gates);
    Check("g", g).dtype(at::kFloat).shape(gates);
    Check("gk", gk).dtype(at::kFloat).shape(gates + Shape{key.sym_size(2)});
    Check("actual_seq_lengths", lengths).dtype(at::kInt).rank(1);
  }

  // Moves the float32 (N, Dv, Dk) state on by one token, and returns that token's (N, Dv) output.
  Tensor step(const Tensor& state, int64_t token) const {
    const auto column = [&](const Tensor& x) {
      return f32(x[token]).repeat_interleave(state.size(0) / x.size(1), 0).unsqueeze(2);
    };
    if (g_) state.mul_((*g_)[token].exp().unsqueeze(1).unsqueeze(2));
    if (gk_) state.mul_((*gk_)[token].exp().unsqueeze(1));
    const Tensor k = column(key_), error = value_[token].unsqueeze(2) - state.bmm(k);
    state.baddbmm_(error * (*beta_)[token].unsqueeze(1).unsqueeze(2), k.mT());
    return state.bmm(column(query_)).squeeze(2) * scale_;
  }

 private:
  Tensor query_, key_, value_;
  OptionalTensor beta_, g_, gk_;
  double scale_;
};

}  // namespace

Tuple<2> latent::npu_chunk_gated_delta_rule(const npu_chunk_gated_delta_rule_args& args) {
  const DeltaRule rule(args.query, args.key, args.value, "initial_state", args.initial_state, args.beta,
                       args.actual_seq_lengths, args.scale.value_or(1), args.g, {});
  Check("actual_seq_lengths", args.actual_seq_lengths).shape({args.initial_state->sym_size(0)});
  if (!yields({args.value, *args.initial_state})) return {};
  const Tensor out = at::zeros(args.value.sizes(), at::kFloat), states = f32(*args.initial_state).clone();
  int64_t token = 0, sequence = 0;
  for (int64_t length : group_sizes_of("actual_seq_lengths", *args.actual_seq_lengths, true, args.query.size(0))) {
    for (const int64_t end = token + length; token < end; ++token) out[token].copy_(rule.step(states[sequence], token));
    ++sequence;
  }
  return {out, states};
}

Tensor latent::npu_recurrent_gated_delta_rule(const npu_recurrent_gated_delta_rule_args& args) {
  require(args.scale && args.ssm_state_indices, "scale and ssm_state_indices must not be None");
  const DeltaRule rule(args.query, args.key, args.value, "state", args.state, args.beta, args.actual_seq_lengths,
                       *args.scale, args.g, args.gk);
  Check("ssm_state_indices", args.ssm_state_indices).dtype(at::kInt).shape({args.query.sym_size(0)});
  Check("num_accepted_tokens", args.num_accepted_tokens).same(*args.actual_seq_lengths);
  if (!yields({args.value})) return {};
  Check("ssm_state_indices", args.ssm_state_indices).values(0, args.state.size(0) - 1);
  const Sizes lengths = group_sizes_of("actual_seq_lengths", *args.actual_seq_lengths, true, args.query.size(0)),
              slots = to_sizes(*args.ssm_state_indices);
  const Sizes accepted = args.num_accepted_tokens ? to_sizes(*args.num_accepted_tokens) : Sizes(lengths.size(), 1);
  for (size_t b = 0; b < lengths.size(); ++b)
    require_range("each entry of num_accepted_tokens", accepted[b], 1, std::max<int64_t>(lengths[b], 1));
  touch(args.state, args.ssm_state_indices->to(at::kLong));
  const Tensor out = at::zeros(args.value.sizes(), at::kFloat);
  int64_t token = 0;
  for (size_t b = 0; b < lengths.size(); ++b) {
    if (lengths[b] == 0) continue;
    const Tensor current = f32(args.state[slots[token + accepted[b] - 1]]).clone();
    for (const int64_t end = token + lengths[b]; token < end; ++token) {
      out[token].copy_(rule.step(current, token));
      args.state[slots[token]].copy_(current);
    }
  }
  return out;
}

}  // namespace ab::kernels
