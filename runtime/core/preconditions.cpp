#include "core/preconditions.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ExpandUtils.h>

namespace ab::needs {
namespace {

template <class... Parts>
[[noreturn]] void refuse(const char* name, const Parts&... parts) {
  fail(AB_ERROR_VALUE, "argument '", name, "' ", parts...);
}

std::string range_text(int64_t least, int64_t most) {
  if (least == most) return c10::str(least);
  return most == INT64_MAX ? c10::str("at least ", least) : c10::str("from ", least, " to ", most);
}

void check_length(const char* name, size_t count, size_t least, size_t most) {
  if (count < least || count > most) refuse(name, "has ", count, " elements, but needs ", range_text(least, most));
}

// A nested tensor has no one shape, and a traced one has no numbers in it. Neither reaches the unchecked kernels.
bool has_shape(const Tensor& tensor) {
  return tensor.value && !tensor.value->is_nested() &&
         !tensor.value->unsafeGetTensorImpl()->has_symbolic_sizes_strides();
}

[[noreturn]] void refuse_shape(const Tensor& tensor, const Tensor& other) {
  refuse(tensor.name, "has the shape ", tensor.value->sizes(), ", which does not fit '", other.name, "' of ",
         other.value->sizes());
}

void check_shape(const Tensor& tensor, c10::IntArrayRef sizes) {
  if (has_shape(tensor) && tensor.value->sizes() != sizes)
    refuse(tensor.name, "has the shape ", tensor.value->sizes(), ", but needs ", sizes);
}

void check_count(const Tensor& tensor, int64_t least, int64_t most) {
  if (has_shape(tensor)) check_length(tensor.name, tensor.value->numel(), least, most);
}

}  // namespace

void between(const Number& number, int64_t least, int64_t most) {
  if (number < least || number > most)
    refuse(number.name, "is ", number.value, ", but must be ", range_text(least, most));
}

void between(const Numbers& numbers, int64_t least, int64_t most) {
  for (const int64_t number : numbers.value) {
    if (number < least || number > most)
      refuse(numbers.name, "holds ", number, ", but must be ", range_text(least, most));
  }
}

void at_most(const Scalar& number, int64_t most) {
  if (!number.value.isComplex() && number.value.toDouble() > most) refuse(number.name, "is over the limit of ", most);
}

void length(const Numbers& numbers, size_t least, size_t most) {
  check_length(numbers.name, numbers.value.size(), least, most);
}

void length(const Tensors& tensors, size_t least, size_t most) {
  check_length(tensors.name, tensors.value.size(), least, most);
}

void one_for_each(const Tensors& tensors, const Tensors& others) {
  length(tensors, others.value.size(), others.value.size());
}

void rank(const Tensor& tensor, int64_t least, int64_t most) {
  if (!tensor.value) return;
  const int64_t count = tensor.value->dim();
  if (count < least || count > most)
    refuse(tensor.name, "has ", count, " dimensions, but needs ", range_text(least, most));
}

void elements(const Tensor& tensor) {
  if (has_shape(tensor) && tensor.value->numel() == 0) refuse(tensor.name, "is empty");
}

void alike(const Tensor& tensor, const Tensor& other, bool applies) {
  if (applies && has_shape(tensor) && has_shape(other) && tensor.value->sizes() != other.value->sizes())
    refuse_shape(tensor, other);
}

void alike(const Tensors& tensors, const Tensors& others) {
  for (size_t i = 0; i < std::min(tensors.value.size(), others.value.size()); ++i) {
    const Tensor tensor{tensors.name, tensors.value[i]}, other{others.name, others.value[i]};
    if (has_shape(tensor) && has_shape(other) && tensor.value->numel() != other.value->numel())
      refuse_shape(tensor, other);
  }
}

void same_batch(const Tensor& tensor, const Tensor& other, int64_t spatial) {
  rank(other, spatial + 1, spatial + 2);
  if (!has_shape(tensor) || !has_shape(other)) return;
  const c10::IntArrayRef sizes = tensor.value->sizes(), others = other.value->sizes();
  if (sizes.size() != others.size() || !std::equal(sizes.begin(), sizes.end() - spatial, others.begin())) {
    refuse_shape(tensor, other);
  }
}

void per_index(const Tensor& tensor, const Tensor& other, int64_t dim, bool required) {
  if (!tensor.value && required) refuse(tensor.name, "cannot be None in this mode");
  rank(other, dim + 1);
  if (!has_shape(tensor) || !has_shape(other)) return;
  const int64_t count = tensor.value->numel();
  if (count != other.value->size(dim) && (required || count > 0)) refuse_shape(tensor, other);
}

void dimensions_of(const Numbers& dims, const Tensor& tensor) {
  between(dims, 0, tensor.value->dim() - 1);
  if (std::set(dims.value.begin(), dims.value.end()).size() < dims.value.size())
    refuse(dims.name, "repeats a dimension");
}

void place_in(const Number& dim, const Tensor& tensor) { between(dim, 0, tensor.value->dim()); }

void view_of(const Numbers& size, const Numbers& stride, const Tensor& tensor) {
  length(stride, size.value.size(), size.value.size());
  between(size, 0, INT64_MAX);
  between(stride, 0, INT64_MAX);
  if (!has_shape(tensor) || !tensor.value->has_storage()) return;
  const size_t reach = at::detail::computeStorageNbytes(size.value, stride.value, tensor.value->itemsize(),
                                                        tensor.value->storage_offset());
  const size_t held = tensor.value->storage().nbytes();
  if (reach > held)
    refuse(size.name, "reaches ", reach, " bytes with these strides, but '", tensor.name, "' has ", held);
}

void reflections_of(const Numbers& padding, const Tensor& tensor) {
  if (!has_shape(tensor)) return;
  for (int64_t i = 0; i < std::min<int64_t>(padding.value.size(), 2 * tensor.value->dim()); ++i) {
    const int64_t size = tensor.value->size(-1 - i / 2), amount = padding.value[i];
    if (amount >= size || amount < -size)
      refuse(padding.name, "holds ", amount, ", but that dimension has only ", size);
  }
}

void norms_of(const Tensor& norms, const Tensor& weight, int64_t dim) {
  // Only the first and the last dimension have a kernel of their own. The others go by broadcasting.
  if (dim != 0 && dim != weight.value->dim() - 1) return;
  rank(weight, 1);
  elements(weight);
  per_index(norms, weight, dim, true);
}

void places_in(const Tensor& indices, const Tensor& tensor, int64_t spatial, int64_t least) {
  rank(tensor, spatial);
  const at::Tensor& places = *indices.value;
  if (!has_shape(indices) || !has_shape(tensor) || places.scalar_type() != at::kLong || !places.is_cpu()) return;
  // A fake tensor claims the CPU, and has no values.
  if (places.key_set().has(c10::DispatchKey::Python) || !places.has_storage() || !places.numel()) return;
  const c10::IntArrayRef sizes = tensor.value->sizes();
  const at::Tensor dense = places.contiguous();
  between(Numbers{indices.name, {dense.const_data_ptr<int64_t>(), static_cast<size_t>(dense.numel())}}, least,
          c10::multiply_integers(sizes.end() - spatial, sizes.end()) - 1);
}

void distances_of(const Tensor& distances, const Tensor& rows, const Tensor& other_rows) {
  rank(rows, 2);
  rank(other_rows, 2);
  if (!has_shape(rows) || !has_shape(other_rows)) return;
  const c10::IntArrayRef left = rows.value->sizes(), right = other_rows.value->sizes();
  if (left.back() != right.back()) refuse_shape(other_rows, rows);
  std::vector<int64_t> sizes = at::infer_size(left.slice(0, left.size() - 2), right.slice(0, right.size() - 2));
  sizes.insert(sizes.end(), {left.end()[-2], right.end()[-2]});
  check_shape(distances, sizes);
}

void pairs_of(const Tensor& distances, const Tensor& rows) {
  rank(rows, 2, 2);
  if (has_shape(rows)) check_shape(distances, rows.value->size(0) * (rows.value->size(0) - 1) / 2);
}

void observer_of(const Tensor& least, const Tensor& most, const Tensor& scale, const Tensor& zero_point,
                 const Tensor& input, const Number& axis, bool per_row) {
  if (per_row) between(axis, 0, input.value->dim() - 1);
  // The kernel sizes an empty observer of rows itself.
  if (!has_shape(input) || !has_shape(least) || (per_row && least.value->numel() == 0)) return;
  const int64_t count = per_row ? input.value->size(axis) : 1;
  for (const Tensor* state : {&least, &most, &scale, &zero_point}) check_count(*state, count, INT64_MAX);
}

void lstm_of(const Tensors& parameters, const Tensors& state, const Tensor& input, bool has_biases,
             const Number& layers, bool bidirectional, bool batch_first) {
  between(layers, 1, INT32_MAX);
  length(state, 2, 2);
  const Tensor hidden{state.name, state.value[0]}, cell{state.name, state.value[1]};
  for (const Tensor* tensor : {&input, &hidden, &cell}) rank(*tensor, 3, 3);
  if (!has_shape(input) || !has_shape(hidden) || !has_shape(cell)) return;
  const int64_t directions = 1 + bidirectional, batch = input.value->size(!batch_first), size = cell.value->size(2),
                projected = hidden.value->size(2);
  check_shape(hidden, {layers * directions, batch, projected});
  check_shape(cell, {layers * directions, batch, size});
  const size_t count = layers * directions * (2 + 2 * has_biases + (projected != size));
  length(parameters, count, count);
  const at::Tensor* parameter = parameters.value.begin();
  const auto next_is = [&](c10::IntArrayRef sizes) { check_shape({parameters.name, *parameter++}, sizes); };
  for (int64_t i = 0; i < layers * directions; ++i) {
    next_is({4 * size, i < directions ? input.value->size(2) : directions * projected});
    next_is({4 * size, projected});
    for (int bias = 0; bias < 2 * has_biases; ++bias) next_is(4 * size);
    if (projected != size) next_is({projected, size});
  }
}

void lstm_layer_of(const Tensor& input_weight, const Tensor& hidden_weight, const Tensor& input_bias,
                   const Tensor& hidden_bias, const Tensor& hidden, const Tensor& cell, const Tensor& input,
                   const Number& size, bool has_biases) {
  between(size, 1, INT32_MAX);
  rank(input, 3, 3);
  if (!has_shape(input)) return;
  check_shape(input_weight, {4 * size, input.value->size(2)});
  check_shape(hidden_weight, {4 * size, size});
  if (has_biases) {
    check_shape(input_bias, 4 * size);
    check_shape(hidden_bias, 4 * size);
  }
  const int64_t count = input.value->size(1) * size;
  check_count(hidden, count, count);
  check_count(cell, count, count);
}

void gates(const Tensor& tensor, int64_t count) {
  rank(tensor, 2, 2);
  if (has_shape(tensor) && tensor.value->size(1) % count) {
    refuse(tensor.name, "has ", tensor.value->size(1), " columns, but needs a multiple of ", count);
  }
}

void packed_4bit(const Tensor& packed, const Tensor& input, int64_t block_size, int64_t in_features,
                 int64_t out_features) {
  rank(input, 2, 2);
  if (!has_shape(packed) || !has_shape(input)) return;
  if (input.value->size(1) != in_features) refuse(input.name, "needs ", in_features, " columns");
  // Two weights to an element, and a scale for each block.
  const int64_t least = out_features * (in_features / 2 + in_features / block_size);
  if (packed.value->numel() < least) refuse(packed.name, "needs at least ", least, " elements");
}

}  // namespace ab::needs
