#include "npu/simulator/execution/frame.h"

#include "core/handles/error.h"
#include "core/stubs/arguments.h"
#include "npu/simulator/memory/incoming.h"

namespace ab::device {
namespace {

using Role = Operator::Role;

void copy_metadata(const c10::TensorImpl& from, c10::TensorImpl& to) {
  to.set_sizes_and_strides(from.sizes(), from.strides(), from.storage_offset());
  if (from.is_conj() != to.is_conj()) to._set_conj(from.is_conj());
  if (from.is_neg() != to.is_neg()) to._set_neg(from.is_neg());
}

bool same_metadata(const c10::TensorImpl& a, const c10::TensorImpl& b) {
  return a.sizes() == b.sizes() && a.strides() == b.strides() && a.storage_offset() == b.storage_offset() &&
         a.is_conj() == b.is_conj() && a.is_neg() == b.is_neg();
}

// Whether a spare alias can stand for the tensor. An inference tensor would break a kernel that uses autograd.
bool fits(const at::Tensor& spare, const at::Tensor& tensor) {
  return spare.defined() && spare.dtype() == tensor.dtype() &&
         same_metadata(*spare.unsafeGetTensorImpl(), *tensor.unsafeGetTensorImpl()) &&
         (!spare.is_inference() || c10::InferenceMode::is_enabled());
}

at::Tensor relabelled(const at::Tensor& tensor, c10::Storage storage, c10::DispatchKey key) {
  auto result = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key), tensor.dtype());
  copy_metadata(*tensor.unsafeGetTensorImpl(), *result.unsafeGetTensorImpl());
  return result;
}

// Whether nothing else can reach the tensor or its bytes, so that they can simply change hands.
bool is_exclusive(const at::Tensor& tensor) {
  return tensor.use_count() == 1 && tensor.storage().use_count() == 1 && tensor.storage().resizable() &&
         tensor.unsafeGetTensorImpl()->autograd_meta() == nullptr;
}

[[noreturn]] void fail_mixed(const Operator& op, size_t argument, c10::Device found, c10::Device expected) {
  fail(AB_ERROR_RUNTIME, "Expected all tensors to be on the same device, but found at least two devices, ", expected,
       " and ", found, "! Argument '", op.schema.arguments()[argument].name(), "' of ", op.name, " is on ", found, ".");
}

}  // namespace

at::Tensor host_alias(const at::Tensor& tensor, const Allocation& allocation) {
  return relabelled(tensor, allocation.host, c10::DispatchKey::CPU);
}

Frame::Frame(const Operator& op, Stack* stack) : op_(op), stack_(stack) {
  c10::IValue* arguments = stack->data() + stack->size() - op.roles.size();
  std::optional<std::pair<size_t, c10::Device>> stray;
  for (size_t i = 0; i < op.roles.size(); ++i) {
    if (op.roles[i] == Role::kOther || arguments[i].isNone()) continue;
    if (op.roles[i] == Role::kDevice) {
      if (!arguments[i].isDevice() || arguments[i].toDevice().type() != kNpu) continue;
      if (device_ == -1) device_ = resolve_device(arguments[i].toDevice().index());
      arguments[i] = c10::Device(c10::kCPU);
      continue;
    }
    const bool write = op.writes(i, arguments);
    change_tensors(arguments[i], [&](at::Tensor& tensor) {
      if (tensor.device().type() == kNpu) return take(tensor, i, write);
      // A CPU scalar travels with the launch. It is left as it is, since it may be a wrapped number.
      const bool allowed = op.copies || op.roles[i] == Role::kReadAnywhere || (tensor.dim() == 0 && !write);
      if (!stray && !(tensor.is_cpu() && allowed)) stray.emplace(i, tensor.device());
    });
  }
  if (device_ == -1) device_ = resolve_device(-1);
  if (stray) fail_mixed(op, stray->first, stray->second, c10::Device(kNpu, device_));
  if (differentiable_ && at::GradMode::is_enabled()) note_forward(site_);

  if (op.product) {
    const at::Tensor& right = arguments[op.product->right].toTensor();
    const auto left = static_cast<double>(arguments[op.product->left].toTensor().numel());
    if (right.dim() >= 2) flops_ = 2 * left * static_cast<double>(right.size(op.product->axis));
  }
}

