// The initialisers of torch.nn.init. Those of torch::nn::init take no generator, so only their arithmetic is used.
#include <torch/nn/init.h>

#include <numbers>

#include "core/tensors/elements.h"
#include "core/training/layers/making.h"

using namespace ab;

namespace {

using MaybeGenerator = std::optional<at::Generator>;

ab_error* initialise(const char* function, ab_tensor tensor, ab_generator generator,
                     c10::function_ref<void(const at::Tensor&, const MaybeGenerator&)> fill) noexcept {
  return guarded(function, [&] {
    const at::NoGradGuard no_grad;
    const at::Tensor& filled = in::tensor(tensor, "tensor");
    check_dense(filled, "argument 'tensor'");
    const MaybeGenerator source = in::optional_generator(generator, "generator");
    if (filled.numel() > 0 && !filled.is_meta()) fill(filled, source);
  });
}

void check_rank(const at::Tensor& tensor, int64_t lowest, int64_t highest = INT64_MAX) {
  if (tensor.dim() >= lowest && tensor.dim() <= highest) return;
  fail(AB_ERROR_VALUE, "argument 'tensor' has ", tensor.dim(), " dimensions, but needs ", lowest,
       highest == lowest      ? ""
       : highest == INT64_MAX ? " or more"
                              : c10::str(" to ", highest));
}

std::tuple<int64_t, int64_t> fans_of(const at::Tensor& tensor) {
  check_rank(tensor, 2);
  return torch::nn::init::_calculate_fan_in_and_fan_out(tensor);
}

double gain_of(const char* nonlinearity, double slope) {
  const std::string_view name = in::string(nonlinearity, "nonlinearity");
  if (name == "leaky_relu") return torch::nn::init::calculate_gain(torch::kLeakyReLU, slope);
  if (name == "relu") return torch::nn::init::calculate_gain(torch::kReLU);
  if (name == "tanh") return torch::nn::init::calculate_gain(torch::kTanh);
  if (name == "selu") return 0.75;
  for (const char* linear : {"linear", "sigmoid", "conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d",
                             "conv_transpose3d"}) {
    if (name == linear) return 1;
  }
  fail(AB_ERROR_VALUE, "argument 'nonlinearity' is '", name,
       "', but must be linear, a convolution such as conv2d, sigmoid, tanh, relu, leaky_relu or selu");
}

double xavier_deviation(const at::Tensor& tensor, double gain) {
  const auto [fan_in, fan_out] = fans_of(tensor);
  return gain * std::sqrt(2.0 / (fan_in + fan_out));
}

double kaiming_deviation(const at::Tensor& tensor, double slope, const char* mode, const char* nonlinearity) {
  const std::string_view side = in::string(mode, "mode");
  if (side != "fan_in" && side != "fan_out")
    fail(AB_ERROR_VALUE, "argument 'mode' is '", side, "', but must be fan_in or fan_out");
  const auto [fan_in, fan_out] = fans_of(tensor);
  return gain_of(nonlinearity, slope) / std::sqrt(side == "fan_in" ? fan_in : fan_out);
}

void fill_uniform(const at::Tensor& tensor, double deviation, const MaybeGenerator& source) {
  tensor.uniform_(-std::numbers::sqrt3 * deviation, std::numbers::sqrt3 * deviation, source);
}

}  // namespace

ab_error* ab_init_calculate_gain(double* result, const char* nonlinearity, double param, int param_is_null) {
  return guarded(__func__, [&] { out::put(result, gain_of(nonlinearity, param_is_null ? 0.01 : param)); });
}

ab_error* ab_init_constant(ab_tensor tensor, const ab_scalar* val) {
  return initialise(__func__, tensor, nullptr,
                    [&](const auto& filled, const auto&) { filled.fill_(in::scalar(val, "val")); });
}

ab_error* ab_init_uniform(ab_tensor tensor, double a, double b, ab_generator generator) {
  return initialise(__func__, tensor, generator,
                    [&](const auto& filled, const auto& source) { filled.uniform_(a, b, source); });
}

ab_error* ab_init_normal(ab_tensor tensor, double mean, double std, ab_generator generator) {
  return initialise(__func__, tensor, generator,
                    [&](const auto& filled, const auto& source) { filled.normal_(mean, std, source); });
}

