#include "npu/simulator/execution/operator.h"

#include <ATen/ExpandUtils.h>

#include <numeric>
#include <unordered_map>

#include "generated/runtime/namespaces.h"
#include "npu/simulator/memory/allocation.h"
#include "npu/simulator/streams/state.h"

namespace ab::device {
namespace {

using Role = Operator::Role;

bool holds(const c10::Type& type, c10::TypeKind kind) {
  return type.kind() == kind ||
         std::ranges::any_of(type.containedTypes(), [&](const c10::TypePtr& inner) { return holds(*inner, kind); });
}

Role tensor_role(std::string_view op, const c10::Argument& argument) {
  const std::string& name = argument.name();
  // Batch norm updates its running statistics while training, whatever its schema says.
  if (name == "running_mean" || name == "running_var") {
    if (is_one_of(op, {"aten::native_batch_norm", "aten::_native_batch_norm_legit"})) return Role::kWriteIfTraining;
    if (op == "aten::batch_norm_update_stats") return Role::kWrite;
  }
  if (argument.alias_info() != nullptr && argument.alias_info()->isWrite()) return Role::kWrite;
  const bool indexes =
      op.starts_with("aten::") && name == "indices" && argument.type()->kind() == c10::TypeKind::ListType;
  const bool lengths = op.starts_with("aten::_ctc_loss") && name.ends_with("_lengths");
  return indexes || lengths ? Role::kReadAnywhere : Role::kRead;
}

Operator::Waits waits_of(std::string_view op) {
  if (op == "aten::index") return Operator::Waits::kForMask;
  if (op == "aten::_index_put_impl_") return Operator::Waits::kToAssign;
  if (op == "aten::repeat_interleave") return Operator::Waits::kWithoutOutputSize;
  return is_one_of(
             op, {"aten::_local_scalar_dense", "aten::equal", "aten::nonzero", "aten::masked_select", "aten::bincount",
                  "aten::_unique", "aten::_unique2", "aten::unique_dim", "aten::unique_consecutive",
                  "aten::unique_dim_consecutive", "npu::_amp_foreach_non_finite_check"})
             ? Operator::Waits::kAlways
             : Operator::Waits::kNever;
}

bool is_device_mask(const c10::IValue& index) {
  if (!index.isTensor() || !index.toTensor().defined() || index.toTensor().is_cpu()) return false;
  return index.toTensor().scalar_type() == at::kBool || index.toTensor().scalar_type() == at::kByte;
}

std::optional<Operator::Product> product_of(std::string_view op) {
  if (is_one_of(op, {"aten::mm", "aten::bmm", "aten::_int_mm"})) return {{0, 1, -1}};
  if (is_one_of(op, {"aten::addmm", "aten::baddbmm", "aten::addbmm"})) return {{1, 2, -1}};
  if (op == "aten::_scaled_dot_product_flash_attention_for_cpu") return {{0, 1, -2}};
  return std::nullopt;
}

Operator::Growth growth_of(const c10::OperatorHandle& handle) {
  const std::string& op = handle.schema().name();
  if (handle.schema().is_mutable()) return Operator::Growth::kUnknown;
  if (handle.hasTag(at::Tag::pointwise) && op != "aten::equal") return Operator::Growth::kBroadcast;
  if (is_one_of(op, {"aten::mm", "aten::bmm", "aten::addmm", "aten::baddbmm"})) return Operator::Growth::kProduct;
  if (is_one_of(op, {"aten::convolution", "aten::_convolution"})) return Operator::Growth::kConvolution;
  if (op == "aten::index_select") return Operator::Growth::kSelection;
  const bool upsamples = op.starts_with("aten::upsample_") && !op.ends_with("_backward");
  return upsamples ? Operator::Growth::kOutputSize : Operator::Growth::kUnknown;
}

Operator::Indexing indexing_of(std::string_view op) {
  if (is_one_of(op, {"aten::index", "aten::_index_put_impl_"})) return Operator::Indexing::kSubscripts;
  if (is_one_of(op, {"aten::index_select", "aten::index_copy_", "aten::index_add_", "aten::index_fill_",
                     "aten::index_reduce_"})) {
    return Operator::Indexing::kSlices;
  }
  return is_one_of(op, {"aten::gather", "aten::scatter_", "aten::scatter_add_", "aten::scatter_reduce_"})
             ? Operator::Indexing::kElements
             : Operator::Indexing::kNone;
}

double element_count(c10::IntArrayRef sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies());
}

// The result is taken to be no wider than the narrowest argument, so as never to refuse one that would fit.
double broadcast_bytes(c10::ArrayRef<c10::IValue> arguments, bool gives_bool) {
  double bound = 1;
  for (const c10::IValue& value : arguments) {
    if (value.isTensor() && value.toTensor().defined()) bound *= static_cast<double>(value.toTensor().numel());
  }
  if (bound <= kMiB) return 0;

  at::DimVector shape;
  size_t itemsize = 8;
  for (const c10::IValue& value : arguments) {
    if (!value.isTensor() || !value.toTensor().defined() || value.toTensor().dim() == 0) continue;
    shape = at::infer_size_dimvector(shape, value.toTensor().sizes());
    itemsize = std::min(itemsize, c10::elementSize(c10::toRealValueType(value.toTensor().scalar_type())));
  }
  return element_count(shape) * static_cast<double>(gives_bool ? 1 : itemsize);
}

// This function and the next return 0 for invalid arguments, and leave the error to the kernel.
double convolution_bytes(c10::ArrayRef<c10::IValue> arguments) {
  const at::Tensor &input = arguments[0].toTensor(), &weight = arguments[1].toTensor();
  if (input.dim() < 3 || input.dim() != weight.dim()) return 0;
  const bool transposed = arguments[6].toBool();
  double count = static_cast<double>(input.size(0)) * weight.size(transposed ? 1 : 0);
  if (transposed) count *= arguments[8].toInt();
  for (int64_t axis = 2; axis < input.dim(); ++axis) {
    const auto setting = [&](size_t position) -> double {
      const at::DimVector list = arguments[position].toDimVector();
      return list.empty() ? 0 : list[std::min<size_t>(axis - 2, list.size() - 1)];
    };
    const double stride = setting(3), last = input.size(axis) - 1.0;
    const double reach = setting(5) * (weight.size(axis) - 1) - 2 * setting(4);
    if (stride < 1) return 0;
    count *= std::max(0.0, 1 + (transposed ? last * stride + reach : std::floor((last - reach) / stride)));
  }
  return count * input.itemsize();
}

double selection_bytes(c10::ArrayRef<c10::IValue> arguments) {
  const at::Tensor& input = arguments[0].toTensor();
  const int64_t axis = arguments[1].toInt();
  if (axis < -input.dim() || axis >= input.dim() || input.numel() == 0) return 0;
  return static_cast<double>(input.numel() / input.size(axis)) * arguments[2].toTensor().numel() * input.itemsize();
}

}  // namespace