Frame::~Frame() {
  for (Operand& operand : operands_) {
    if (operand.result >= 0) continue;
    Allocation& allocation = *operand.allocation;
    if (operand.write) {
      // A kernel that failed may already have reallocated it, and the device tensor must not be left dangling.
      c10::StorageImpl& storage = *operand.tensor.storage().unsafeGetStorageImpl();
      follow_host(storage._mutable_data_ptr_no_checks(), allocation);
      if (allocation.host.nbytes() > storage.nbytes()) allocation.host.set_nbytes(storage.nbytes());
    }
    if (operand.alias.use_count() == 1 && operand.alias.storage().is_alias_of(allocation.host) &&
        operand.alias.unsafeGetTensorImpl()->autograd_meta() == nullptr) {
      allocation.exchange_spare_alias(std::move(operand.alias));
    }
  }
}

void Frame::take(at::Tensor& tensor, size_t argument, bool write) {
  const DeviceIndex device = tensor.device().index();
  if (device_ == -1) device_ = resolve_device(device);
  if (device != device_ && !op_.copies) fail_mixed(op_, argument, tensor.device(), c10::Device(kNpu, device_));
  writes_ |= write;
  unusual_ |= op_.limits.may_refuse(argument, tensor);

  // One alias for each tensor: kernels ask whether two arguments are the same.
  for (Operand& operand : operands_) {
    if (!operand.tensor.is_same(tensor)) continue;
    operand.write |= write;
    tensor = operand.alias;
    return;
  }

  const auto name = [&] { return c10::str("argument '", op_.schema.arguments()[argument].name(), "' of ", op_.name); };
  if (tensor.layout() != at::kStrided || tensor.is_quantized() || tensor.is_nested()) {
    fail(AB_ERROR_NOT_IMPLEMENTED, "npu supports only dense tensors, and ", name(), " is not one");
  }
  Allocation* allocation = allocation_of(tensor);
  if (allocation == nullptr) allocation = borrow(tensor);
  if (allocation->swapped && !op_.takes_swapped) {
    fail(AB_ERROR_NOT_IMPLEMENTED, name(), " is in swapped memory, which only fill_, zero_ and mul_ support");
  }
  allocation->note_use();
  incoming_ |= allocation->root().has_incoming.load(std::memory_order_relaxed);
  differentiable_ = differentiable_ || (site_.location != nullptr && tensor.requires_grad());
  at::Tensor alias = allocation->exchange_spare_alias({});
  if (!fits(alias, tensor)) {
    // A spare alias has passed this already, since a storage that is resized gets a new allocation.
    if (!fits_storage(tensor)) {
      fail(AB_ERROR_RUNTIME, name(), " has elements, but its storage has been ",
           allocation->host.nbytes() ? "shrunk" : "freed");
    }
    alias = host_alias(tensor, *allocation);
  }
  operands_.push_back({std::exchange(tensor, alias), std::move(alias), allocation, write});
}

// Wraps foreign memory in a temporary Allocation for the call. It has no history, so races on it go unseen.
Allocation* Frame::borrow(const at::Tensor& tensor) {
  for (const Operand& operand : operands_) {
    if (operand.tensor.storage().is_alias_of(tensor.storage())) return operand.allocation;
  }
  auto& allocation = borrowed_.emplace_back(c10::make_intrusive<Allocation>());
  allocation->host = {c10::Storage::use_byte_size_t(), tensor.storage().nbytes(),
                      c10::InefficientStdFunctionContext::makeDataPtr(
                          tensor.storage().mutable_data(), [owner = tensor.storage()](void*) {}, c10::kCPU)};
  return allocation.get();
}

void Frame::finish(Stream& stream) {
  if (writes_) {
    for (Operand& operand : operands_) {
      if (operand.write) write_back(operand, stream);
    }
  }
  if (op_.copies) return;
  int place = 0;
  for (auto result = stack_->end() - op_.schema.returns().size(); result != stack_->end(); ++result) {
    change_tensors(*result, [&](at::Tensor& tensor) { give(tensor, place++, stream); });
  }
}

