// The checks that codegen/abi/preconditions.yaml calls. Each fails with an error that names an argument, and passes a
// tensor that is None unless it says otherwise.
#pragma once

#include "core/preconditions/argument.h"

namespace ab::needs {

// Of any argument: checks.cpp.

void require(bool holds, Argument argument, const char* otherwise);
// A number, or each of a list.
void between(Argument number, int64_t least, int64_t most = INT64_MAX);
void length(Argument list, size_t least, size_t most = INT64_MAX);
// A shape whose bytes can be counted in 64 bits, whatever the dtype.
void countable(Argument sizes);
// None, or complex if the tensor is, or any of a list.
void complex_for(Argument dtype, Argument tensors);
void one_for_each(Argument tensors, Argument others);
// A tensor, or each of a list.
void rank(Argument tensor, int64_t least, int64_t most = INT64_MAX);
void shape(Argument tensor, c10::IntArrayRef sizes);
void count(Argument tensor, int64_t least, int64_t most = INT64_MAX);
// At least one, or else at least one in the last `spatial` dimensions.
void elements(Argument tensor);
void elements(Argument tensor, int64_t spatial);
// The same shape.
void alike(Argument tensor, Argument other);
// As many elements, tensor by tensor.
void each_alike(Argument tensors, Argument others);
// One or two leading dimensions that agree, and then `spatial` more.
void same_batch(Argument tensor, Argument other, int64_t spatial);
// None, or an element for each index of the other's dimension.
void per_index(Argument tensor, Argument other, int64_t dim);
void present(Argument tensor);
// Distinct, and counted from the front.
void dimensions_of(Argument dims, Argument tensor);

// Of a tensor's elements: elements.cpp. These pass all but the CPU's tensors, since reading another would wait for its
// device. The simulator checks again when its kernel runs.

// Those of a tensor, a list or a scalar. There are none where they cannot be read.
std::vector<double> values_of(Argument argument);
void values_between(Argument tensor, int64_t least, int64_t most, std::optional<int64_t> except = std::nullopt);
void finite(Argument tensor);
// A polynomial's, whose kernel takes a step for each and cannot be interrupted.
void degree(Argument degree);
// From 0 to `most`, and never falling along the last dimension.
void ascending(Argument offsets, int64_t most);
// Positions within the last `spatial` dimensions.
void places_in(Argument indices, Argument tensor, int64_t spatial, int64_t least = 0);
void bags_of(Argument offsets, Argument indices, bool includes_last);
void bag_gradient_of(Argument gradient, Argument indices, Argument bag_of_index, int64_t rows);
void bag_offsets_of(Argument offsets, Argument bag_of_index, Argument indices, Argument gradient);
void compressed_rows_of(Argument offsets, Argument columns);
void segments_of(Argument lengths, Argument offsets, Argument data, Argument axis);
void segment_results_of(Argument output, Argument lengths, Argument offsets, Argument data, Argument axis);
void packed_sequence_of(Argument batch_sizes, Argument data);
void ctc_targets_of(Argument targets, Argument target_lengths, Argument log_probs);
void ctc_gradient_of(Argument log_alpha, Argument input_lengths, Argument target_lengths, Argument targets,
                     Argument log_probs);
void components_of(Argument sizes, Argument strides, Argument offsets, Argument buffer);
void bins_of(Argument bins, Argument ratio, Argument input, int64_t count);
void diagonals_of(Argument offsets, Argument diagonals, Argument shape);
void symmetric_pivots_of(Argument pivots, Argument factors);

// Of the layers of networks: layers.cpp.

void reflections_of(Argument padding, Argument tensor);
void pooled_size(Argument output_size);
void window_of(Argument kernel_size, Argument stride, Argument padding, Argument dilation, Argument input);
void kernel_of(Argument kernel_size, Argument weight, Argument input);
// oneDNN crashes on a dilation that can have no effect, where both the input and the kernel are one column wide.
void dilation_of(Argument dilation, Argument stride, Argument padding, Argument input, Argument weight);
// The CPU's vectorised step reads a 16-bit momentum as float32.
void momentum_of(Argument buffers);
// The CPU's vectorised kernel for uint8 runs off a row of one pixel.
void byte_rows_of(Argument image, Argument output_size);
void usable_scale(Argument scale);
void scale_of(Argument scale, Argument output_size, c10::IntArrayRef input_size, int64_t dim);
void samples_of(Argument gradient, Argument input, Argument grid, int64_t spatial);
void norms_of(Argument norms, Argument weight, int64_t dim);
void statistics_of(Argument statistic, Argument input, Argument normalized_shape);
void loss_gradient_of(Argument gradient, Argument input, int64_t reduction);
void attention_of(Argument query, Argument key, Argument value, Argument mask);
void observer_of(Argument least, Argument most, Argument scale, Argument zero_point, Argument input, Argument axis,
                 bool per_row);
// A packed input has no `batch_dim`.
void recurrent_of(Argument parameters, Argument state, Argument input, int64_t gates, bool has_biases, Argument layers,
                  bool bidirectional, std::optional<int64_t> batch_dim);
void lstm_workspace_of(Argument workspace, Argument input, int64_t size);
void lstm_layer_of(Argument input_weight, Argument hidden_weight, Argument input_bias, Argument hidden_bias,
                   Argument hidden, Argument cell, Argument input, Argument size, bool has_biases);
// A matrix whose columns fall into that many equal parts.
void gates(Argument tensor, int64_t count);
void packed_4bit(Argument packed, Argument input, int64_t block_size, int64_t in_features, int64_t out_features);

// Of views, factories and linear algebra: tensors.cpp.

void view_of(Argument size, Argument stride, Argument tensor);
// The reach of the view can be counted in 64 bits.
void countable(Argument size, Argument stride, Argument offset, Argument tensor);
// For a resize that keeps the shape, which takes new strides and never new memory.
void room_for_format(Argument tensor, c10::IntArrayRef sizes, Argument format);
// oneDNN's kernel writes float32 zeros whatever the dtype.
void zeros_in(Argument layout, Argument dtype, at::ScalarType otherwise);
void windows_of(Argument windows, Argument input_sizes, Argument dim, Argument size, Argument step);
void whole_step(Argument step, std::optional<at::ScalarType> dtype);
void distances_of(Argument distances, Argument rows, Argument other_rows);
void pairs_of(Argument distances, Argument rows);
void system_of(Argument right, Argument matrix);
void batches_of(Argument factors, Argument right);
void pivots_of(Argument pivots, Argument factors);
void combination_of(Argument coefficients, Argument input);
void combined(Argument out, Argument coefficients, Argument input);
void sobol_state(Argument state, Argument dimension);
void pinned_memory();
// Never fails: allocates what two threads would otherwise both allocate, each freeing the other's.
void autograd_data(Argument tensor);

}  // namespace ab::needs