Operator::Operator(const c10::OperatorHandle& handle)
    : handle(handle), schema(handle.schema()), name(c10::toString(handle.operator_name())), limits(handle) {
  const std::string& op = schema.name();
  for (const c10::Argument& argument : schema.arguments()) {
    const int index = static_cast<int>(roles.size());
    const c10::Type& type = *argument.type();
    roles.push_back(holds(type, c10::TypeKind::TensorType)      ? tensor_role(op, argument)
                    : holds(type, c10::TypeKind::DeviceObjType) ? Role::kDevice
                                                                : Role::kOther);
    if (holds(type, c10::TypeKind::GeneratorType)) generator = index;
    if (argument.name() == "training") training = index;
    if (argument.name() == "output_size") output_size = index;
  }
  waits = waits_of(op);
  product = product_of(op);
  copies = op == "aten::copy_";
  takes_swapped = is_one_of(op, {"aten::fill_", "aten::zero_", "aten::mul_"}) || name == "aten::mul.out";
  widens = needs_widening(op);
  growth = growth_of(handle);
  indexing = indexing_of(op);
  gives_bool = op.starts_with("aten::is") || op.starts_with("aten::logical_") ||
               is_one_of(op, {"aten::eq", "aten::ne", "aten::lt", "aten::le", "aten::gt", "aten::ge", "aten::signbit"});
}

