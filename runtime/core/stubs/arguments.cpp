#include "core/stubs/arguments.h"

#include <ATen/EmptyTensor.h>

#include "core/handles/device_use.h"

namespace ab {
namespace {

constexpr int kLastDeviceIndex = std::numeric_limits<c10::DeviceIndex>::max();

template <class Handle>
auto counted(Handle handle, const char* name) {
  return c10::intrusive_ptr<typename Behind<Handle>::Object>::reclaim_copy(borrow(handle, name));
}

template <class Pointer, class Convert>
auto unless_null(Pointer pointer, const char* name, Convert convert) {
  return pointer ? std::optional(convert(pointer, name)) : std::nullopt;
}

}  // namespace

void fail_null(const char* argument) { fail(AB_ERROR_VALUE, "argument '", argument, "' is NULL"); }

c10::Device split_device(ab_device device, const char* argument) {
  const auto& types = Numbering<c10::DeviceType>::kValues;
  const int index = device % kDeviceTypeStep - 1;
  // The CPU has no index above 0; c10::Device checks that only in debug builds.
  if (device < 0 || device / kDeviceTypeStep >= std::ssize(types) || index > (device < AB_NPU ? 0 : kLastDeviceIndex)) {
    fail(AB_ERROR_VALUE, "argument '", argument, "' is ", device, ", which is not a device");
  }
  return {types[device / kDeviceTypeStep], static_cast<c10::DeviceIndex>(index)};
}

c10::Device decode_device(ab_device device, const char* argument) { return use_device(split_device(device, argument)); }

ab_device encode(c10::Device device) { return encode(device.type()) * kDeviceTypeStep + device.index() + 1; }

bool fits_storage(const at::Tensor& tensor) {
  return at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.itemsize(),
                                          tensor.storage_offset()) <= tensor.storage().nbytes();
}

namespace in {

Reshaping::Reshaping() {}

at::Tensor& Reshaping::watch(const at::Tensor& tensor) {
  if (tensor.has_storage() && !tensor.is_nested() && !tensor.is_meta() &&
      !tensor.unsafeGetTensorImpl()->is_python_dispatch()) {
    sizes_.assign(tensor.sizes().begin(), tensor.sizes().end());
    strides_.assign(tensor.strides().begin(), tensor.strides().end());
    offset_ = tensor.storage_offset();
  }
  return tensor_ = tensor;
}

Reshaping::~Reshaping() {
  if (offset_ == kUnwatched || !tensor_.defined() || std::uncaught_exceptions() == 0) return;
  try {
    if (fits_storage(tensor_)) return;
  } catch (const c10::Error&) {
    // The size overflows.
  }
  c10::TensorImpl& tensor = *tensor_.unsafeGetTensorImpl();
  if (!tensor.allow_tensor_metadata_change()) return;
  tensor.set_sizes_and_strides(sizes_, strides_, offset_);
  // set_ may have replaced the storage with one that is too small for the old shape.
  if (!fits_storage(tensor_)) tensor.set_sizes_contiguous({0});
}

std::optional<bool> pinned(std::optional<bool> pin_memory) {
  if (pin_memory.value_or(false)) use_pinned_memory();
  return pin_memory;
}

std::optional<at::Tensor> optional_tensor(ab_tensor handle, const char* name) {
  return unless_null(handle, name, tensor);
}

at::Generator generator(ab_generator handle, const char* name) { return at::Generator(counted(handle, name)); }

std::optional<at::Generator> optional_generator(ab_generator handle, const char* name) {
  return unless_null(handle, name, generator);
}

at::Storage storage(ab_storage handle, const char* name) { return at::Storage(counted(handle, name)); }

std::optional<at::Storage> optional_storage(ab_storage handle, const char* name) {
  return unless_null(handle, name, storage);
}

c10::Stream stream(ab_stream handle, const char* name) { return borrow(handle, name)->stream; }

std::optional<c10::Stream> optional_stream(ab_stream handle, const char* name) {
  return unless_null(handle, name, stream);
}

int64_t device_index(int64_t index, const char* name) {
  if (index < -1 || index > kLastDeviceIndex) {
    fail(AB_ERROR_VALUE, "argument '", name, "' is ", index, ", which is not a device index");
  }
  return index;
}

at::Scalar scalar(const ab_scalar* value, const char* name) {
  if (!value) fail_null(name);
  switch (value->kind) {
    case AB_SCALAR_BOOL:
      return value->integer != 0;
    case AB_SCALAR_INT:
      return value->integer;
    case AB_SCALAR_UINT:
      return static_cast<uint64_t>(value->integer);
    case AB_SCALAR_FLOAT:
      return value->real;
    case AB_SCALAR_COMPLEX:
      return c10::complex<double>(value->real, value->imag);
    default:
      fail(AB_ERROR_VALUE, "argument '", name, "' has kind ", value->kind, ", which is not a scalar kind");
  }
}

std::optional<at::Scalar> optional_scalar(const ab_scalar* value, const char* name) {
  return unless_null(value, name, scalar);
}

std::string_view string(const char* text, const char* name) {
  if (!text) fail_null(name);
  return text;
}

std::optional<std::string_view> optional_string(const char* text, const char* name) {
  return unless_null(text, name, string);
}

void fail_size(int64_t item, const char* name) {
  fail(AB_ERROR_VALUE, "argument '", name, "' holds ", item, ", which is out of range");
}

void fail_list(int length, const char* name) {
  if (length < 0) fail(AB_ERROR_VALUE, "argument '", name, "' has the negative length ", length);
  fail(AB_ERROR_VALUE, "argument '", name, "' is NULL but has length ", length);
}

c10::List<bool> bools(const int* items, int length, const char* name) {
  c10::List<bool> flags;
  for (const int item : list(items, length, name)) flags.push_back(item != 0);
  return flags;
}

at::TensorList tensors(const ab_tensor* items, int length, const char* name) {
  for (const ab_tensor& item : list(items, length, name)) {
    if (!item) fail(AB_ERROR_VALUE, "element ", &item - items, " of argument '", name, "' is NULL");
    borrow(item, name);
  }
  return {reinterpret_cast<const at::Tensor*>(items), static_cast<size_t>(length)};
}

at::TensorList resizable_tensors(const ab_tensor* items, int length, const char* name,
                                 std::vector<Reshaping>&& guards) {
  const at::TensorList given = tensors(items, length, name);
  guards.reserve(given.size());
  for (const at::Tensor& item : given) guards.emplace_back().watch(item);
  return given;
}

c10::List<std::optional<at::Tensor>> optional_tensors(const ab_tensor* items, int length, const char* name) {
  c10::List<std::optional<at::Tensor>> converted;
  for (const ab_tensor item : list(items, length, name)) converted.push_back(optional_tensor(item, name));
  return converted;
}

c10::ArrayRef<at::Scalar> scalars(const ab_scalar* items, int length, const char* name,
                                  std::vector<at::Scalar>&& converted) {
  for (const ab_scalar& item : list(items, length, name)) converted.push_back(scalar(&item, name));
  return converted;
}

std::vector<std::string> strings(const char* const* items, int length, const char* name) {
  std::vector<std::string> converted;
  for (const char* item : list(items, length, name)) converted.emplace_back(string(item, name));
  return converted;
}

}  // namespace in
}  // namespace ab
