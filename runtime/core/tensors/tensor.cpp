// Making tensors, reading them and asking about them.
#include <ATen/ATen.h>
#include <ATen/DLConvertor.h>
#include <ATen/ScalarOps.h>
#include <c10/core/impl/COW.h>
#include <c10/util/safe_numerics.h>

#include <cstring>

#include "atenbind_core.h"
#include "core/callbacks/host.h"
#include "core/devices/accelerators.h"
#include "core/stubs/arguments.h"
#include "core/stubs/results.h"
#include "core/tensors/elements.h"

using namespace ab;

namespace {

size_t bytes_needed(c10::IntArrayRef shape, c10::ScalarType dtype) {
  uint64_t bytes = c10::elementSize(dtype);
  bool overflow = false;
  for (const int64_t size : shape) {
    if (size < 0) fail(AB_ERROR_VALUE, "argument 'shape' is ", shape, ", which has a negative size");
    overflow |= c10::mul_overflows(bytes, static_cast<uint64_t>(size), &bytes);
  }
  if (overflow) fail(AB_ERROR_VALUE, "argument 'shape' is ", shape, ", which is too large");
  return bytes;
}

void check_buffer(const void* buffer, const char* name, size_t nbytes, c10::IntArrayRef shape, c10::ScalarType dtype) {
  const size_t needed = bytes_needed(shape, dtype);
  if (nbytes != needed) {
    fail(AB_ERROR_VALUE, "argument 'nbytes' is ", nbytes, ", but shape ", shape, " of ", dtype, " has ", needed,
         " bytes");
  }
  if (!buffer && nbytes > 0) fail_null(name);
}

template <class Managed>
std::function<void(void*)> deleter_of(Managed* source) {
  return [source](void*) {
    if (source->deleter) call_host(source->deleter, source);
  };
}

void copy_dimensions(c10::IntArrayRef values, int64_t* destination, int ndim) {
  if (ndim != std::ssize(values)) {
    fail(AB_ERROR_VALUE, "argument 'ndim' is ", ndim, ", but the tensor has ", values.size(), " dimensions");
  }
  if (!destination && ndim > 0) fail_null("destination");
  std::copy(values.begin(), values.end(), destination);
}

// Returns the tensor, and tells any recording that the caller is about to read its sizes.
[[gnu::always_inline]] inline const at::Tensor& measured(const ab_tensor& self) {
  const at::Tensor& tensor = in::tensor(self, "self");
  if (element_observer) [[unlikely]]
    element_observer->read_shape(tensor);
  return tensor;
}

void give_imported(at::Tensor tensor, ab_tensor* result) {
  follow_device(tensor.device());
  if (element_observer) element_observer->imported(tensor);
  give(std::move(tensor), out::Tensor(result));
}

}  // namespace

ab_error* ab_dtype_size(int64_t* result, ab_dtype dtype) {
  return guarded(__func__, [&] { out::put(result, c10::elementSize(in::dtype(dtype, "dtype"))); });
}

ab_error* ab_tensor_from_data(ab_tensor* result, const void* data, size_t nbytes, const int64_t* shape, int ndim,
                              ab_dtype dtype, ab_device device) {
  return guarded(__func__, [&] {
    const c10::IntArrayRef sizes = in::list(shape, ndim, "shape");
    const c10::ScalarType type = in::dtype(dtype, "dtype");
    if (c10::isQIntType(type))
      fail(AB_ERROR_TYPE, "argument 'dtype' is ", type, ", which needs a scale: quantise a float tensor");
    check_buffer(data, "data", nbytes, sizes, type);
    const c10::Device target = in::device(device, "device");
    at::Tensor host = at::empty(sizes, at::TensorOptions(type).device(at::kCPU));
    if (type == at::kBool) {
      // Kernels assume that a bool's byte is 0 or 1.
      std::copy_n(static_cast<const uint8_t*>(data), nbytes, host.mutable_data_ptr<bool>());
    } else if (nbytes > 0) {
      std::memcpy(host.mutable_data_ptr(), data, nbytes);
    }
    if (element_observer) element_observer->filled(host);
    give(target.is_cpu() ? std::move(host) : host.to(target), out::Tensor(result));
  });
}

ab_error* ab_tensor_from_number(ab_tensor* result, const ab_scalar* value) {
  return guarded(__func__,
                 [&] { give(at::native::wrapped_scalar_tensor(in::scalar(value, "value")), out::Tensor(result)); });
}

ab_error* ab_tensor_copy_data(ab_tensor self, void* destination, size_t nbytes) {
  return guarded(__func__, [&] {
    const at::Tensor& source = in::tensor(self, "self");
    check_dense(source, "argument 'self'");
    check_buffer(destination, "destination", nbytes, source.sizes(), source.scalar_type());
    if (nbytes == 0) return;
    std::memcpy(destination, host_elements(source, "argument 'self'").const_data_ptr(), nbytes);
  });
}

ab_error* ab_tensor_retain(ab_tensor* result, ab_tensor self) {
  return guarded(__func__, [&] { give(in::tensor(self, "self"), out::Tensor(result)); });
}

ab_error* ab_tensor_lazy_copy(ab_tensor* result, ab_tensor self) {
  return guarded(__func__, [&] {
    const at::Tensor tensor = in::tensor(self, "self").detach();
    const bool is_lazy = tensor.has_storage() && c10::impl::cow::is_cow_data_ptr(tensor.storage().data_ptr());
    // libtorch cannot resize a copy-on-write storage: it fails at the next write. So the source never becomes one, and
    // the copies refuse to grow.
    at::Tensor copy = is_lazy ? tensor : tensor.clone();
    if (copy.has_storage() && !copy.is_privateuseone() && !copy.is_quantized() &&
        (is_lazy || c10::impl::cow::has_simple_data_ptr(*copy.storage().unsafeGetStorageImpl()))) {
      copy = at::_lazy_clone(copy);
      copy.storage().unsafeGetStorageImpl()->set_resizable(false);
    }
    give(std::move(copy), out::Tensor(result));
  });
}

