// The calls with which PyTorch pickles its tensors, and NumPy its arrays and scalars.
#include <ATen/ATen.h>
#include <c10/util/ScopeExit.h>

#include "core/tensors/opaque.h"
#include "core/weights/rebuilder.h"
#include "core/weights/torch_file.h"

namespace ab::weights {
namespace {

using c10::IValue;

// The last two pack several numbers into a byte.
constexpr std::pair<std::string_view, c10::ScalarType> kQuantizedStorageClasses[] = {{"QInt8Storage", at::kChar},
                                                                                     {"QUInt8Storage", at::kByte},
                                                                                     {"QInt32Storage", at::kInt},
                                                                                     {"QUInt4x2Storage", at::kByte},
                                                                                     {"QUInt2x4Storage", at::kByte}};
constexpr std::pair<std::string_view, c10::Layout> kSparseLayouts[] = {{"torch.sparse_coo", at::kSparse},
                                                                       {"torch.sparse_csr", at::kSparseCsr},
                                                                       {"torch.sparse_csc", at::kSparseCsc},
                                                                       {"torch.sparse_bsr", at::kSparseBsr},
                                                                       {"torch.sparse_bsc", at::kSparseBsc}};

c10::ScalarType dtype_of(const Pickled& node) {
  const auto dtype = named_dtype(text_of(node, Pickled::kGlobal));
  if (!dtype || c10::isQIntType(*dtype))
    fail(AB_ERROR_TYPE, "it has the dtype ", node.plain.toStringRef(), ", which cannot be read");
  return *dtype;
}

bool is_plain(const IValue& value) {
  return value.isTensor() && value.toTensor().layout() == at::kStrided && !value.toTensor().is_quantized() &&
         !value.toTensor().is_nested();
}

// For a tensor that is about to be copied or searched: with strides of 0, a few bytes could stand for any size.
at::Tensor compact(const at::Tensor& tensor) {
  if (uint64_t(tensor.numel()) > tensor.storage().nbytes() / tensor.itemsize())
    fail(AB_ERROR_VALUE, "a part of it has the shape ", tensor.sizes(), ", which is more than its storage holds");
  return tensor.contiguous();
}

}  // namespace

StorageId::StorageId(const Pickled& node) {
  if (node.kind != Pickled::kPersistent || text_of(part(node.arguments, 0)) != "storage") malformed();
  key = text_of(part(node.arguments, 2));
  if (node.arguments->items.size() > 5 && part(node.arguments, 5).kind == Pickled::kTuple) {
    const Pickled* view = &part(node.arguments, 5);
    offset = count_of(part(view, 1));
    count = count_of(part(view, 2));
  }
  const std::string& global = text_of(part(node.arguments, 1), Pickled::kGlobal);
  type = global.substr(global.rfind('.') + 1);
  const auto is_among = [&](const auto& classes) {
    for (const auto& [known, its_dtype] : classes) {
      if (known == type) return dtype = its_dtype, true;
    }
    return false;
  };
  if (type != "UntypedStorage" && !is_among(kStorageClasses) && !is_among(kQuantizedStorageClasses))
    fail(AB_ERROR_TYPE, "it has a ", global, ", which is no class of storage that PyTorch has");
}

std::optional<IValue> Rebuilder::torch_call(std::string_view name, Arguments given) {
  if (name == "torch_npu.utils.storage._rebuild_npu_tensor") return dense(given, false);
  if (name == "torch.nn.parameter.Parameter" && given.size() > 0)
    return with_gradient(rebuild(given[0]), given.size() < 2 || is_true(given[1]));
  if (name == "torch._tensor._rebuild_from_type_v2" || name == "torch._tensor._rebuild_from_type") {
    if (opens_subclasses_ && text_of(given[0], Pickled::kGlobal) == "torch._utils._rebuild_wrapper_subclass")
      return rebuild(given[3]);
    // A tensor with attributes of its own, or of a subclass: what matters is the call inside.
    const Pickled inner{.kind = Pickled::kCall, .callee = &given[0], .arguments = &given[2]};
    const IValue plain = rebuild(inner);
    built_.erase(&inner);
    return plain.isTensor() || given[1].kind != Pickled::kGlobal ? plain : rebuild(given[1]);
  }

  constexpr std::string_view kPrefix = "torch._utils._rebuild_";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  if (name == "tensor" || name == "tensor_v2" || name == "tensor_v3") return dense(given, name == "tensor_v3");
  if (name == "parameter" || name == "parameter_with_state") return with_gradient(rebuild(given[0]), is_true(given[1]));
  if (name == "device_tensor_from_cpu_tensor" || name == "device_tensor_from_numpy" || name == "xla_tensor") {
    const IValue data = rebuild(given[0]);
    if (!is_plain(data)) malformed();
    count_copy(data.toTensor().numel());
    return with_gradient(data.toTensor().detach().to(dtype_of(given[1])), is_true(given[3]));
  }
  if (name == "meta_tensor_no_storage") {
    const std::vector<int64_t> sizes = counts_of(given[1]), strides = counts_of(given[2]);
    if (sizes.size() != strides.size()) malformed();
    return at::empty_strided(sizes, strides, at::TensorOptions(dtype_of(given[0])).device(at::kMeta))
        .requires_grad_(is_true(given[3]));
  }
  if (name != "sparse_tensor" && name != "qtensor" && name != "nested_tensor") return std::nullopt;
  // Not every device has these kinds of tensor, so they stay on the CPU.
  const auto restore = c10::make_scope_exit([this, wanted = std::exchange(device_, at::kCPU)] { device_ = wanted; });
  return name == "qtensor" ? quantized(given) : IValue(name == "sparse_tensor" ? sparse(given) : nested(given));
}

// The whole storage on the device, read once however many tensors view it.
const c10::Storage& Rebuilder::storage(const StorageId& id) {
  c10::Storage& storage = storages_[{id.key, device_.is_cpu()}];
  if (storage) return storage;
  storage = storage_bytes_(id.key).storage(device_);
  copyable_bytes_ += kMostCopies * storage.nbytes();
  return storage;
}

at::Tensor Rebuilder::bare_storage(const StorageId& id) {
  const int64_t count = id.count.value_or(storage(id).nbytes() / c10::elementSize(id.dtype));
  return views_.get(storage(id), {id.dtype, {count}, {1}, id.offset});
}

at::Tensor Rebuilder::view(const StorageId& id, Layout layout) {
  if (layout.sizes.size() != layout.strides.size()) malformed();
  if (id.count &&
      (layout.dtype != id.dtype ||
       at::detail::computeStorageNbytes(layout.sizes, layout.strides, 1, layout.offset) > size_t(*id.count) ||
       __builtin_add_overflow(layout.offset, id.offset, &layout.offset))) {
    fail(AB_ERROR_VALUE, "it leaves the view of ", *id.count, " elements that is its storage");
  }
  return views_.get(storage(id), layout);
}

// (storage, offset, sizes, strides, requires_grad, hooks, dtype if typed, flags)
at::Tensor Rebuilder::dense(Arguments given, bool has_dtype) {
  const StorageId id(given[0]);
  const Pickled* flags = given.size() > size_t(6 + has_dtype) ? &given[6 + has_dtype] : nullptr;
  const auto has_flag = [&](const char* name) { return dict_item(flags, name) && is_true(*dict_item(flags, name)); };
  return view(id, {has_dtype ? dtype_of(given[6]) : id.dtype, counts_of(given[2]), counts_of(given[3]),
                   count_of(given[1]), given.size() > 4 && is_true(given[4]), has_flag("conj"), has_flag("neg")});
}

IValue Rebuilder::with_gradient(const IValue& value, bool requires_grad) {
  if (Opaque::in(value)) return value;
  if (!value.isTensor()) malformed();
  const at::Tensor& tensor = value.toTensor();
  if (!is_plain(value) || tensor.is_meta()) return requires_grad ? IValue(tensor.detach().requires_grad_()) : value;
  Layout layout = Layout::of(tensor);
  layout.requires_grad = requires_grad;
  return views_.get(tensor.storage(), layout);
}

at::Tensor Rebuilder::host_tensor(const Pickled& node) {
  const IValue value = rebuild(node);
  if (!is_plain(value)) malformed();
  if (!value.toTensor().is_contiguous()) count_copy(value.toTensor().numel());
  return value.toTensor().detach().cpu();
}

// (layout, (indices, values, sizes, is_coalesced)) or (layout, (compressed indices, plain indices, values, sizes))
at::Tensor Rebuilder::sparse(Arguments given) {
  const IValue name = rebuild(given[0]);
  const auto known = std::find_if(std::begin(kSparseLayouts), std::end(kSparseLayouts), [&](const auto& pair) {
    return name.isString() && pair.first == name.toStringRef();
  });
  if (known == std::end(kSparseLayouts)) malformed();
  const c10::Layout layout = known->second;
  const Arguments parts{&given[1]};
  const at::Tensor indices = compact(host_tensor(parts[0]));
  // Operators do not check indices, so they are checked here.
  if (layout == at::kSparse) {
    const at::Tensor values = host_tensor(parts[1]);
    const std::vector<int64_t> sizes = counts_of(parts[2]);
    const bool is_coalesced = parts.size() > 3 && is_true(parts[3]);
    if (indices.scalar_type() != at::kLong || indices.dim() != 2 || values.dim() == 0 ||
        indices.size(1) != values.size(0))
      malformed();
    at::_validate_sparse_coo_tensor_args(indices, values, sizes, is_coalesced);
    return at::_sparse_coo_tensor_unsafe(indices, values, sizes, values.options().layout(layout), is_coalesced);
  }
  const at::Tensor plain = compact(host_tensor(parts[1])), values = host_tensor(parts[2]);
  const std::vector<int64_t> sizes = counts_of(parts[3]);
  // libtorch's check follows the compressed indices before it has checked them all.
  if (indices.dim() == 0 || plain.dim() == 0 || indices.lt(0).logical_or(indices.gt(plain.size(-1))).any().item<bool>())
    malformed();
  at::_validate_sparse_compressed_tensor_args(indices, plain, values, sizes, layout);
  return at::_sparse_compressed_tensor_unsafe(indices, plain, values, sizes, values.options().layout(layout));
}

// (storage, offset, sizes, strides, (scheme, scale, zero point) or (scheme, scales, zero points, axis), ...)
IValue Rebuilder::quantized(Arguments given) {
  const StorageId id(given[0]);
  const Arguments scheme{&given[4]};
  if (id.type.find('x') != id.type.npos) return Opaque::make("torch." + id.type);
  if (!id.type.starts_with('Q')) malformed();
  const at::Tensor integers =
      compact(view(id, {id.dtype, counts_of(given[2]), counts_of(given[3]), count_of(given[1])}));
  count_copy(integers.nbytes());
  if (text_of(scheme[0], Pickled::kGlobal) == "torch.per_tensor_affine") {
    if (!scheme[1].plain.isDouble() || !scheme[2].plain.isInt()) malformed();
    return at::_make_per_tensor_quantized_tensor(integers, scheme[1].plain.toDouble(), scheme[2].plain.toInt());
  }
  const int64_t axis = count_of(scheme[3]);
  const auto per_channel = [&](const Pickled& node, c10::ScalarType dtype) {
    std::vector<double> listed;
    for (const Pickled* item : node.items) listed.push_back(number_of(item->plain, "a scale or zero point"));
    const at::Tensor numbers =
        node.kind == Pickled::kList ? at::tensor(listed, at::kDouble).to(dtype) : host_tensor(node);
    if (axis >= integers.dim() || numbers.dim() != 1 || numbers.size(0) != integers.size(axis)) malformed();
    return compact(numbers);
  };
  const bool has_whole_zeros = scheme[0].plain.toStringRef() == "torch.per_channel_affine";
  return at::_make_per_channel_quantized_tensor(integers, per_channel(scheme[1], at::kDouble),
                                                per_channel(scheme[2], has_whole_zeros ? at::kLong : at::kFloat), axis);
}

// (buffer, sizes, strides, offsets), where the last three have a row for each tensor within.
at::Tensor Rebuilder::nested(Arguments given) {
  const at::Tensor buffer = compact(host_tensor(given[0])), sizes = compact(host_tensor(given[1])),
                   strides = compact(host_tensor(given[2])), offsets = compact(host_tensor(given[3]));
  if (buffer.dim() != 1 || sizes.dim() != 2 || sizes.sizes() != strides.sizes() || offsets.dim() != 1 ||
      offsets.size(0) != sizes.size(0))
    malformed();
  for (const at::Tensor& numbers : {sizes, strides, offsets}) {
    if (numbers.scalar_type() != at::kLong || numbers.lt(0).any().item<bool>()) malformed();
  }
  for (int64_t row = 0, rank = sizes.size(1); row < sizes.size(0); ++row) {
    const auto row_of = [&](const at::Tensor& all) {
      return c10::IntArrayRef(all.const_data_ptr<int64_t>() + row * rank, rank);
    };
    if (at::detail::computeStorageNbytes(row_of(sizes), row_of(strides), 1, offsets.const_data_ptr<int64_t>()[row]) >
        size_t(buffer.numel()))
      malformed();
  }
  return at::_nested_view_from_buffer(buffer.storage_offset() ? buffer.clone() : buffer, sizes, strides, offsets);
}

std::optional<IValue> Rebuilder::numpy_call(std::string_view name, const Pickled& node) {
  // NumPy 2 renamed `core` to `_core`.
  if (!name.starts_with("numpy.core.") && !name.starts_with("numpy._core.")) return std::nullopt;
  const Arguments given{node.arguments};
  if (name.ends_with(".multiarray._reconstruct")) {
    // (version, shape, dtype, is column-major, data)
    const Arguments state{node.state};
    return numpy_array(state[2], state[4], counts_of(state[1]), is_true(state[3]), device_);
  }
  if (name.ends_with(".numeric._frombuffer")) {
    const IValue array = numpy_array(given[1], given[0], counts_of(given[2]), text_of(given[3]) == "F", device_);
    const bool is_permuted = array.isTensor() && text_of(given[3]) == "K" && given.size() > 4;
    return is_permuted ? IValue(array.toTensor().permute(counts_of(given[4])).detach()) : array;
  }
  if (!name.ends_with(".multiarray.scalar")) return std::nullopt;
  const IValue scalar = numpy_array(given[0], given[1], {}, false, at::kCPU);
  if (!scalar.isTensor()) return Opaque::make("numpy.generic");
  const at::Tensor& number = scalar.toTensor();
  if (number.is_complex()) return Opaque::make(c10::str("numpy.complex", 8 * number.itemsize()));
  if (number.scalar_type() == at::kUInt64 && number.view(at::kLong).item<int64_t>() < 0)
    return Opaque::make("numpy.uint64");
  if (number.scalar_type() == at::kBool) return IValue(number.view(at::kByte).item<int64_t>() != 0);
  return number.is_floating_point() ? IValue(number.item<double>()) : IValue(number.item<int64_t>());
}

// The dtype is numpy.dtype("f4", ...), with the state (version, byte order, ...).
IValue Rebuilder::numpy_array(const Pickled& dtype, const Pickled& data, std::vector<int64_t> shape,
                              bool is_column_major, c10::Device device) {
  const bool has_code = dtype.kind == Pickled::kCall && dtype.state && part(dtype.arguments, 0).kind == Pickled::kPlain;
  const std::optional<NumpyDtype> known = has_code ? NumpyDtype::parse(text_of(part(dtype.state, 1)).substr(0, 1) +
                                                                       text_of(part(dtype.arguments, 0)).substr(0, 8))
                                                   : std::nullopt;
  if (!known) return Opaque::make("numpy.ndarray");
  // Python 2 wrote bytes as a string.
  const Pickled as_bytes{Pickled::kBytes, data.plain};
  const std::optional<Bytes> elements =
      bytes_of(data.kind == Pickled::kPlain && data.plain.isString() ? as_bytes : data);
  if (!elements) malformed();
  return known->array(*elements, std::move(shape), is_column_major, device);
}

}  // namespace ab::weights
