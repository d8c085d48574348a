// Checks of the operators that networks are made of.
#include <ATen/ExpandUtils.h>
#include <ATen/ops/mkldnn_rnn_layer.h>

#include "core/preconditions/checks.h"

namespace ab::needs {

void pooled_size(Argument output_size) {
  // Memory bounds every other result, but the kernel walks the rows of an empty one too.
  const c10::DimVector sizes = output_size.ints();
  if (std::ranges::count(sizes, 0)) between(output_size, 0, 1 << 12);
}

void window_of(Argument kernel_size, Argument stride, Argument padding, Argument dilation, Argument input) {
  for (const Argument one : {kernel_size, padding, dilation}) length(one, 1, 1);
  for (const Argument one : {kernel_size, stride, dilation}) between(one, 1, INT32_MAX);
  // The kernel steps through the padding too.
  between(padding, 0, 1 << 20);
  rank(input, 1);
  const int64_t step = (stride.length() ? stride : kernel_size).at(0);
  if ((kernel_size.at(0) - 1) * dilation.at(0) >= input->size(-1) + 2 * padding.at(0) + step)
    kernel_size.refuse("is larger than '", input.name(), "' with its padding");
}

void kernel_of(Argument kernel_size, Argument weight, Argument input) {
  if (weight->dim() == 2) {
    // Each row is a filter, flattened.
    between(kernel_size, 1, 1 << 16);
    rank(input, kernel_size.length() + 1);
    const int64_t channels = input->size(-1 - kernel_size.length());
    shape(weight, {weight->size(0), channels * c10::multiply_integers(kernel_size.ints())});
  }
  if (weight->dim() > 2 && weight->sizes().slice(2) != c10::IntArrayRef(kernel_size.ints())) {
    kernel_size.refuse("is ", c10::IntArrayRef(kernel_size.ints()), ", but '", weight.name(), "' has the shape ",
                       weight->sizes());
  }
}

void dilation_of(Argument dilation, Argument stride, Argument padding, Argument input, Argument weight) {
  if (!input->is_cpu() || input->layout() != at::kStrided || weight->layout() != at::kStrided) return;
  if (input->dim() < 3 || weight->dim() < 3 || input->size(-1) != 1 || weight->size(-1) != 1) return;
  const auto last = [](Argument list) {
    return list.value().isList() && list.length() ? int64_t{list.at(list.length() - 1)} : 0;
  };
  const bool is_channels_last = std::ranges::any_of(std::array{input, weight}, [](Argument tensor) {
    return tensor->stride(-1) != 1 || tensor->suggest_memory_format() != at::MemoryFormat::Contiguous;
  });
  require(!is_channels_last || last(dilation) < 2 || last(stride) < 2 || last(padding) < 1, dilation,
          "must end in 1 for a kernel and an input of width 1");
}

void momentum_of(Argument buffers) {
  for (int64_t i = 0; i < buffers.length(); ++i) {
    const at::Tensor& buffer = *buffers.at(i);
    require(!buffer.is_cpu() || !at::isReducedFloatingType(buffer.scalar_type()) || buffer.numel() < 16, buffers,
            "cannot be float16 or bfloat16 on the CPU");
  }
}

void byte_rows_of(Argument image, Argument output_size) {
  if (!image->is_cpu() || image->scalar_type() != at::kByte || image->dim() != 4) return;
  const bool gives_one = !output_size.is_none() && output_size.length() == 2 && output_size.at(1) == 1;
  require(image->size(3) != 1 && !gives_one, image, "cannot be uint8 where a width is 1: convert it to float32");
}

void usable_scale(Argument scale) {
  // The kernel divides a position by it, and the quotient must fit an integer.
  if (!scale.is_none())
    require(!(scale.value().toDouble() > 0 && scale.value().toDouble() < 1e-9), scale, "is too small");
}

void scale_of(Argument scale, Argument output_size, c10::IntArrayRef input_size, int64_t dim) {
  if (scale.is_none() || output_size.length() != 2 || input_size.size() != 4) return;
  const int64_t from = input_size[2 + dim], to = output_size.at(dim);
  const double scaled = from * scale.value().toDouble();
  // The kernel ignores a scale that is not positive.
  if (scaled > 0 && (scaled <= to - 1 || scaled < 0.5))
    scale.refuse("scales ", from, " to ", scaled, ", but '", output_size.name(), "' asks for ", to);
}

void samples_of(Argument gradient, Argument input, Argument grid, int64_t spatial) {
  rank(input, spatial + 2, spatial + 2);
  rank(grid, spatial + 2, spatial + 2);
  std::vector<int64_t> sizes{input->size(0), input->size(1)};
  sizes.insert(sizes.end(), grid->sizes().begin() + 1, grid->sizes().end() - 1);
  shape(gradient, sizes);
}

void statistics_of(Argument statistic, Argument input, Argument normalized_shape) {
  rank(input, normalized_shape.length());
  const int64_t rows = c10::multiply_integers(input->sizes().slice(0, input->dim() - normalized_shape.length()));
  count(statistic, rows, rows);
}

void loss_gradient_of(Argument gradient, Argument input, int64_t reduction) {
  if (input->numel() == 0) return;
  const bool is_per_row = reduction == at::Reduction::None && input->dim() == 2 && gradient->dim() > 0;
  count(gradient, is_per_row ? input->size(0) : 1);
}

void attention_of(Argument query, Argument key, Argument value, Argument mask) {
  for (const Argument tensor : {query, key, value}) {
    rank(tensor, 4, 4);
    require(tensor->size(1) > 0 && tensor->size(2) > 0, tensor, "has no heads or no positions");
  }
  if (key->size(0) != query->size(0) || query->size(1) % key->size(1) || key->size(3) != query->size(3))
    key.refuse_shape(query);
  alike(value, key);
  if (mask.is_none()) return;
  const int64_t scores[] = {query->size(0), query->size(1), query->size(2), key->size(2)};
  if ((mask->dim() != 2 && mask->dim() != 4) || !at::is_expandable_to(mask->sizes(), scores)) mask.refuse_shape(query);
}

void reflections_of(Argument padding, Argument tensor) {
  for (int64_t i = 0; i < std::min<int64_t>(padding.length(), 2 * tensor->dim()); ++i) {
    const int64_t size = tensor->size(-1 - i / 2), amount = padding.at(i);
    if (amount >= size || amount < -size) padding.refuse("holds ", amount, ", but that dimension has only ", size);
  }
}

void norms_of(Argument norms, Argument weight, int64_t dim) {
  // Only the first and the last dimension have a kernel of their own. The others go by broadcasting.
  if (dim != 0 && dim != weight->dim() - 1) return;
  rank(weight, 1);
  elements(weight);
  per_index(norms, weight, dim);
}

void observer_of(Argument least, Argument most, Argument scale, Argument zero_point, Argument input, Argument axis,
                 bool per_row) {
  if (per_row) between(axis, 0, input->dim() - 1);
  // The kernel sizes an empty observer of rows itself.
  const int64_t rows = per_row ? input->size(axis) : 1;
  for (const Argument state : {least, most, scale, zero_point}) count(state, rows, rows);
}

void recurrent_of(Argument parameters, Argument state, Argument input, int64_t gates, bool has_biases, Argument layers,
                  bool bidirectional, std::optional<int64_t> batch_dim) {
  between(layers, 1, INT32_MAX);
  const bool has_cell = state.value().isList();
  if (has_cell) length(state, 2, 2);
  const Argument hidden = has_cell ? state.at(0) : state, cell = has_cell ? state.at(1) : state;
  rank(state, 3, 3);
  rank(input, batch_dim ? 3 : 2, batch_dim ? 3 : 2);
  elements(cell, 1);
  const int64_t directions = 1 + bidirectional, batch = batch_dim ? input->size(*batch_dim) : hidden->size(1),
                size = cell->size(2), projected = hidden->size(2);
  shape(hidden, {layers * directions, batch, projected});
  shape(cell, {layers * directions, batch, size});
  const size_t count = layers * directions * (2 + 2 * has_biases + (projected != size));
  length(parameters, count, count);
  int64_t next = 0;
  const auto next_is = [&](c10::IntArrayRef sizes) { shape(parameters.at(next++), sizes); };
  for (int64_t i = 0; i < layers * directions; ++i) {
    next_is({gates * size, i < directions ? input->size(-1) : directions * projected});
    next_is({gates * size, projected});
    for (int bias = 0; bias < 2 * has_biases; ++bias) next_is(gates * size);
    if (projected != size) next_is({projected, size});
  }
}

void lstm_layer_of(Argument input_weight, Argument hidden_weight, Argument input_bias, Argument hidden_bias,
                   Argument hidden, Argument cell, Argument input, Argument size, bool has_biases) {
  between(size, 1, INT32_MAX);
  rank(input, 3, 3);
  shape(input_weight, {4 * size, input->size(2)});
  shape(hidden_weight, {4 * size, size});
  if (has_biases) {
    shape(input_bias, 4 * size);
    shape(hidden_bias, 4 * size);
  }
  const int64_t total = input->size(1) * size;
  count(hidden, total, total);
  count(cell, total, total);
}

void lstm_workspace_of(Argument workspace, Argument input, int64_t size) {
  // Only oneDNN knows the size, and libtorch asks it only in a forward step with gradients on.
  const at::AutoGradMode gradients(true);
  const auto zeros = [&](c10::IntArrayRef sizes) { return input->new_zeros(sizes); };
  const at::Tensor bias = zeros(4 * size), state = zeros({input->size(1), size});
  const auto forward =
      at::mkldnn_rnn_layer(zeros(input->sizes()), zeros({4 * size, input->size(2)}), zeros({4 * size, size}), bias,
                           bias, state, state, false, {}, /*mode=*/2, size, 1, true, false, false, true);
  count(workspace, std::get<3>(forward).numel());
}

void gates(Argument tensor, int64_t count) {
  rank(tensor, 2, 2);
  if (tensor->size(1) % count) {
    tensor.refuse("has ", tensor->size(1), " columns, but needs a multiple of ", count);
  }
}

void packed_4bit(Argument packed, Argument input, int64_t block_size, int64_t in_features, int64_t out_features) {
  rank(input, 2, 2);
  if (input->size(1) != in_features) input.refuse("needs ", in_features, " columns");
  require(in_features % 2 == 0, input, "needs an even number of columns");
  // Two weights to an element, and a scale for each block.
  const int64_t least = out_features * (in_features / 2 + (in_features + block_size - 1) / block_size);
  if (packed->numel() < least) packed.refuse("needs at least ", least, " elements");
}

}  // namespace ab::needs