double Operator::result_bytes(c10::ArrayRef<c10::IValue> arguments) const {
  if (growth == Growth::kBroadcast) return broadcast_bytes(arguments, gives_bool);
  if (growth == Growth::kConvolution) return convolution_bytes(arguments);
  if (growth == Growth::kSelection) return selection_bytes(arguments);
  // The two remaining kinds of growth both replace the last dimensions of one argument.
  const at::Tensor& input = arguments[growth == Growth::kProduct ? product->left : 0].toTensor();
  at::DimVector last;
  if (growth == Growth::kOutputSize) {
    last = arguments[output_size].toDimVector();
  } else if (const at::Tensor& right = arguments[product->right].toTensor(); right.dim() >= 2) {
    last = {right.size(-1)};
  }
  if (last.empty() || input.sizes().size() <= last.size()) return 0;
  return element_count(input.sizes().slice(0, input.dim() - last.size())) * element_count(last) * input.itemsize();
}

bool Operator::makes_host_wait(const c10::IValue* arguments) const {
  if (waits == Waits::kWithoutOutputSize) return arguments[output_size].isNone();
  if (waits != Waits::kForMask) return waits == Waits::kAlways;
  return std::ranges::any_of(arguments[1].toListRef(), is_device_mask);
}

// This follows op-plugin's IndexPutKernelNpuOpApi.cpp and AdvancedIndex.cpp.
const char* Operator::makes_card_wait(const c10::IValue* arguments) const {
  if (waits != Waits::kForMask && waits != Waits::kToAssign) return nullptr;
  int given = 0, masks = 0;
  for (const c10::IValue& index : arguments[1].toListRef()) {
    if (!index.isTensor() || !index.toTensor().defined()) continue;
    if (index.toTensor().is_cpu()) return "copying argument 'indices' from the CPU";
    ++given;
    masks += is_device_mask(index);
  }
  if (masks == 0 || waits == Waits::kForMask) return nullptr;
  const at::Tensor& value = arguments[2].toTensor();
  if (given != 1 || arguments[3].toBool() || !value.defined() || value.numel() != 1)
    return "counting the mask in argument 'indices'";
  const Allocation* allocation = allocation_of(value);
  return value.is_cpu() || (allocation != nullptr && allocation->number) ? nullptr
                                                                         : "reading the scalar in argument 'values'";
}

std::optional<c10::OperatorHandle> Operator::out_variant() const {
  // Only structured operators have a kernel under this key beside their CPU one.
  if (schema.is_mutable() || schema.returns().size() != 1 || generator >= 0 || widens ||
      !handle.hasKernelForDispatchKey(c10::DispatchKey::CompositeExplicitAutogradNonFunctional)) {
    return std::nullopt;
  }
  const auto same = [](const c10::Argument& a, const c10::Argument& b) {
    return *a.type() == *b.type() && a.name() == b.name();
  };
  for (const std::string& overload : {std::string("out"), schema.overload_name() + "_out"}) {
    const auto out = c10::Dispatcher::singleton().findSchema({schema.name(), overload});
    if (out && out->hasKernelForDispatchKey(c10::DispatchKey::CPU) &&
        out->schema().arguments().size() == roles.size() + 1 &&
        std::equal(schema.arguments().begin(), schema.arguments().end(), out->schema().arguments().begin(), same)) {
      return out;
    }
  }
  return std::nullopt;
}

Operator& describe(const c10::OperatorHandle& handle) {
  static auto& known = *new std::unordered_multimap<c10::OperatorName, std::unique_ptr<Operator>>;
  const auto held = lock();
  // Python may drop an operator and define another under its name.
  for (auto [entry, end] = known.equal_range(handle.operator_name()); entry != end; ++entry) {
    Operator& op = *entry->second;
    const bool built_in = op.name.starts_with("aten::") || is_npu_operator(op.name);
    if (op.handle == handle && (built_in || op.schema == handle.schema())) return op;
  }
  return *known.emplace(handle.operator_name(), std::make_unique<Operator>(handle))->second;
}

}  // namespace ab::device
