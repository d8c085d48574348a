// The ATen operators that need their own code on the device. All others just launch their CPU kernel.
#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/NativeFunctions.h>
#include <ATen/native/ResizeCommon.h>
#include <ATen/native/TensorFactories.h>
#include <c10/util/ScopeExit.h>

#include "core/handles/error.h"
#include "npu/simulator/aten/backend.h"
#include "npu/simulator/aten/formats.h"
#include "npu/simulator/aten/issue.h"
#include "npu/simulator/streams/ordering.h"

namespace ab::device {
namespace {

constexpr c10::DispatchKeySet kDeviceKeys(c10::DispatchKey::PrivateUse1);

class LaunchingKernel final : public c10::OperatorKernel {
 public:
  explicit LaunchingKernel(Body body) : body_(std::move(body)) {}

  void operator()(const c10::OperatorHandle& handle, c10::DispatchKeySet, Stack* stack) {
    const Operator* op = op_;
    if (op == nullptr) op_ = op = &describe(handle);
    issue({op, body_ ? &body_ : nullptr}, stack);
  }

 private:
  Body body_;
  std::atomic<const Operator*> op_ = nullptr;
};

// For operators that were defined after activation, or have no CPU kernel.
void fallback(const c10::OperatorHandle& handle, Stack* stack) {
  if (!handle.hasComputedKernelForDispatchKey(c10::DispatchKey::CPU)) {
    fail(AB_ERROR_NOT_IMPLEMENTED, handle.operator_name(), " has no kernel for npu, and none for the CPU to stand in");
  }
  issue({&describe(handle)}, stack);
}

// For kernels that read no elements, and so work on device tensors as they are.
void on_metadata(const c10::OperatorHandle& handle, Stack* stack) {
  const c10::IValue& self = torch::jit::peek(*stack, 0, handle.schema().arguments().size());
  const c10::DeviceGuard guard(self.toTensor().device());
  handle.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

bool fills_new_memory() {
  return at::globalContext().deterministicAlgorithms() && at::globalContext().deterministicFillUninitializedMemory();
}

template <typename Make>
at::Tensor make_empty(std::optional<c10::Layout> layout, std::optional<c10::Device> device,
                      std::optional<bool> pin_memory, Make make) {
  if (layout.value_or(at::kStrided) != at::kStrided) fail(AB_ERROR_NOT_IMPLEMENTED, "npu supports only dense tensors");
  if (pin_memory.value_or(false)) fail(AB_ERROR_VALUE, "pin_memory is for CPU tensors, not for npu ones");
  const c10::DeviceGuard guard(device.value_or(kNpu));
  at::Tensor result = make();
  allocation_of(result)->rank = static_cast<int8_t>(result.dim());
  if (fills_new_memory()) [[unlikely]] {
    const CardLimits::CardKernel unchecked;
    at::native::fill_empty_deterministic_(result);
  }
  return result;
}

at::Tensor empty(at::IntArrayRef size, std::optional<at::ScalarType> dtype, std::optional<c10::Layout> layout,
                 std::optional<c10::Device> device, std::optional<bool> pin_memory,
                 std::optional<at::MemoryFormat> memory_format) {
  if (memory_format) check_memory_format("aten::empty", memory_format);
  return make_empty(layout, device, pin_memory, [&] {
    return at::detail::empty_generic(size, device_allocator(), kDeviceKeys, c10::dtype_or_default(dtype),
                                     memory_format);
  });
}

at::Tensor empty_strided(at::IntArrayRef size, at::IntArrayRef stride, std::optional<at::ScalarType> dtype,
                         std::optional<c10::Layout> layout, std::optional<c10::Device> device,
                         std::optional<bool> pin_memory) {
  return make_empty(layout, device, pin_memory, [&] {
    return at::detail::empty_strided_generic(size, stride, device_allocator(), kDeviceKeys,
                                             c10::dtype_or_default(dtype));
  });
}

// A card's empty_like accepts any memory format, and PyTorch's composites pass it their input's format.
at::Tensor empty_like(const at::Tensor& self, std::optional<at::ScalarType> dtype, std::optional<c10::Layout> layout,
                      std::optional<c10::Device> device, std::optional<bool> pin_memory,
                      std::optional<at::MemoryFormat> memory_format) {
  const CardLimits::CardKernel unchecked;
  return at::native::empty_like(self, dtype, layout, device, pin_memory, memory_format);
}

// The number in `x[mask] = 0` arrives through this operator. Mark it, since a card does not wait in that case.
at::Tensor scalar_tensor(const at::Scalar& value, std::optional<at::ScalarType> dtype,
                         std::optional<c10::Layout> layout, std::optional<c10::Device> device,
                         std::optional<bool> pin_memory) {
  at::Tensor result = at::native::scalar_tensor(value, dtype, layout, device, pin_memory);
  allocation_of(result)->number = true;
  return result;
}

at::Tensor zero_tensor(at::IntArrayRef size, std::optional<at::ScalarType> dtype, std::optional<c10::Layout> layout,
                       std::optional<c10::Device> device, std::optional<bool> pin_memory) {
  const c10::Device indexed(kNpu, resolve_device(device ? device->index() : -1));
  return at::native::_efficientzerotensor(size, dtype, layout, indexed, pin_memory);
}

void issue_copy(const at::Tensor& self, const at::Tensor& src, Kernel kernel, Stream& stream) {
  static const Operator& op = describe(c10::Dispatcher::singleton().findSchemaOrThrow("aten::copy_", ""));
  kernel.op = &op;
  Stack stack{self, src, false};
  issue(kernel, &stack, &stream);
}

Stream& stream_of(const at::Tensor& tensor) { return current_stream(resolve_device(tensor.device().index())); }

void copy_with_host(const at::Tensor& self, const at::Tensor& src, bool non_blocking) {
  const bool download = self.is_cpu();
  Stream& stream = stream_of(download ? src : self);
  const auto transfer = pinned::Transfer::of(download ? self : src, download);
  const char* action = download ? "a copy to the host" : "a copy from the host";
  bool blocking = self.numel() != 0 && (!non_blocking || !transfer);
  if (blocking && non_blocking && !download) {
    blocking = may_wait_as_a_card(stream, "aten::copy_", "a non-blocking copy from memory that is not pinned");
  } else if (blocking) {
    check_may_wait(stream, action, Wait::kBlockingCopy);
  }
  issue_copy(self, src, {.transfer = transfer ? &*transfer : nullptr, .bytes_per_nano = kLinkBytesPerNano}, stream);
  if (blocking) wait_for(stream);
}

at::Tensor& copy_(at::Tensor& self, const at::Tensor& src, bool non_blocking) {
  if (self.is_same(src)) return self;
  TORCH_CHECK(!self._is_zerotensor(), "ZeroTensors are immutable. Materialize this one with clone() to write to it.");
  if (src._is_zerotensor()) return self.zero_();
  if (self.is_cpu() || src.is_cpu()) {
    copy_with_host(self, src, non_blocking);
  } else if (self.device() == src.device()) {
    if (self.dtype() != src.dtype()) check_cast(src, self.scalar_type());
    issue_copy(self, src, {}, stream_of(self));
    inherit_format(self, src);
  } else {
    // As on a card, the copy runs on the source's stream, ordered with the destination's. Both ends' bytes count.
    wait_stream(stream_of(src), stream_of(self));
    issue_copy(self, src, {.bytes_per_nano = 2 * kLinkBytesPerNano}, stream_of(src));
    wait_stream(stream_of(self), stream_of(src));
  }
  return self;
}

at::Tensor copy_from(const at::Tensor& self, const at::Tensor& dst, bool non_blocking) {
  return dst.copy_(self, non_blocking);
}

at::Tensor copy_from_and_resize(const at::Tensor& self, const at::Tensor& dst) {
  return dst.resize_as_(self).copy_(self);
}

thread_local bool keeps_float64 = false;

// For a composite whose whole purpose is to compute in float64.
void with_float64(const c10::OperatorHandle& handle, Stack* stack) {
  const auto restore = c10::make_scope_exit([outer = std::exchange(keeps_float64, true)] { keeps_float64 = outer; });
  handle.callBoxedForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd, *stack);
}

at::Tensor to_copy(const at::Tensor& self, std::optional<at::ScalarType> dtype, std::optional<c10::Layout> layout,
                   std::optional<c10::Device> device, std::optional<bool> pin_memory, bool non_blocking,
                   std::optional<at::MemoryFormat> memory_format) {
  if (dtype == at::kDouble && !layout && !device && self.scalar_type() != at::kDouble && !keeps_float64) {
    TORCH_WARN_ONCE("npu does not convert to float64: the result is float32, as on an Ascend card");
    dtype = at::kFloat;
  }
  if (!device || device->type() == kNpu) check_memory_format("aten::to", memory_format);
  if (dtype && dtype != self.scalar_type() && self.is_privateuseone() && (!device || device->type() == kNpu)) {
    check_cast(self, *dtype);
  }
  const CardLimits::CardKernel checked;
  return at::native::_to_copy(self, dtype, layout, device, pin_memory, non_blocking, memory_format);
}

const at::Tensor& resize_(const at::Tensor& self, at::IntArrayRef size, std::optional<at::MemoryFormat> memory_format) {
  at::detail::check_size_nonnegative(size);
  const size_t nbytes = at::detail::computeStorageNbytesContiguous(size, self.itemsize(), self.storage_offset());
  if (size != self.sizes() && c10::multiply_integers(size) != 0 && nbytes > self.storage().nbytes()) {
    // A storage that has held something keeps its base format.
    const Allocation* old = self.storage().nbytes() != 0 ? allocation_of(self) : nullptr;
    const auto rank = static_cast<int8_t>(old != nullptr ? old->rank : size.size());
    check_growable(self);
    const auto old_nbytes = static_cast<int64_t>(self.storage().nbytes());
    resize_storage(self.storage(), nbytes);
    allocation_of(self)->rank = rank;
    if (fills_new_memory()) {
      const CardLimits::CardKernel unchecked;
      at::native::fill_resize_deterministic_(self, old_nbytes);
    }
  }
  return at::native::resize_(self, size, memory_format);
}

const at::Tensor& resize_as_(const at::Tensor& self, const at::Tensor& other, std::optional<at::MemoryFormat> format) {
  if (format == at::MemoryFormat::ChannelsLast || format == at::MemoryFormat::ChannelsLast3d) {
    fail(AB_ERROR_NOT_IMPLEMENTED, "memory_format must be contiguous_format or preserve_format on npu");
  }
  return at::native::resize_as_(self, other, format);
}

at::Tensor& set_empty_(at::Tensor& self) {
  return self.set_(device_storage(allocate(0, stream_of(self)), 0), 0, {0}, {});
}

// A bare storage takes the format of the first tensor that fills it.
void set_storage_(const c10::OperatorHandle& handle, Stack* stack) {
  on_metadata(handle, stack);
  const at::Tensor& self = stack->back().toTensor();
  Allocation* allocation = allocation_of(self);
  if (allocation != nullptr && allocation->rank < 0 && self.dim() > 1 && self.is_contiguous() &&
      self.nbytes() == self.storage().nbytes()) {
    allocation->rank = static_cast<int8_t>(self.dim());
  }
}

void record_tensor_stream(at::Tensor& self, c10::Stream stream) {
  record_stream(self.storage().data_ptr(), find_stream(stream));
}

// `tensor.data = other` calls this, as does Module.to before it moves a parameter in place. PyTorch's own answer is
// false for an outside backend. Parameters would then be replaced, which unties weights and detaches optimisers.
bool can_take_data_of(const at::Tensor& self, const at::Tensor& from) {
  const auto is_dense = [](const at::Tensor& tensor) {
    return tensor.key_set().has(c10::DispatchKey::Dense) && (tensor.is_cpu() || tensor.is_privateuseone());
  };
  return (is_dense(self) && is_dense(from)) ||
         self.unsafeGetTensorImpl()->has_compatible_shallow_copy_type(from.key_set());
}

// The CPU kernel takes no generator, and would draw from the CPU's own.
void dropout(Stack* stack) {
  const auto train = torch::jit::pop(*stack).toOptional<bool>();
  const double p = torch::jit::pop(*stack).toDouble();
  const at::Tensor input = torch::jit::pop(*stack).toTensor();
  if (!(p >= 0 && p <= 1)) fail(AB_ERROR_VALUE, "dropout probability has to be between 0 and 1, but got ", p);
  at::Tensor mask = at::empty_like(input, input.options().dtype(at::kBool));
  if (!train.value_or(true)) return torch::jit::push(*stack, input.clone(), std::move(mask.fill_(true)));
  mask.bernoulli_(1 - p, cpu_generator(next_random_state()));
  at::Tensor output = input.mul(mask);
  output.mul_(p == 1 ? 0 : 1 / (1 - p));
  torch::jit::push(*stack, std::move(output), std::move(mask));
}

}  // namespace

torch::CppFunction launching_kernel(Body body) {
  return torch::CppFunction::makeFromBoxedFunctor(std::make_unique<LaunchingKernel>(std::move(body)));
}

at::Tensor bytes_of(const c10::Storage& storage, int64_t offset, int64_t count) {
  auto bytes =
      at::detail::make_tensor<c10::TensorImpl>(c10::Storage(storage), kDeviceKeys, caffe2::TypeMeta::Make<uint8_t>());
  bytes.unsafeGetTensorImpl()->set_sizes_and_strides(at::IntArrayRef(count), at::IntArrayRef{1}, offset);
  return bytes;
}

void resize_storage(const c10::Storage& storage, size_t nbytes) {
  TORCH_CHECK(storage.resizable(), "Trying to resize storage that is not resizable");
  Stream& stream = current_stream(resolve_device(storage.device().index()));
  const c10::Storage resized = device_storage(allocate(nbytes, stream), nbytes);
  if (const auto kept = static_cast<int64_t>(std::min(nbytes, storage.nbytes()))) {
    issue_copy(bytes_of(resized, 0, kept), bytes_of(storage, 0, kept), {}, stream);
  }
  storage.set_data_ptr_noswap(std::move(resized.mutable_data_ptr()));
  storage.set_nbytes(nbytes);
}

void register_aten_operators() {
  constexpr auto kKey = c10::DispatchKey::PrivateUse1;
  library("_", kKey).fallback(torch::CppFunction::makeFromBoxedFunction<fallback>());

  torch::Library& aten = library("aten", kKey);
  aten.impl("empty.memory_format", TORCH_FN(empty));
  aten.impl("empty_strided", TORCH_FN(empty_strided));
  aten.impl("empty_like", TORCH_FN(empty_like));
  aten.impl("scalar_tensor", TORCH_FN(scalar_tensor));
  aten.impl("_efficientzerotensor", TORCH_FN(zero_tensor));
  aten.impl("copy_", TORCH_FN(copy_));
  aten.impl("_copy_from", TORCH_FN(copy_from));
  aten.impl("_copy_from_and_resize", TORCH_FN(copy_from_and_resize));
  aten.impl("_to_copy", TORCH_FN(to_copy));
  aten.impl("resize_", TORCH_FN(resize_));
  aten.impl("resize_as_", TORCH_FN(resize_as_));
  aten.impl("set_", TORCH_FN(set_empty_));
  aten.impl("record_stream", TORCH_FN(record_tensor_stream));
  aten.impl("view", TORCH_FN(at::native::view));
  aten.impl("as_strided", TORCH_FN(at::native::as_strided_tensorimpl));
  aten.impl("_reshape_alias", TORCH_FN(at::native::_reshape_alias));
  for (const char* name :
       {"unfold", "view_as_real", "view_as_complex", "is_set_to", "set_.source_Storage", "set_.source_Tensor"}) {
    aten.impl(name, torch::CppFunction::makeFromBoxedFunction<on_metadata>());
  }
  aten.impl("set_.source_Storage_storage_offset", torch::CppFunction::makeFromBoxedFunction<set_storage_>());
  // Copy-on-write needs a plain allocation, which ours are not. An immediate copy behaves the same.
  aten.impl("_lazy_clone", [](const at::Tensor& self) { return self.clone(); });
  // nn.TransformerEncoder asks this before it turns to nested tensors, which the device lacks.
  aten.impl("_nested_tensor_from_mask_left_aligned", [](const at::Tensor&, const at::Tensor&) { return false; });
  aten.impl("native_dropout", launching_kernel(dropout));
  register_recurrent_cells(aten);
  // Composites that choose a kernel by device, and would find none for ours.
  for (const char* name : {"convolution", "_convolution", "convolution_backward", "conj_physical_"}) {
    aten.impl(name, launching_kernel());
  }
  // This is one kernel on a card. PyTorch's composite would ask `empty` for channels_last, which a card refuses.
  aten.impl("constant_pad_nd", launching_kernel());
  register_attention(aten);

  torch::Library& autograd = library("aten", c10::DispatchKey::AutogradPrivateUse1);
  for (torch::Library* keyed : {&aten, &autograd}) {
    keyed->impl("_has_compatible_shallow_copy_type", TORCH_FN(can_take_data_of));
  }
  register_composites(aten, autograd);
  // Register each CPU kernel by name, since the dispatcher prefers a composite kernel to our fallback.
  auto& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    if (!name.name.starts_with("aten::")) continue;
    if (name.name.starts_with("aten::float_power")) {
      for (torch::Library* keyed : {&aten, &autograd}) {
        keyed->impl(c10::toString(name).c_str(), torch::CppFunction::makeFromBoxedFunction<with_float64>());
      }
    }
    const auto op = dispatcher.findSchema(name);
    if (op && op->hasKernelForDispatchKey(c10::DispatchKey::CPU) && !op->hasKernelForDispatchKey(kKey)) {
      aten.impl(c10::toString(name).c_str(), launching_kernel());
    }
  }
}

}  // namespace ab::device
