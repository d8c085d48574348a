#include "simulator/kernels/checks.h"

#include <algorithm>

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

std::string shape_name(at::IntArrayRef sizes) {
  std::string text;
  for (int64_t size : sizes) text += (text.empty() ? "" : ", ") + (size == kAny ? "*" : std::to_string(size));
  return "(" + text + ")";
}

bool matches(at::IntArrayRef sizes, at::IntArrayRef pattern) {
  return std::ranges::equal(sizes, pattern, [](int64_t size, int64_t want) { return want == kAny || size == want; });
}

}  // namespace

void reject_value(const std::string& message) { C10_THROW_ERROR(ValueError, message); }

void reject_unsupported(std::string_view what) {
  C10_THROW_ERROR(NotImplementedError, c10::str(what, " is not supported"));
}

void require_range(std::string_view name, int64_t value, int64_t low, int64_t high) {
  require(low <= value && value <= high, name, " must be in ", low, "..", high, ", not ", value);
}

void require_positive(std::string_view name, int64_t value) { require_range(name, value, 1, INT32_MAX); }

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
    if (*code == static_cast<int64_t>(choice)) return choice;
  }
  const bool named = *code >= 0 && *code < static_cast<int64_t>(at::ScalarType::Undefined);
  const std::string given = named ? dtype_name(static_cast<at::ScalarType>(*code)) : std::to_string(*code);
  C10_THROW_ERROR(NotImplementedError,
                  c10::str(name, "=", given, " is not supported; it must be ", alternatives(choices, dtype_name)));
}

void require_own_dtype(std::string_view name, std::optional<int64_t> code, const OptionalTensor& tensor) {
  if (code && !(tensor && *code == static_cast<int64_t>(tensor->scalar_type()))) {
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
                    low == high ? "" : ".." + std::to_string(high), ", not shape ", shape_name(tensor_->sizes()));
  return *this;
}

const Check& Check::shapes(std::initializer_list<at::IntArrayRef> choices) const {
  const auto fits = [&](at::IntArrayRef pattern) { return matches(tensor_->sizes(), pattern); };
  TORCH_CHECK_VALUE(!tensor_ || std::ranges::any_of(choices, fits), name_, " must have shape ",
                    alternatives(choices, shape_name), ", not ", shape_name(tensor_->sizes()));
  return *this;
}

const Check& Check::elements(at::IntArrayRef choices) const {
  TORCH_CHECK_VALUE(!tensor_ || std::ranges::count(choices, tensor_->numel()), name_, " must have ",
                    alternatives(choices, [](int64_t count) { return std::to_string(count); }), " elements, not shape ",
                    shape_name(tensor_->sizes()));
  return *this;
}

const Check& Check::broadcasts_to(at::IntArrayRef sizes) const {
  TORCH_CHECK_VALUE(!tensor_ || at::is_expandable_to(tensor_->sizes(), sizes), name_, " must broadcast to ",
                    shape_name(sizes), ", but has shape ", shape_name(tensor_->sizes()));
  return *this;
}

const Check& Check::multiple(int64_t dim, int64_t factor) const {
  TORCH_CHECK_VALUE(!tensor_ || tensor_->size(dim) % factor == 0, name_, " must have a multiple of ", factor,
                    " along axis ", dim, ", not shape ", shape_name(tensor_->sizes()));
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
