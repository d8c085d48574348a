// Layer, group and batch norms.
#include "npu/norms.h"
#include "simulator/kernels/common/kernel.h"

namespace ab::kernels {
namespace {

// Returns the shape of each group's mean.
Shape check_groups(const Tensor& input, const OptionalTensor& weight, const OptionalTensor& bias, std::string_view name,
                   int64_t groups, double eps) {
  Check("input", input).dtype(kFloats).rank(2, 8);
  Check("weight", weight).dtype(kFloats).shape({input.sym_size(1)});
  Check("bias", bias).dtype(kFloats).shape({input.sym_size(1)});
  require_divides(name, groups, input.sym_size(1), "channels");
  require(eps > 0, "eps must be positive, not ", eps);
  return {input.sym_size(0), groups};
}

std::tuple<Tensor, Tensor, Tensor> normalise_groups(const Tensor& input, const OptionalTensor& weight,
                                                    const OptionalTensor& bias, int64_t groups, double eps) {
  const int64_t area = c10::multiply_integers(input.sizes().slice(2));
  const auto packed = [](const OptionalTensor& tensor) { return tensor ? f32(*tensor).contiguous() : Tensor(); };
  return at::native_group_norm(packed(input), packed(weight), packed(bias), input.size(0), input.size(1), area, groups,
                               eps);
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> norms::npu_group_norm_silu(const Tensor& input, const OptionalTensor& weight,
                                                              const OptionalTensor& bias, int64_t group, double eps) {
  const Result statistics(check_groups(input, weight, bias, "group", group, eps), input.scalar_type());
  if (!yields({input, statistics, statistics})) return {};
  const auto [y, mean, rstd] = normalise_groups(input, weight, bias, group, eps);
  return {at::silu(y), mean, rstd};
}

}  // namespace ab::kernels
