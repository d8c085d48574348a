// Dtypes that a card takes and the CPU's kernel lacks: the kernel gets wider ones, and its results are narrowed again.
#include <ATen/ATen.h>

#include "npu/simulator/execution/execution.h"

namespace ab::device {
namespace {

// This list comes from the dtypes that CANN's aclnn kernels accept.
bool lacks_half(std::string_view op) {
  return is_one_of(op, {"aten::avg_pool3d", "aten::avg_pool3d_backward", "aten::_upsample_bilinear2d_aa",
                        "aten::_upsample_bilinear2d_aa_backward", "aten::_upsample_bicubic2d_aa",
                        "aten::_upsample_bicubic2d_aa_backward", "aten::_cdist_forward", "aten::_cdist_backward",
                        "aten::_pdist_forward", "aten::_pdist_backward", "aten::_ctc_loss", "aten::_ctc_loss_backward",
                        "aten::multilabel_margin_loss_forward", "aten::multilabel_margin_loss_backward",
                        "aten::rrelu_with_noise", "aten::rrelu_with_noise_"});
}

bool lacks_integers(std::string_view op) { return is_one_of(op, {"aten::histc", "aten::normal_"}); }

bool lacks_int32_indices(std::string_view op) {
  return is_one_of(op, {"aten::nll_loss_forward", "aten::nll_loss_backward", "aten::nll_loss2d_forward",
                        "aten::nll_loss2d_backward", "aten::multilabel_margin_loss_forward",
                        "aten::multilabel_margin_loss_backward", "aten::index_fill_", "aten::index_copy",
                        "aten::index_copy_", "aten::take", "aten::put_", "aten::max_unpool2d", "aten::max_unpool3d"});
}

at::ScalarType wider(std::string_view op, std::string_view argument, at::ScalarType dtype) {
  if (dtype == at::kHalf || dtype == at::kBFloat16) return lacks_half(op) ? at::kFloat : dtype;
  if (lacks_integers(op)) return c10::isIntegralType(dtype, /*includeBool=*/op != "aten::histc") ? at::kDouble : dtype;
  const bool indexes = is_one_of(argument, {"target", "index", "indices"}) && lacks_int32_indices(op);
  return dtype == at::kInt && indexes ? at::kLong : dtype;
}

}  // namespace

bool needs_widening(std::string_view op) { return lacks_half(op) || lacks_int32_indices(op) || lacks_integers(op); }

void run_widened(const Operator& op, Stack* stack, c10::function_ref<void()> kernel) {
  c10::IValue* arguments = stack->data() + stack->size() - op.roles.size();
  const at::ScalarType given = arguments[0].toTensor().scalar_type();
  const at::ScalarType computed = wider(op.schema.name(), "self", given);
  std::vector<std::pair<at::Tensor, at::Tensor>> written;  // Each as it was given, and as the kernel has it.
  for (size_t i = 0; i < op.roles.size(); ++i) {
    if (!arguments[i].isTensor() || !arguments[i].toTensor().defined()) continue;
    const at::Tensor narrow = arguments[i].toTensor();
    const at::ScalarType dtype = wider(op.schema.name(), op.schema.arguments()[i].name(), narrow.scalar_type());
    // A value of another dtype than the first argument's is a mistake, for the kernel to explain.
    if (dtype == narrow.scalar_type() || (dtype != at::kLong && narrow.scalar_type() != given)) continue;
    arguments[i] = narrow.to(dtype);
    if (op.writes(i, arguments)) written.emplace_back(narrow, arguments[i].toTensor());
  }
  kernel();
  for (const auto& [narrow, wide] : written) {
    if (narrow.sizes() != wide.sizes()) narrow.resize_(wide.sizes());
    narrow.copy_(wide);
  }
  for (auto result = stack->end() - op.schema.returns().size(); result != stack->end(); ++result) {
    change_tensors(*result, [&](at::Tensor& tensor) {
      const auto argument =
          std::ranges::find_if(written, [&](const auto& pair) { return pair.second.is_same(tensor); });
      if (argument != written.end()) {
        tensor = argument->first;
      } else if (tensor.scalar_type() == computed) {
        tensor = tensor.to(given);
      }
    });
  }
}

}  // namespace ab::device
