// C arguments as ATen's. Each takes the argument's name for its errors.
//
// A trailing `&& = {}` parameter is scratch space. It lives to the end of the caller's statement, and so does the view
// of it that is returned.
#pragma once

#include <ATen/core/List.h>
#include <ATen/core/Tensor.h>
#include <c10/core/SymIntArrayRef.h>

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "core/handles/handles.h"
#include "core/stubs/enums.h"

namespace ab {

// Whether a dense tensor's storage holds every element that its shape names.
bool fits_storage(const at::Tensor& tensor);

}  // namespace ab

namespace ab::in {

// An at::Tensor is one TensorImpl pointer, as a handle is, so a handle can be read as one with no reference counted.
static_assert(sizeof(at::Tensor) == sizeof(ab_tensor));

[[gnu::always_inline]] inline const at::Tensor& tensor(const ab_tensor& handle, const char* name) {
  borrow(handle, name);
  return reinterpret_cast<const at::Tensor&>(handle);
}

// A counted copy: a kernel may assign to the Tensor& that it is given.
[[gnu::always_inline]] inline at::Tensor& mutable_tensor(const ab_tensor& handle, const char* name,
                                                         at::Tensor&& copy = {}) {
  return copy = tensor(handle, name);
}

// ATen changes a tensor's shape first and finds the memory afterwards. Where that fails, this puts the shape back.
class Reshaping {
 public:
  Reshaping();
  Reshaping(Reshaping&&) = default;
  ~Reshaping();
  at::Tensor& watch(const at::Tensor& tensor);

 private:
  at::Tensor tensor_;
  c10::DimVector sizes_, strides_;
  int64_t offset_ = kUnwatched;
  static constexpr int64_t kUnwatched = -1;
};

// For an out argument, or an operator that changes its argument's shape.
[[gnu::always_inline]] inline at::Tensor& resizable_tensor(const ab_tensor& handle, const char* name,
                                                           Reshaping&& guard = {}) {
  return guard.watch(tensor(handle, name));
}

// Returns a factory's pin_memory argument. Pinning needs an accelerator, so this starts the npu if there is none.
std::optional<bool> pinned(std::optional<bool> pin_memory);

std::optional<at::Tensor> optional_tensor(ab_tensor handle, const char* name);
at::Generator generator(ab_generator handle, const char* name);
std::optional<at::Generator> optional_generator(ab_generator handle, const char* name);
at::Storage storage(ab_storage handle, const char* name);
std::optional<at::Storage> optional_storage(ab_storage handle, const char* name);
c10::Stream stream(ab_stream handle, const char* name);
std::optional<c10::Stream> optional_stream(ab_stream handle, const char* name);

template <class Number>
[[gnu::always_inline]] inline std::optional<Number> optional(Number value, int is_null) {
  return is_null ? std::nullopt : std::optional(value);
}

int64_t device_index(int64_t index, const char* name);

template <class Enum>
[[gnu::always_inline]] inline std::optional<Enum> optional_enum(int32_t number, const char* name) {
  return number == AB_NONE ? std::nullopt : std::optional(decode<Enum>(number, name));
}

// Another name for a function. Through a reference, g++ 12.4 cannot inline one at -Og, and always_inline is an error.
template <auto& kFunction>
struct Alias {
  template <class... Arguments>
  [[gnu::always_inline]] auto operator()(Arguments... arguments) const {
    return kFunction(arguments...);
  }
};

inline constexpr Alias<decode<c10::ScalarType>> dtype;
inline constexpr Alias<decode<c10::Layout>> layout;
inline constexpr Alias<decode<c10::MemoryFormat>> memory_format;
inline constexpr Alias<decode<c10::QScheme>> qscheme;
inline constexpr Alias<decode_device> device;
inline constexpr Alias<optional_enum<c10::ScalarType>> optional_dtype;
inline constexpr Alias<optional_enum<c10::Layout>> optional_layout;
inline constexpr Alias<optional_enum<c10::MemoryFormat>> optional_memory_format;
inline constexpr Alias<optional_enum<c10::QScheme>> optional_qscheme;

[[gnu::always_inline]] inline std::optional<c10::Device> optional_device(ab_device device, const char* name) {
  if (device == AB_NONE) return std::nullopt;
  return device == AB_CPU ? c10::Device(c10::kCPU) : decode_device(device, name);
}

at::Scalar scalar(const ab_scalar* value, const char* name);
std::optional<at::Scalar> optional_scalar(const ab_scalar* value, const char* name);

template <class Number>
[[gnu::always_inline]] inline at::Scalar scalar_or(const ab_scalar* value, const char* name, Number declared) {
  return value ? scalar(value, name) : at::Scalar(declared);
}

std::string_view string(const char* text, const char* name);
std::optional<std::string_view> optional_string(const char* text, const char* name);

[[noreturn, gnu::cold]] void fail_list(int length, const char* name);
[[noreturn, gnu::cold]] void fail_size(int64_t item, const char* name);

template <class T>
[[gnu::always_inline]] inline c10::ArrayRef<T> list(const T* items, int length, const char* name) {
  if (length < 0 || (!items && length > 0)) [[unlikely]]
    fail_list(length, name);
  return {items, static_cast<size_t>(length)};
}

// One element fills an int[N].
template <size_t N = 0>
[[gnu::always_inline]] inline c10::IntArrayRef ints(const int64_t* items, int length, const char* name,
                                                    std::array<int64_t, N>&& filled = {}) {
  const c10::IntArrayRef given = list(items, length, name);
  if (N < 2 || length != 1) return given;
  filled.fill(given[0]);
  return {filled.data(), N};
}

template <size_t N = 0>
[[gnu::always_inline]] inline c10::SymIntArrayRef sym_ints(const int64_t* items, int length, const char* name,
                                                           std::array<int64_t, N>&& filled = {}) {
  const c10::IntArrayRef given = ints<N>(items, length, name, std::move(filled));
  // SymInt uses the values below -2^62 to encode pointers, so they cannot be passed as numbers.
  for (const int64_t item : given) {
    if (!c10::SymInt::check_range(item)) [[unlikely]]
      fail_size(item, name);
  }
  return c10::fromIntArrayRefUnchecked(given);
}

inline constexpr Alias<list<double>> floats;
c10::List<bool> bools(const int* items, int length, const char* name);

template <size_t N>
std::array<bool, N> bools(const int* items, int length, const char* name) {
  if (list(items, length, name).size() != N) {
    fail(AB_ERROR_VALUE, "argument '", name, "' needs ", N, " elements, not ", length);
  }
  std::array<bool, N> flags;
  std::copy_n(items, N, flags.begin());
  return flags;
}

at::TensorList tensors(const ab_tensor* items, int length, const char* name);
at::TensorList resizable_tensors(const ab_tensor* items, int length, const char* name,
                                 std::vector<Reshaping>&& guards = {});
c10::List<std::optional<at::Tensor>> optional_tensors(const ab_tensor* items, int length, const char* name);
c10::ArrayRef<at::Scalar> scalars(const ab_scalar* items, int length, const char* name,
                                  std::vector<at::Scalar>&& converted = {});
std::vector<std::string> strings(const char* const* items, int length, const char* name);

}  // namespace ab::in