void Frame::write_back(Operand& operand, Stream& stream) {
  c10::TensorImpl& tensor = *operand.tensor.unsafeGetTensorImpl();
  const c10::TensorImpl& alias = *operand.alias.unsafeGetTensorImpl();
  Allocation& allocation = *operand.allocation;
  if (!alias.storage().is_alias_of(allocation.host)) {
    // The kernel gave the argument another storage, which it may have taken from an input.
    const HostGuard guard;
    at::Tensor values = std::exchange(operand.alias, host_alias(operand.tensor, allocation));
    operand.alias.resize_(values.sizes()).copy_(values);
    return write_back(operand, stream);
  }

  c10::StorageImpl& storage = *tensor.storage().unsafeGetStorageImpl();
  if (allocation.host.nbytes() > storage.nbytes()) {
    follow_host(storage._mutable_data_ptr_no_checks(), allocation);
    recharge(allocation, stream, site_);
    storage.set_nbytes(allocation.host.nbytes());
    allocation.rank = static_cast<int8_t>(alias.dim());
    allocation.format = nullptr;
  }
  if (!same_metadata(alias, tensor)) copy_metadata(alias, tensor);
}

void Frame::give(at::Tensor& result, int place, Stream& stream) {
  if (!result.is_cpu() || result.layout() != at::kStrided || result.is_quantized() || result.is_nested()) {
    fail(AB_ERROR_NOT_IMPLEMENTED, "npu supports only dense tensors, and the result of ", op_.name, " is not one");
  }
  if (!is_exclusive(result)) {
    const auto is_it = [&](const Operand& operand) { return operand.alias.is_same(result); };
    const auto holds_it = [&](const Operand& operand) {
      return operand.allocation->host.is_alias_of(result.storage());
    };
    if (const auto same = std::ranges::find_if(operands_, is_it); same != operands_.end()) {
      result = same->tensor;
      return;
    }
    if (const auto base = std::ranges::find_if(operands_, holds_it); base != operands_.end()) {
      result = relabelled(result, base->tensor.storage(), c10::DispatchKey::PrivateUse1);
      return;
    }
    const HostGuard guard;
    result = result.clone();
  }

  c10::TensorImpl& impl = *result.unsafeGetTensorImpl();
  c10::DataPtr data = adopt(impl.storage(), stream, site_);
  Allocation* allocation = allocation_of(data);
  allocation->rank = static_cast<int8_t>(impl.dim());
  const c10::Device device = data.device();
  impl.set_allow_tensor_metadata_change(true);
  impl.set_storage_keep_dtype(device_storage(std::move(data), allocation->host.nbytes()));
  impl._change_backend_component_keys(device);
  operands_.push_back({result, {}, allocation, /*write=*/true, place});
}

void Frame::await_incoming() const {
  for (const Operand& operand : operands_) {
    Allocation& allocation = *operand.allocation;
    device::await_incoming(allocation, allocation.use(*operand.alias.unsafeGetTensorImpl(), operand.write).region);
  }
}

Uses Frame::uses() const {
  Uses uses;
  for (const Operand& operand : operands_) {
    if (operand.tensor.numel() == 0) continue;
    const at::Tensor& tensor = operand.result < 0 ? operand.alias : operand.tensor;
    uses.push_back(operand.allocation->use(*tensor.unsafeGetTensorImpl(), operand.write));
  }
  return uses;
}

Nanos Frame::duration(double bytes_per_nano) const {
  double bytes = 0;
  for (const Operand& operand : operands_)
    bytes += static_cast<double>(operand.tensor.numel()) * operand.tensor.itemsize();
  // Capped at an hour, since an expanded tensor may claim any size.
  return kKernelOverhead +
         static_cast<Nanos>(std::min(std::max(bytes / bytes_per_nano, flops_ / kFlopsPerNano), 3.6e12));
}

timeline::Inputs Frame::inputs() const {
  timeline::Inputs inputs;
  for (const Operand& operand : operands_) {
    if (operand.result >= 0) continue;
    inputs.shapes.push_back(operand.tensor.sizes().vec());
    inputs.dtypes.push_back(operand.tensor.scalar_type());
  }
  return inputs;
}

}  // namespace ab::device
