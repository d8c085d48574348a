#include "npu/kernels/common/checks.h"

#include <algorithm>

#include "npu/kernels/common/results.h"
#include "npu/simulator/base/findings.h"
#include "npu/simulator/execution/body.h"

namespace ab::kernels {
namespace {

// "a", "a or b", "a, b or c".
template <typename Choices, typename Spell>
std::string alternatives(const Choices& choices, Spell spell) {
  std::string text;
  size_t left = choices.size();
  for (const auto& choice : choices) {
    text += spell(choice);
    if (--left > 0) text += left > 1 ? ", " : " or ";
  }
  return text;
}

std::string dtype_name(at::ScalarType dtype) { return std::string(c10::getDtypeNames(dtype).first); }

int64_t known(const Size& size) { return size.maybe_as_int().value_or(kAny); }

std::string size_name(const Size& size) { return known(size) == kAny ? "*" : std::to_string(known(size)); }

std::string shape_name(const Shape& shape) {
  std::string text;
  for (const Size& size : shape.sizes()) text += (text.empty() ? "" : ", ") + size_name(size);
  return "(" + text + ")";
}

bool agree(const Size& a, const Size& b) { return known(a) == kAny || known(b) == kAny || known(a) == known(b); }

bool divides(const Size& part, const Size& whole) {
  return known(part) != 0 && (known(part) == kAny || known(whole) == kAny || known(whole) % known(part) == 0);
}

// Converts one of torch_npu's dtype numbers to c10's.
int64_t as_scalar_type(int64_t code) {
  static constexpr std::pair<int64_t, at::ScalarType> kNpuTypes[] = {
      {AB_NPU_DTYPE_FLOAT32, at::kFloat}, {AB_NPU_DTYPE_FLOAT16, at::kHalf},      {AB_NPU_DTYPE_INT8, at::kChar},
      {AB_NPU_DTYPE_INT32, at::kInt},     {AB_NPU_DTYPE_UINT8, at::kByte},        {AB_NPU_DTYPE_INT16, at::kShort},
      {AB_NPU_DTYPE_INT64, at::kLong},    {AB_NPU_DTYPE_UINT64, at::kUInt64},     {AB_NPU_DTYPE_FLOAT64, at::kDouble},
      {AB_NPU_DTYPE_BOOL, at::kBool},     {AB_NPU_DTYPE_BFLOAT16, at::kBFloat16}, {AB_NPU_DTYPE_INT4, at::kQUInt4x2}};
  for (const auto& [number, dtype] : kNpuTypes) {
    if (code == number) return static_cast<int64_t>(dtype);
  }
  return code;
}

}  // namespace

void reject_value(const std::string& message) { C10_THROW_ERROR(ValueError, message); }

void reject_unsupported(std::string_view what) {
  C10_THROW_ERROR(NotImplementedError, c10::str(what, " is not supported"));
}

void card_refuses(bool refused, std::string_view op, std::string_view detail) {
  // These limits were read for the 910B, whose cores the 910C shares.
  const bool on_device = has_data() || !device::computes_values();
  if (refused && on_device && device::current_chip().family.starts_with("910")) device::report_limit(op, detail);
}

void guessing(bool relied_on, std::string_view what) {
  if (relied_on && has_data()) device::note_guess(what);
}

void require_range(std::string_view name, int64_t value, int64_t low, int64_t high) {
  require(low <= value && value <= high, name, " must be in ", low, "..", high, ", not ", value);
}

void require_positive(std::string_view name, int64_t value) { require_range(name, value, 1, INT32_MAX); }

void require_range(std::string_view name, const Size& value, int64_t low, int64_t high) {
  if (const auto number = value.maybe_as_int()) require_range(name, *number, low, high);
}

void require_positive(std::string_view name, const Size& value) { require_range(name, value, 1, INT32_MAX); }

void require_divides(std::string_view name, const Size& value, const Size& whole, std::string_view of) {
  require(value.maybe_as_int().value_or(1) > 0 && divides(value, whole), name, " must divide the ", whole, " ", of,
          ", but is ", value);
}

void require_entries(std::string_view name, at::IntArrayRef values, size_t count, int64_t low) {
  require(values.size() == count, name, " must have ", count, " entries, not ", values);
  for (int64_t value : values) require_range(name, value, low, INT32_MAX);
}

void require_probability(std::string_view name, double value) {
  require(value >= 0 && value <= 1, name, " must be between 0 and 1, not ", value);
}

void require_choice(std::string_view name, std::string_view value, at::ArrayRef<std::string_view> choices) {
  if (std::ranges::count(choices, value)) return;
  const auto quote = [](std::string_view text) { return c10::str("'", text, "'"); };
  reject_value(c10::str(name, " must be ", alternatives(choices, quote), ", not ", quote(value)));
}

void require_together(std::string_view name, bool present, std::string_view other, bool other_present) {
  require(present == other_present, name, " and ", other, " must be given together");
}

int64_t wrap_axis(std::string_view name, int64_t dim, int64_t rank) {
  require_range(name, dim, -rank, rank - 1);
  return dim < 0 ? dim + rank : dim;
}

at::ScalarType dtype_argument(std::string_view name, std::optional<int64_t> code, Dtypes choices) {
  if (!code) return choices[0];
  for (at::ScalarType choice : choices) {
    if (as_scalar_type(*code) == static_cast<int64_t>(choice)) return choice;
  }
  const bool named = *code >= 0 && *code < static_cast<int64_t>(at::ScalarType::Undefined);
  const std::string given = named ? dtype_name(static_cast<at::ScalarType>(*code)) : std::to_string(*code);
  C10_THROW_ERROR(NotImplementedError,
                  c10::str(name, "=", given, " is not supported; it must be ", alternatives(choices, dtype_name)));
}

void require_own_dtype(std::string_view name, std::optional<int64_t> code, const OptionalTensor& tensor) {
  if (code && !(tensor && as_scalar_type(*code) == static_cast<int64_t>(tensor->scalar_type()))) {
    reject_unsupported(c10::str(name, " other than the tensor's own dtype"));
  }
}

const Check& Check::dtype(Dtypes choices) const {
  TORCH_CHECK_TYPE(!tensor_ || std::ranges::count(choices, tensor_->scalar_type()), name_, " must be ",
                   alternatives(choices, dtype_name), ", not ", dtype_name(tensor_->scalar_type()));
  return *this;
}

const Check& Check::rank(int64_t low, int64_t high) const {
  TORCH_CHECK_VALUE(!tensor_ || (low <= tensor_->dim() && tensor_->dim() <= high), name_, " must have rank ", low,
                    low == high ? "" : ".." + std::to_string(high), ", not shape ", shape_name(*tensor_));
  return *this;
}

const Check& Check::shape(const Shape& sizes) const { return shapes(sizes); }

const Check& Check::shapes(at::ArrayRef<Shape> choices) const {
  const auto fits = [&](const Shape& pattern) {
    return std::ranges::equal(tensor_->sym_sizes(), pattern.sizes(), agree);
  };
  TORCH_CHECK_VALUE(!tensor_ || std::ranges::any_of(choices, fits), name_, " must have shape ",
                    alternatives(choices, shape_name), ", not ", shape_name(*tensor_));
  return *this;
}

const Check& Check::elements(const Shape& choices) const {
  const auto fits = [&](const Size& count) { return agree(tensor_->sym_numel(), count); };
  TORCH_CHECK_VALUE(!tensor_ || std::ranges::any_of(choices.sizes(), fits), name_, " must have ",
                    alternatives(choices.sizes(), size_name), " elements, not shape ", shape_name(*tensor_));
  return *this;
}

const Check& Check::broadcasts_to(const Shape& sizes) const {
  if (!tensor_) return *this;
  const auto fits = [](const Size& size, const Size& target) { return known(size) == 1 || agree(size, target); };
  const int64_t extra = sizes.rank() - tensor_->dim();
  TORCH_CHECK_VALUE(extra >= 0 && std::ranges::equal(tensor_->sym_sizes(), sizes.sizes().slice(extra), fits), name_,
                    " must broadcast to ", shape_name(sizes), ", but has shape ", shape_name(*tensor_));
  return *this;
}

const Check& Check::multiple(int64_t dim, const Size& factor) const {
  TORCH_CHECK_VALUE(!tensor_ || divides(factor, tensor_->sym_size(dim)), name_, " must have a multiple of ", factor,
                    " along axis ", dim, ", not shape ", shape_name(*tensor_));
  return *this;
}

const Check& Check::values(int64_t low, int64_t high) const {
  if (!tensor_ || tensor_->numel() == 0) return *this;
  for (int64_t value : {tensor_->min().item<int64_t>(), tensor_->max().item<int64_t>()}) {
    require(low <= value && value <= high, name_, " must hold values in ", low, "..", high, ", not ", value);
  }
  return *this;
}

}  // namespace ab::kernels