ab_error* ab_tensor_from_impl(ab_tensor* result, void* impl) {
  return guarded(__func__, [&] {
    if (!impl) fail_null("impl");
    using Pointer = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
    at::Tensor tensor(Pointer::reclaim_copy(static_cast<c10::TensorImpl*>(impl)));
    if (tensor.defined() && !tensor.is_cpu()) follow_device(tensor.device());
    give(std::move(tensor), out::Tensor(result));
  });
}

void ab_tensor_free(ab_tensor self) { retire(self); }

ab_error* ab_tensor_ndim(int* result, ab_tensor self) {
  return guarded(__func__, [&] {
    const at::Tensor& tensor = in::tensor(self, "self");
    if (element_observer) [[unlikely]]
      element_observer->read_rank(tensor);
    out::put(result, tensor.dim());
  });
}

ab_error* ab_tensor_numel(int64_t* result, ab_tensor self) {
  return guarded(__func__, [&] { out::put(result, measured(self).numel()); });
}

ab_error* ab_tensor_is_contiguous(int* result, ab_tensor self) {
  return guarded(__func__, [&] { out::put(result, in::tensor(self, "self").is_contiguous()); });
}

ab_error* ab_tensor_shape(ab_tensor self, int64_t* destination, int ndim) {
  return guarded(__func__, [&] { copy_dimensions(measured(self).sizes(), destination, ndim); });
}

ab_error* ab_tensor_strides(ab_tensor self, int64_t* destination, int ndim) {
  return guarded(__func__, [&] { copy_dimensions(measured(self).strides(), destination, ndim); });
}

ab_error* ab_tensor_dtype(ab_dtype* result, ab_tensor self) {
  return guarded(__func__, [&] { give(in::tensor(self, "self").scalar_type(), out::Dtype(result)); });
}

ab_error* ab_tensor_device(ab_device* result, ab_tensor self) {
  return guarded(__func__, [&] { give(in::tensor(self, "self").device(), out::Device(result)); });
}

ab_error* ab_tensor_layout(ab_layout* result, ab_tensor self) {
  return guarded(__func__, [&] { give(in::tensor(self, "self").layout(), out::Layout(result)); });
}

ab_error* ab_tensor_nbytes(size_t* result, ab_tensor self) {
  return guarded(__func__, [&] {
    const at::Tensor& tensor = measured(self);
    out::put(result, tensor.numel() * tensor.element_size());
  });
}

ab_error* ab_tensor_data_ptr(void** result, ab_tensor self) {
  return guarded(__func__, [&] {
    const at::Tensor& tensor = in::tensor(self, "self");
    if (element_observer) element_observer->read(tensor);
    out::put(result, tensor.data_ptr());
  });
}

ab_error* ab_tensor_storage(ab_storage* result, ab_tensor self) {
  return guarded(__func__, [&] { give(measured(self).storage(), out::Storage(result)); });
}

ab_error* ab_storage_nbytes(size_t* result, ab_storage self) {
  return guarded(__func__, [&] { out::put(result, borrow(self, "self")->nbytes()); });
}

void ab_storage_free(ab_storage self) { retire(self); }

ab_error* ab_tensor_to_dlpack(void** result, ab_tensor self, int versioned) {
  return guarded(__func__, [&] {
    const at::Tensor& tensor = in::tensor(self, "self");
    if (tensor.is_conj() || tensor.is_neg()) {
      fail(AB_ERROR_VALUE,
           "DLPack cannot describe a lazily conjugated or negated tensor: call resolve_conj and resolve_neg");
    }
    if (tensor.layout() != at::kStrided) fail(AB_ERROR_TYPE, "DLPack cannot describe a ", tensor.layout(), " tensor");
    check_memory(tensor, "argument 'self'");
    if (element_observer) element_observer->read(tensor);
    if (!result) return;
    // Export a separate alias, since `self` may later be given another shape or storage.
    const at::Tensor exported = tensor.variable_data();
    *result = versioned ? static_cast<void*>(at::toDLPackVersioned(exported)) : at::toDLPack(exported);
    exported.storage().unsafeGetStorageImpl()->set_resizable(false);
  });
}

ab_error* ab_tensor_from_dlpack(ab_tensor* result, void* managed, int versioned) {
  return guarded(__func__, [&] {
    if (!managed) fail_null("managed");
    const auto check = [](const DLTensor& tensor) {
      // Check the strides first: ATen would take ownership of the tensor and then abort on bad ones.
      if (tensor.strides &&
          std::any_of(tensor.strides, tensor.strides + tensor.ndim, [](int64_t s) { return s < 0; })) {
        fail(AB_ERROR_VALUE, "a tensor cannot have negative strides: copy the array first");
      }
    };
    if (!versioned) {
      auto* source = static_cast<DLManagedTensor*>(managed);
      check(source->dl_tensor);
      return give_imported(at::fromDLPack(source, deleter_of(source)), result);
    }
    auto* source = static_cast<DLManagedTensorVersioned*>(managed);
    if (source->version.major != DLPACK_MAJOR_VERSION) {
      fail(AB_ERROR_VALUE, "DLPack version ", source->version.major, " is not supported");
    }
    if (source->flags & DLPACK_FLAG_BITMASK_READ_ONLY) {
      fail(AB_ERROR_VALUE, "the array is read-only, and a tensor cannot be: copy the array first");
    }
    check(source->dl_tensor);
    give_imported(at::fromDLPackVersioned(source, deleter_of(source)), result);
  });
}