ab_error* ab_init_trunc_normal(ab_tensor tensor, double mean, double std, double a, double b, ab_generator generator) {
  return initialise(__func__, tensor, generator, [&](const at::Tensor& filled, const MaybeGenerator& source) {
    if (!filled.is_floating_point()) fail(AB_ERROR_TYPE, "argument 'tensor' must hold floating-point numbers");
    if (!(std > 0 && a < b)) fail(AB_ERROR_VALUE, "argument 'std' must be above 0, and 'a' below 'b'");
    // The distribution function is precise only in its lower tail, so an upper one is drawn in mirror image.
    const double scale = a > mean ? -std : std;
    const auto share_below = [&](double x) { return std::erfc((mean - x) / scale / std::numbers::sqrt2) / 2; };
    const double low = std::min(share_below(a), share_below(b)), high = std::max(share_below(a), share_below(b));
    if (!(low < high)) fail(AB_ERROR_VALUE, "the range from 'a' to 'b' is too far from 'mean' to draw from");
    // Not every device has float64, so one that is not the CPU draws in float32, and the CPU does the arithmetic.
    const at::Tensor draws =
        at::rand(filled.sizes(), source, filled.options().dtype(filled.is_cpu() ? at::kDouble : at::kFloat));
    // Half a step of the draws keeps them from 0, whose quantile may be infinite.
    const at::Tensor shares =
        (draws.cpu().to(at::kDouble) + (filled.is_cpu() ? 0x1p-54 : 0x1p-25)) * (high - low) + low;
    filled.copy_((at::special_ndtri(shares) * scale + mean).clamp_(a, b).to(filled.scalar_type()));
  });
}

ab_error* ab_init_xavier_uniform(ab_tensor tensor, double gain, ab_generator generator) {
  return initialise(__func__, tensor, generator, [&](const auto& filled, const auto& source) {
    fill_uniform(filled, xavier_deviation(filled, gain), source);
  });
}

ab_error* ab_init_xavier_normal(ab_tensor tensor, double gain, ab_generator generator) {
  return initialise(__func__, tensor, generator, [&](const auto& filled, const auto& source) {
    filled.normal_(0, xavier_deviation(filled, gain), source);
  });
}

ab_error* ab_init_kaiming_uniform(ab_tensor tensor, double a, const char* mode, const char* nonlinearity,
                                  ab_generator generator) {
  return initialise(__func__, tensor, generator, [&](const auto& filled, const auto& source) {
    fill_uniform(filled, kaiming_deviation(filled, a, mode, nonlinearity), source);
  });
}

ab_error* ab_init_kaiming_normal(ab_tensor tensor, double a, const char* mode, const char* nonlinearity,
                                 ab_generator generator) {
  return initialise(__func__, tensor, generator, [&](const auto& filled, const auto& source) {
    filled.normal_(0, kaiming_deviation(filled, a, mode, nonlinearity), source);
  });
}

ab_error* ab_init_orthogonal(ab_tensor tensor, double gain, ab_generator generator) {
  return initialise(__func__, tensor, generator, [&](const at::Tensor& filled, const MaybeGenerator& source) {
    check_rank(filled, 2);
    const int64_t rows = filled.size(0), columns = filled.numel() / rows;
    const at::Tensor random = filled.new_empty({rows, columns}).normal_(0, 1, source);
    const auto [q, r] = at::linalg_qr(rows < columns ? random.t() : random);
    // Without these signs, some orthogonal matrices would be likelier than others.
    const at::Tensor signed_q = q * r.diagonal().sgn();
    filled.copy_((rows < columns ? signed_q.t() : signed_q).reshape(filled.sizes()) * gain);
  });
}

ab_error* ab_init_sparse(ab_tensor tensor, double sparsity, double std, ab_generator generator) {
  return initialise(__func__, tensor, generator, [&](const at::Tensor& filled, const MaybeGenerator& source) {
    check_rank(filled, 2, 2);
    const int64_t rows = filled.size(0), zeros = std::ceil(layers::checked_probability(sparsity, "sparsity") * rows);
    filled.normal_(0, std, source);
    for (const at::Tensor& column : filled.unbind(1)) {
      column.index_fill_(0, at::randperm(rows, source, filled.options().dtype(at::kLong)).narrow(0, 0, zeros), 0);
    }
  });
}

ab_error* ab_init_eye(ab_tensor tensor) {
  return initialise(__func__, tensor, nullptr, [](const at::Tensor& filled, const MaybeGenerator&) {
    check_rank(filled, 2, 2);
    filled.zero_().diagonal().fill_(1);
  });
}

ab_error* ab_init_dirac(ab_tensor tensor, int64_t groups) {
  return initialise(__func__, tensor, nullptr, [&](const at::Tensor& filled, const MaybeGenerator&) {
    check_rank(filled, 3, 5);
    if (filled.size(0) % layers::checked_size(groups, "groups")) {
      fail(AB_ERROR_VALUE, "argument 'groups' is ", groups, ", which must divide the ", filled.size(0), " channels");
    }
    for (const at::Tensor& group : filled.zero_().chunk(groups)) torch::nn::init::dirac_(group);
  });
}
