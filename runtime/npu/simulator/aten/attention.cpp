// scaled_dot_product_attention, fused where a card fuses it, so that the memory figures are a card's.
#include <ATen/ATen.h>
#include <ATen/NativeFunctions.h>
#include <ATen/SDPBackend.h>
#include <ATen/native/transformers/attention.h>

#include "npu/simulator/aten/backend.h"

namespace ab::device {
namespace {

using at::Tensor;

// The conditions of op-plugin's ScaledDotProductAttentionKernelNpuOpApi.cpp.
bool card_fuses(const Tensor& query, const Tensor& key, const Tensor& value, const std::optional<Tensor>& mask,
                bool grouped) {
  const auto dtype = query.scalar_type();
  if (dtype != at::kHalf && dtype != at::kBFloat16 && dtype != at::kFloat) return false;
  if (mask && mask->defined() && mask->scalar_type() != at::kBool) return false;
  for (const Tensor* tensor : {&query, &key, &value}) {
    if (tensor->dim() != 4 || tensor->sym_numel() == 0 || tensor->sym_size(0) != query.sym_size(0)) return false;
    if (dtype == at::kFloat && tensor->sym_size(3) % 4 != 0) return false;
  }
  const c10::SymInt heads = query.sym_size(1), key_heads = key.sym_size(1);
  return heads <= 2048 && query.sym_size(3) <= 512 && value.sym_size(1) == key_heads &&
         (grouped ? heads % key_heads == 0 : heads == key_heads);
}

// Chooses the CPU's fused kernel where it can be used, so that the results match the CPU's exactly.
int64_t choose_attention(const Tensor& query, const Tensor& key, const Tensor& value, const std::optional<Tensor>& mask,
                         double dropout, bool causal, std::optional<double> scale, bool grouped) {
  if (mask && mask->defined()) check_attention_mask(query, *mask);
  if (!card_fuses(query, key, value, mask, grouped)) return static_cast<int64_t>(at::SDPBackend::math);
  if (!at::globalContext().userEnabledFlashSDP() || (dropout == 0 && query.sym_size(3) == value.sym_size(3))) {
    return at::native::_fused_sdp_choice_cpp(query, key, value, mask, dropout, causal, scale, grouped);
  }
  return static_cast<int64_t>(at::SDPBackend::overrideable);
}

// What the forward and the backward pass both compute, in float32.
struct Attention {
  Attention(const Tensor& given_query, const Tensor& given_key, const Tensor& given_value, const Tensor& bias,
            double dropout, bool causal, std::optional<double> given_scale, RandomState random)
      : group(given_query.size(1) / std::max<int64_t>(given_key.size(1), 1)),
        scale(given_scale.value_or(1 / std::sqrt(given_query.size(3)))),
        query(given_query.to(at::kFloat)),
        key(given_key.to(at::kFloat).repeat_interleave(group, 1)),
        value(given_value.to(at::kFloat).repeat_interleave(group, 1)) {
    TORCH_CHECK(dropout >= 0 && dropout <= 1, "dropout probability has to be between 0 and 1, but got ", dropout);
    TORCH_CHECK(!causal || !bias.defined(), "attn_mask must not be given with is_causal=True");
    Tensor scores = query.matmul(key.mT()).mul_(scale);
    if (bias.defined()) scores += bias;
    if (causal) scores.masked_fill_(at::ones({query.size(2), key.size(2)}, at::kBool).triu_(1), -INFINITY);
    logsumexp = scores.logsumexp(-1);
    weights = at::_safe_softmax(scores, -1);
    kept = scores.bernoulli_(1 - dropout, cpu_generator(random)).mul_(dropout == 1 ? 0 : 1 / (1 - dropout));
  }

  // Sums over the query heads that share a key head.
  Tensor fold(const Tensor& grad) const { return grad.unflatten(1, {-1, group}).sum(2); }

  int64_t group;
  double scale;
  Tensor query, key, value, logsumexp, weights, kept;
};

Tensor tensor_or_undefined(const c10::IValue& value) { return value.isNone() ? Tensor() : value.toTensor(); }

void attention_forward(Stack* stack) {
  const Stack in = torch::jit::pop(*stack, 8);
  const Tensor &query = in[0].toTensor(), &key = in[1].toTensor();
  TORCH_CHECK_NOT_IMPLEMENTED(!in[6].toBool(), "return_debug_mask is not supported on npu");
  const RandomState random = in[4].toDouble() != 0 ? next_random_state() : RandomState{};
  Attention pass(query, key, in[2].toTensor(), tensor_or_undefined(in[3]), in[4].toDouble(), in[5].toBool(),
                 in[7].toOptional<double>(), random);
  const auto number = [](uint64_t value) { return at::scalar_tensor(static_cast<int64_t>(value), at::kLong); };
  torch::jit::push(*stack, (pass.weights * pass.kept).matmul(pass.value).to(query.dtype()), std::move(pass.logsumexp),
                   Tensor(), Tensor(), query.size(2), key.size(2), number(random.seed), number(random.offset),
                   Tensor());
}

void attention_backward(Stack* stack) {
  const Stack in = torch::jit::pop(*stack, 17);
  const Tensor grad = in[0].toTensor().to(at::kFloat), bias = tensor_or_undefined(in[4]);
  const auto number = [&](size_t position) { return static_cast<uint64_t>(in[position].toTensor().item<int64_t>()); };
  const Attention pass(in[1].toTensor(), in[2].toTensor(), in[3].toTensor(), bias, in[12].toDouble(), in[13].toBool(),
                       in[16].toOptional<double>(), {number(14), number(15)});
  const Tensor grad_scores =
      at::_softmax_backward_data(grad.matmul(pass.value.mT()).mul_(pass.kept), pass.weights, -1, at::kFloat);
  const auto dtype = in[1].toTensor().dtype();
  torch::jit::push(*stack, grad_scores.matmul(pass.key).mul_(pass.scale).to(dtype),
                   pass.fold(grad_scores.mT().matmul(pass.query).mul_(pass.scale)).to(dtype),
                   pass.fold((pass.weights * pass.kept).mT().matmul(grad)).to(dtype),
                   in[5].toBoolList()[3] ? grad_scores.sum_to_size(bias.sizes()).to(bias.dtype()) : Tensor());
}

}  // namespace

void register_attention(torch::Library& aten) {
  at::native::_fused_sdp_choice_stub.set_privateuse1_dispatch_ptr(choose_attention);
  aten.impl("_fused_sdp_choice", TORCH_FN(choose_attention));
  aten.impl("_scaled_dot_product_fused_attention_overrideable", launching_kernel(attention_forward));
  aten.impl("_scaled_dot_product_fused_attention_overrideable_backward", launching_kernel(attention_backward));
}

}  // namespace ab::device
