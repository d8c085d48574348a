#include "npu/simulator/aten/formats.h"

#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/MemoryOverlap.h>
#include <c10/core/impl/TorchDispatchModeTLS.h>
#include <torch/csrc/jit/serialization/pickler.h>

#include "core/handles/error.h"
#include "npu/simulator/aten/backend.h"
#include "npu/simulator/memory/allocation.h"
#include "npu/simulator/memory/poison.h"
#include "npu/simulator/memory/values.h"
#include "npu/simulator/streams/ordering.h"

namespace ab::device {
namespace {

using at::Tensor;
using OptionalInt = std::optional<int64_t>;
using Sizes = std::vector<int64_t>;

constexpr int64_t kTile = 16;
// The NZ formats that name their own block width.
constexpr std::pair<int64_t, int64_t> kNzWidths[] = {{AB_NPU_FORMAT_FRACTAL_NZ_C0_16, 16},
                                                     {AB_NPU_FORMAT_FRACTAL_NZ_C0_32, 32},
                                                     {AB_NPU_FORMAT_FRACTAL_NZ_C0_2, 2},
                                                     {AB_NPU_FORMAT_FRACTAL_NZ_C0_4, 4},
                                                     {AB_NPU_FORMAT_FRACTAL_NZ_C0_8, 8}};

int64_t blocks(int64_t size, int64_t width = kTile) { return size / width + (size % width != 0); }

int64_t default_format(int64_t rank) {
  return rank == 4 ? AB_NPU_FORMAT_NCHW : rank == 5 ? AB_NPU_FORMAT_NCDHW : AB_NPU_FORMAT_ND;
}

bool is_base(int64_t id) {
  return id == AB_NPU_FORMAT_NCHW || id == AB_NPU_FORMAT_NHWC || id == AB_NPU_FORMAT_ND || id == AB_NPU_FORMAT_NCDHW;
}

int64_t corrected(int64_t id, size_t rank) {
  const bool known = is_base(id) || id == AB_NPU_FORMAT_NC1HWC0 || id == AB_NPU_FORMAT_FRACTAL_Z ||
                     id == AB_NPU_FORMAT_NDHWC || id == AB_NPU_FORMAT_FRACTAL_NZ || id == AB_NPU_FORMAT_NDC1HWC0 ||
                     id == AB_NPU_FORMAT_FRACTAL_Z_3D;
  if (!known)
    fail(AB_ERROR_VALUE, "acl_format ", id, " is unknown or cannot be asked for: use 0 to 4, 27, 29, 30, 32 or 33");
  if (id == AB_NPU_FORMAT_FRACTAL_NZ && rank < 2) {
    TORCH_WARN_ONCE("FRACTAL_NZ needs at least two dimensions, so the tensor is ND instead");
    return AB_NPU_FORMAT_ND;
  }
  if (rank == 0) return AB_NPU_FORMAT_ND;
  if (id == AB_NPU_FORMAT_NCDHW) return default_format(rank);
  if (id == AB_NPU_FORMAT_NCHW || id == AB_NPU_FORMAT_ND) return rank == 4 ? AB_NPU_FORMAT_NCHW : AB_NPU_FORMAT_ND;
  return id;
}

StorageFormat fractal_nz(at::IntArrayRef size, size_t itemsize, OptionalInt customize_dtype) {
  StorageFormat format{AB_NPU_FORMAT_FRACTAL_NZ, size.slice(0, size.size() - 2).vec()};
  int64_t width = itemsize == 1 ? 2 * kTile : kTile;
  if (customize_dtype) {
    note_guess("customize_dtype gives FRACTAL_NZ blocks that are 32 bytes wide in that dtype.");
    const bool valid = *customize_dtype >= 0 && *customize_dtype < static_cast<int64_t>(at::ScalarType::Undefined);
    if (!valid) fail(AB_ERROR_NOT_IMPLEMENTED, "customize_dtype ", *customize_dtype, " is not supported");
    const auto wanted = static_cast<int64_t>(32 / c10::elementSize(static_cast<at::ScalarType>(*customize_dtype)));
    for (const auto& [id, named_width] : kNzWidths) {
      if (named_width == wanted && wanted != width) format.id = id;
    }
    width = wanted;
  }
  format.sizes.insert(format.sizes.end(), {blocks(size.back(), width), blocks(size[size.size() - 2]), kTile, width});
  return format;
}

StorageFormat format_for(int64_t id, at::IntArrayRef size, size_t itemsize, OptionalInt customize_dtype = {}) {
  id = corrected(id, size.size());
  if (id == AB_NPU_FORMAT_FRACTAL_NZ) return fractal_nz(size, itemsize, customize_dtype);
  if (customize_dtype) fail(AB_ERROR_VALUE, "customize_dtype applies only to FRACTAL_NZ (29), not to format ", id);
  const auto need_rank = [&](bool met, const char* rank) {
    if (!met) fail(AB_ERROR_VALUE, "acl_format ", id, " needs ", rank, " dimensions, but the tensor has ", size.size());
  };
  if (id == AB_NPU_FORMAT_NHWC) need_rank(size.size() == 4, "4");
  if (is_base(id)) return {id, size.vec()};

  if (id == AB_NPU_FORMAT_NC1HWC0 || id == AB_NPU_FORMAT_FRACTAL_Z) {
    need_rank(size.size() <= 4, "at most 4");
    std::array<int64_t, 4> lifted{1, 1, 1, 1};
    std::ranges::copy(size, lifted.begin() + (size.size() < 4));
    const auto [n, c, h, w] = lifted;
    return {id, id == AB_NPU_FORMAT_NC1HWC0 ? Sizes{n, blocks(c), h, w, kTile}
                                            : Sizes{blocks(c) * h * w, blocks(n), kTile, kTile}};
  }
  need_rank(size.size() == 5, "5");
  const auto [n, c, d, h, w] = std::array{size[0], size[1], size[2], size[3], size[4]};
  if (id == AB_NPU_FORMAT_NDHWC) return {id, {n, d, h, w, c}};
  if (id == AB_NPU_FORMAT_NDC1HWC0) return {id, {n, d, blocks(c), h, w, kTile}};
  return {id, {d * blocks(c) * h * w, blocks(n), kTile, kTile}};
}

Allocation& allocation(const Tensor& tensor, const char* name) {
  if (!tensor.defined() || tensor.device().type() != kNpu) {
    fail(AB_ERROR_VALUE, "argument '", name, "' must be an npu tensor, but is ",
         tensor.defined() ? c10::str("on ", tensor.device()) : "None");
  }
  Allocation* found = allocation_of(tensor);
  if (found == nullptr) fail(AB_ERROR_VALUE, "argument '", name, "' is not in memory that the npu allocated");
  return *found;
}

int64_t format_id(const Allocation& allocation) {
  return allocation.format ? allocation.format->id : default_format(allocation.rank);
}

// While a program is traced, tensors have no memory, and so they are taken to have the base format.
bool is_traced(const Tensor& tensor) {
  return tensor.has_storage() &&
         (tensor.storage().device_type() == at::kMeta || tensor.key_set().has(c10::DispatchKey::Functionalize) ||
          (tensor.key_set().has(c10::DispatchKey::Python) &&
           tensor.storage().unsafeGetStorageImpl()->_mutable_data_ptr_no_checks().get() == nullptr));
}

// The same for a factory, which has no tensor to ask.
std::optional<Tensor> traced_empty(at::IntArrayRef size, at::ScalarType dtype, std::optional<c10::Device> device) {
  const bool fake = c10::impl::TorchDispatchModeTLS::get_mode(c10::impl::TorchDispatchModeKey::FAKE).has_value();
  if (!fake && !(device && device->is_meta())) return {};
  return at::empty(size, at::dtype(dtype).device(device.value_or(kNpu)));
}

void refuse_traced(const Tensor& tensor) {
  TORCH_CHECK_NOT_IMPLEMENTED(!is_traced(tensor), "a call without data is not supported: it works on raw memory");
}

int64_t get_npu_format(const Tensor& self) {
  return is_traced(self) ? default_format(self.dim()) : format_id(allocation(self, "self"));
}

int64_t get_storage_size(const Tensor& self) {
  return is_traced(self) ? self.sym_numel().guard_int(__FILE__, __LINE__) : c10::multiply_integers(storage_sizes(self));
}

Stream& stream_for(std::optional<c10::Device> device) {
  if (device && device->type() != kNpu) fail(AB_ERROR_VALUE, "argument 'device' must be an npu, but is ", *device);
  return current_stream(resolve_device(device ? device->index() : -1));
}

// A contiguous tensor at the start of the memory.
Tensor tensor_over(c10::DataPtr data, at::IntArrayRef size, at::ScalarType dtype, StorageFormat format) {
  Allocation& made = *allocation_of(data);
  made.format = std::make_unique<StorageFormat>(std::move(format));
  made.rank = static_cast<int8_t>(size.size());
  auto tensor = at::detail::make_tensor<c10::TensorImpl>(device_storage(std::move(data), made.host.nbytes()),
                                                         c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                                         c10::scalarTypeToTypeMeta(dtype));
  tensor.unsafeGetTensorImpl()->set_sizes_contiguous(size);
  return tensor;
}

size_t nbytes_of(at::IntArrayRef size, at::ScalarType dtype) {
  at::detail::check_size_nonnegative(size);
  return at::detail::computeStorageNbytesContiguous(size, c10::elementSize(dtype));
}

// Part of a host storage, which it keeps alive and in place.
c10::Storage window(const c10::Storage& host, size_t offset, size_t nbytes) {
  host.unsafeGetStorageImpl()->set_resizable(false);
  void* start = static_cast<char*>(host.mutable_data()) + offset;
  c10::Storage part(c10::Storage::use_byte_size_t(), nbytes,
                    c10::InefficientStdFunctionContext::makeDataPtr(start, [host](void*) {}, c10::kCPU));
  // In a run without values, neither would learn of a write to the other that was not computed.
  if (is_untouched_kind(host)) {
    mark_values(host, false);
    mark_values(part, false);
  }
  return part;
}

c10::intrusive_ptr<Allocation> part_of(Allocation& source, size_t offset, size_t nbytes) {
  auto part = c10::make_intrusive<Allocation>();
  part->host = window(source.host, offset, nbytes);
  part->base = c10::intrusive_ptr<Allocation>::reclaim_copy(&source.root());
  part->base_offset = source.base_offset + static_cast<int64_t>(offset);
  part->device = source.device;
  return part;
}

Tensor empty_with_format(at::IntArrayRef size, std::optional<at::ScalarType> dtype, std::optional<c10::Layout> layout,
                         std::optional<c10::Device> device, std::optional<bool> pin_memory, int64_t id,
                         OptionalInt aligned_kb) {
  if (layout.value_or(at::kStrided) != at::kStrided) fail(AB_ERROR_VALUE, "argument 'layout' must be strided");
  if (pin_memory.value_or(false)) fail(AB_ERROR_VALUE, "argument 'pin_memory' is for CPU tensors, not for npu ones");
  if (aligned_kb && (*aligned_kb < 0 || *aligned_kb > 1 << 20)) {
    fail(AB_ERROR_VALUE, "argument 'base_addr_aligned_kb' must be from 0 to 1048576, but is ", *aligned_kb);
  }
  const at::ScalarType type = c10::dtype_or_default(dtype);
  if (auto traced = traced_empty(size, type, device)) return *traced;
  nbytes_of(size, type);  // Refuses sizes whose padding could overflow.
  StorageFormat format = format_for(id, size, c10::elementSize(type));
  const size_t nbytes = nbytes_of(format.sizes, type);
  const size_t alignment = aligned_kb.value_or(0) * 1024;
  c10::DataPtr data = allocate(nbytes + alignment, stream_for(device));
  if (alignment != 0) {
    const size_t skipped = (alignment - reinterpret_cast<uintptr_t>(data.get()) % alignment) % alignment;
    Allocation& made = *allocation_of(data);
    made.host = window(made.host, skipped, nbytes);
    follow_host(data, made);
  }
  return tensor_over(std::move(data), size, type, std::move(format));
}

Tensor unsafe_empty_with_format(at::IntArrayRef size, std::optional<at::ScalarType> dtype,
                                std::optional<c10::Layout> layout, std::optional<c10::Device> device,
                                std::optional<bool> pin_memory, int64_t id, bool keep_format) {
  if (!is_base(corrected(id, size.size())) && !keep_format && !simulator->allow_internal_format) {
    TORCH_WARN_ONCE("allow_internal_format is off, so the tensor has its base format instead of an internal one");
    const bool planar = id == AB_NPU_FORMAT_NC1HWC0 || id == AB_NPU_FORMAT_FRACTAL_Z || id == AB_NPU_FORMAT_FRACTAL_NZ;
    id = planar ? AB_NPU_FORMAT_ND : AB_NPU_FORMAT_NCDHW;
  }
  return empty_with_format(size, dtype, layout, device, pin_memory, id, std::nullopt);
}

Tensor empty_with_swapped_memory(at::IntArrayRef size, std::optional<at::ScalarType> dtype,
                                 std::optional<c10::Device> device) {
  const at::ScalarType type = c10::dtype_or_default(dtype);
  if (auto traced = traced_empty(size, type, device)) return *traced;
  auto made = c10::make_intrusive<Allocation>();
  made->device = stream_for(device).device;
  made->host = made->new_host(nbytes_of(size, type));
  made->swapped = true;
  return tensor_over(data_ptr(std::move(made)), size, type, {default_format(size.size()), size.vec()});
}

// It is made of copy_, so its gradient is the identity.
Tensor format_cast(const Tensor& self, int64_t id, OptionalInt customize_dtype, OptionalInt input_dtype) {
  if (is_traced(self)) return self;
  Allocation& source = allocation(self, "self");
  if (input_dtype && *input_dtype != static_cast<int64_t>(self.scalar_type())) {
    fail(AB_ERROR_NOT_IMPLEMENTED, "input_dtype is not supported unless it is the dtype of self");
  }
  if (id == format_id(source) && !customize_dtype) return self;
  StorageFormat format = format_for(id, self.sizes(), self.itemsize(), customize_dtype);
  if (format.id == format_id(source)) return self;
  if (is_base(format.id) && is_base(format_id(source))) {
    source.format = std::make_unique<StorageFormat>(format.id, storage_sizes(self));
    return self;
  }

  const bool keeps_strides = at::has_internal_overlap(self) != at::MemOverlap::Yes;
  size_t nbytes = nbytes_of(format.sizes, self.scalar_type());
  if (keeps_strides) nbytes = std::max<size_t>(nbytes, Region::of(*self.unsafeGetTensorImpl(), 0).end);
  Tensor result =
      tensor_over(allocate(nbytes, stream_for(self.device())), self.sizes(), self.scalar_type(), std::move(format));
  if (keeps_strides)
    result.unsafeGetTensorImpl()->set_sizes_and_strides(self.sizes(), self.strides(), self.storage_offset());
  return result.copy_(self);
}

Tensor format_cast_like(const Tensor& self, const Tensor& dst, OptionalInt customize_dtype, OptionalInt input_dtype) {
  return format_cast(self, is_traced(dst) ? get_npu_format(dst) : format_id(allocation(dst, "dst")), customize_dtype,
                     input_dtype);
}

Tensor& format_cast_in_place(Tensor& self, int64_t id, OptionalInt customize_dtype, OptionalInt input_dtype) {
  const at::NoGradGuard no_grad;
  const Tensor cast = format_cast(self, id, customize_dtype, input_dtype);
  if (cast.is_same(self)) return self;
  // The values do not change, so the storage is swapped without telling autograd.
  c10::TensorImpl& impl = *self.unsafeGetTensorImpl();
  impl.set_storage_keep_dtype(cast.storage());
  impl.set_sizes_and_strides(cast.sizes(), cast.strides(), cast.storage_offset());
  impl._set_conj(false);
  impl._set_neg(false);
  return self;
}

Tensor& format_cast_from(Tensor& self, const Tensor& src, OptionalInt customize_dtype, OptionalInt input_dtype) {
  if (is_traced(self)) return self.copy_(src);
  allocation(self, "self");
  allocation(src, "src");
  if (customize_dtype || input_dtype) {
    fail(AB_ERROR_NOT_IMPLEMENTED, customize_dtype ? "customize_dtype" : "input_dtype",
         " is not supported when self keeps its own format");
  }
  if (self.sizes() != src.sizes()) fail(AB_ERROR_VALUE, "src has shape ", src.sizes(), ", but self has ", self.sizes());
  return self.copy_(src);
}

Tensor& copy_memory_(Tensor& self, const Tensor& src, bool non_blocking) {
  refuse_traced(self);
  const bool padded = !is_base(format_id(allocation(self, "self")));
  allocation(src, "src");
  if (self.dtype() != src.dtype() || self.device() != src.device()) {
    fail(AB_ERROR_VALUE, "src must have the dtype and device of self, but is ", src.dtype(), " on ", src.device());
  }
  if (padded && self.storage_offset() != 0) fail(AB_ERROR_VALUE, "self has a padded format, so its offset must be 0");
  const auto count = static_cast<int64_t>((padded ? get_storage_size(self) : self.numel()) * self.itemsize());
  const auto bytes = [&](const Tensor& tensor, const char* name) {
    const auto offset = static_cast<int64_t>(tensor.storage_offset() * tensor.itemsize());
    if (offset + count > static_cast<int64_t>(tensor.storage().nbytes())) {
      fail(AB_ERROR_VALUE, "the storage of ", name, " is too short for a copy of ", count, " bytes");
    }
    return bytes_of(tensor.storage(), offset, count);
  };
  Stream& stream = stream_for(self.device());
  if (!non_blocking) check_may_wait(stream, "npu::copy_memory_");
  bytes(self, "self").copy_(bytes(src, "src"));
  if (!self.is_inference()) self.unsafeGetTensorImpl()->bump_version();
  if (!non_blocking) wait_for(stream);
  return self;
}

int64_t change_data_ptr(const Tensor& dst, const Tensor& src, int64_t index) {
  refuse_traced(dst);
  const Allocation& old = allocation(dst, "dst");
  Allocation& source = allocation(src, "src");
  const at::ScalarType dtype = src.scalar_type();
  if (dst.scalar_type() != dtype || (dtype != at::kFloat && dtype != at::kHalf && dtype != at::kBFloat16)) {
    fail(AB_ERROR_TYPE, "dst and src must both be float32, float16 or bfloat16, not ", dst.dtype(), " and ", dtype);
  }
  if (dst.device() != src.device()) fail(AB_ERROR_VALUE, "dst is on ", dst.device(), ", but src is on ", src.device());
  const size_t nbytes = dst.storage().nbytes();
  const size_t room = src.storage().nbytes();
  if (index < 0 || nbytes > room || static_cast<size_t>(index) > (room - nbytes) / src.itemsize()) {
    fail(AB_ERROR_INDEX, "index ", index, " does not leave room for the ", nbytes, " bytes of dst in the ", room,
         " of src");
  }

  auto borrowed = part_of(source, index * src.itemsize(), nbytes);
  borrowed->rank = old.rank;
  if (old.format) borrowed->format = std::make_unique<StorageFormat>(*old.format);
  dst.storage().set_data_ptr_noswap(data_ptr(std::move(borrowed)));
  return 0;
}

// torch.save stores a tensor's format under torch_npu's key. A base format is left out, so that most files contain
// nothing that is specific to the npu.
using SavedFacts = std::unordered_map<std::string, bool>;
constexpr std::pair<int64_t, const char*> kSavedNames[] = {{AB_NPU_FORMAT_NHWC, "npu_format_/NHWC"},
                                                           {AB_NPU_FORMAT_NC1HWC0, "npu_format_/NC1HWC0"},
                                                           {AB_NPU_FORMAT_FRACTAL_Z, "npu_format_/FRACTAL_Z"},
                                                           {AB_NPU_FORMAT_NDHWC, "npu_format_/NDHWC"},
                                                           {AB_NPU_FORMAT_FRACTAL_NZ, "npu_format_/FRACTAL_NZ"},
                                                           {AB_NPU_FORMAT_NDC1HWC0, "npu_format_/NDC1HWC0"},
                                                           {AB_NPU_FORMAT_FRACTAL_Z_3D, "npu_format_/FRACTAL_Z_3D"}};

void save_format(const Tensor& tensor, SavedFacts& facts) {
  const Allocation* found = tensor.has_storage() && !is_traced(tensor) ? allocation_of(tensor) : nullptr;
  // Loading casts the tensor, which a view of another rank might not survive.
  if (found == nullptr || !found->format || found->rank != tensor.dim()) return;
  for (const auto& [id, name] : kSavedNames) {
    if (id == found->format->id) facts[name] = true;
  }
}

void load_format(const Tensor& tensor, SavedFacts& facts) {
  for (const auto& [id, name] : kSavedNames) {
    if (Tensor loaded = tensor; facts.contains(name)) format_cast_in_place(loaded, id, {}, {});
  }
}

}  // namespace

void check_growable(const Tensor& self) {
  if (const Allocation* found = allocation_of(self); found != nullptr && !is_base(format_id(*found))) {
    report_limit("aten::resize_",
                 "argument 'self' has a padded format, which a card cannot grow (torch_npu's ResizeNpu.h)");
  }
}

void inherit_format(const Tensor& self, const Tensor& src) {
  Allocation* to = allocation_of(self);
  const Allocation* from = allocation_of(src);
  if (to == nullptr || to->rank >= 0 || from == nullptr || self.nbytes() != src.storage().nbytes()) return;
  to->rank = from->rank;
  if (from->format) to->format = std::make_unique<StorageFormat>(*from->format);
}

Tensor borrow_memory(const void* address, int64_t nbytes) {
  c10::intrusive_ptr<Allocation> part;
  {
    const auto held = lock();
    for (DeviceIndex device = 0; device < device_count(); ++device) {
      allocator_of(device).for_each_allocated([&](const Block& block) {
        const c10::Storage& host = block.owner->host;
        if (!host || nbytes < 0 || static_cast<size_t>(nbytes) > host.nbytes()) return;
        const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(host.data());
        if (!part && offset <= host.nbytes() - nbytes) part = part_of(*block.owner, offset, nbytes);
      });
    }
  }
  if (!part) fail(AB_ERROR_VALUE, "no live npu tensor has ", nbytes, " bytes at the address ", address);
  return bytes_of(device_storage(data_ptr(std::move(part)), nbytes), 0, nbytes);
}

std::vector<int64_t> storage_sizes(const Tensor& self) {
  if (const auto& format = allocation(self, "self").format) return format->sizes;
  const auto elements = static_cast<int64_t>(self.storage().nbytes() / self.itemsize());
  return self.is_contiguous() && self.numel() == elements ? self.sizes().vec() : Sizes{elements};
}

void register_format_operators() {
  torch::jit::TensorBackendMetaRegistry(kNpu, save_format, load_format);
  // Registered as composites, they also receive CPU tensors, and can raise a clear error for those.
  torch::Library& npu = library("npu", c10::DispatchKey::CompositeImplicitAutograd);
  npu.impl("empty_with_format", TORCH_FN(empty_with_format));
  npu.impl("unsafe_empty_with_format", TORCH_FN(unsafe_empty_with_format));
  npu.impl("empty_with_swapped_memory", TORCH_FN(empty_with_swapped_memory));
  npu.impl("get_npu_format", TORCH_FN(get_npu_format));
  npu.impl("get_storage_size", TORCH_FN(get_storage_size));
  npu.impl("copy_memory_", TORCH_FN(copy_memory_));
  npu.impl("npu_change_data_ptr", TORCH_FN(change_data_ptr));
  npu.impl("npu_format_cast", TORCH_FN(format_cast));
  npu.impl("npu_format_cast.Tensor", TORCH_FN(format_cast_like));
  npu.impl("npu_format_cast_", TORCH_FN(format_cast_from));
  npu.impl("npu_format_cast_.acl_format", TORCH_FN(format_cast_in_place));
  npu.impl("_npu_format_cast", [](const Tensor& self, int64_t id) { return format_cast(self, id, {}, {}); });
  npu.impl("_npu_format_cast.aclnn",
           [](const Tensor& self, int64_t id, int64_t dtype) { return format_cast(self, id, dtype, {}); });
  npu.impl("_npu_format_cast.input_dtype", [](const Tensor& self, int64_t id, int64_t dtype, int64_t input_dtype) {
    return format_cast(self, id, dtype, input_dtype);
  });
}

}  // namespace ab::device
