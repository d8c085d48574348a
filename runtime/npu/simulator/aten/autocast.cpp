// Autocast for npu, with the operators and policies of torch_npu's AutoCastOps.cpp. One boxed kernel serves each
// policy: PyTorch's typed wrappers would be instantiated, and compiled, once for each operator.
#include <ATen/autocast_mode.h>

#include "core/handles/error.h"
#include "npu/simulator/aten/backend.h"

namespace ab::device {
namespace {

using at::autocast::CastPolicy;

constexpr auto kAutocastKey = c10::DispatchKey::AutocastPrivateUse1;

template <CastPolicy policy>
void cast_and_call(const c10::OperatorHandle& op, Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(kAutocastKey);
  const size_t count = op.schema().arguments().size();
  const std::span arguments(stack->data() + stack->size() - count, count);

  if constexpr (policy == CastPolicy::fp32_set_opt_dtype) {
    c10::IValue& dtype = arguments[op.schema().argumentIndexWithName("dtype").value()];
    if (dtype.isNone() && at::autocast::is_eligible(arguments[0].toTensor(), kNpu)) dtype = at::kFloat;
  } else {
    at::ScalarType dtype = policy == CastPolicy::fp32 ? at::kFloat : at::autocast::get_autocast_dtype(kNpu);
    if constexpr (policy == CastPolicy::promote) {
      const auto promote = [&](const at::Tensor& tensor) { dtype = at::autocast::prioritize(dtype, tensor, kNpu); };
      for (const c10::IValue& argument : arguments) for_each_tensor(argument, promote);
    }
    const auto cast = [&](at::Tensor& tensor) { tensor = at::autocast::cached_cast(dtype, tensor, kNpu); };
    for (c10::IValue& argument : arguments) change_tensors(argument, cast);
  }
  op.callBoxed(stack);
}

void refuse_unsafe_loss(const c10::OperatorHandle&, Stack*) {
  fail(AB_ERROR_RUNTIME,
       "binary_cross_entropy and BCELoss are unsafe to autocast: use binary_cross_entropy_with_logits ",
       "or BCEWithLogitsLoss, or leave the autocast region first");
}

template <CastPolicy policy>
void register_policy(torch::Library& aten, const char* names) {
  std::istringstream list(names);
  for (std::string name; list >> name;)
    aten.impl(name.c_str(), torch::CppFunction::makeFromBoxedFunction<cast_and_call<policy>>());
}

}  // namespace

void register_autocast() {
  library("_", kAutocastKey).fallback(torch::CppFunction::makeFallthrough());
  torch::Library& aten = library("aten", kAutocastKey);
  register_policy<CastPolicy::lower_precision_fp>(
      aten,
      "_convolution _convolution.deprecated _scaled_dot_product_flash_attention _thnn_fused_gru_cell "
      "_thnn_fused_lstm_cell addbmm addmm addmv addr baddbmm bmm chain_matmul conv1d conv2d conv3d conv_tbc "
      "conv_transpose1d conv_transpose2d.input conv_transpose3d.input convolution cudnn_convolution "
      "cudnn_convolution_transpose einsum gru_cell linalg_multi_dot linear lstm_cell matmul mm mv prelu "
      "rnn_relu_cell rnn_tanh_cell scaled_dot_product_attention");
  register_policy<CastPolicy::fp32>(
      aten,
      "acos asin binary_cross_entropy_with_logits cdist cosh cosine_embedding_loss cosine_similarity dist erfinv "
      "exp expm1 frobenius_norm.dim group_norm hinge_embedding_loss huber_loss kl_div l1_loss layer_norm log log10 "
      "log1p log2 logsumexp margin_ranking_loss mse_loss multi_margin_loss multilabel_margin_loss native_layer_norm "
      "nll_loss nll_loss2d norm.Scalar norm.ScalarOpt_dim nuclear_norm nuclear_norm.dim pdist poisson_nll_loss "
      "pow.Scalar pow.Tensor_Scalar pow.Tensor_Tensor reciprocal renorm rsqrt sinh smooth_l1_loss soft_margin_loss "
      "softplus tan triplet_margin_loss");
  register_policy<CastPolicy::fp32_set_opt_dtype>(
      aten,
      "cumprod cumsum linalg_matrix_norm linalg_matrix_norm.str_ord linalg_vector_norm log_softmax.int prod "
      "prod.dim_int softmax.int sum sum.dim_IntList");
  register_policy<CastPolicy::promote>(
      aten, "addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add tensordot");
  aten.impl("binary_cross_entropy", torch::CppFunction::makeFromBoxedFunction<refuse_unsafe_loss>());
}

}  // namespace ab::device
