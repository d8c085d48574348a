// The checks that codegen/abi/preconditions.yaml calls. Each fails with an error that names its first argument, and
// passes a tensor that is None unless it says otherwise.
#pragma once

#include "core/arguments.h"

namespace ab::needs {

template <class Value>
struct Argument {
  const char* name;
  Value value;
  operator Value() const { return value; }
};

using Number = Argument<int64_t>;
using Scalar = Argument<at::Scalar>;
using Numbers = Argument<c10::IntArrayRef>;
using Tensor = Argument<std::optional<at::Tensor>>;
using Tensors = Argument<at::TensorList>;

void between(const Number& number, int64_t least, int64_t most = INT64_MAX);
void between(const Numbers& numbers, int64_t least, int64_t most);
void at_most(const Scalar& number, int64_t most);
void length(const Numbers& numbers, size_t least, size_t most = INT64_MAX);
void length(const Tensors& tensors, size_t least, size_t most = INT64_MAX);
void one_for_each(const Tensors& tensors, const Tensors& others);

void rank(const Tensor& tensor, int64_t least, int64_t most = INT64_MAX);
// At least one.
void elements(const Tensor& tensor);
// The same shape.
void alike(const Tensor& tensor, const Tensor& other, bool applies = true);
// As many elements, tensor by tensor.
void alike(const Tensors& tensors, const Tensors& others);
// One or two leading dimensions that agree, and then `spatial` more.
void same_batch(const Tensor& tensor, const Tensor& other, int64_t spatial);
// An element for each index of the other's dimension. Unless it is required, it may be None or empty.
void per_index(const Tensor& tensor, const Tensor& other, int64_t dim, bool required);

// Distinct, and counted from the front.
void dimensions_of(const Numbers& dims, const Tensor& tensor);
// Where a new dimension can go.
void place_in(const Number& dim, const Tensor& tensor);
void view_of(const Numbers& size, const Numbers& stride, const Tensor& tensor);
void reflections_of(const Numbers& padding, const Tensor& tensor);
void norms_of(const Tensor& norms, const Tensor& weight, int64_t dim);
// Positions within the last `spatial` dimensions. It passes all but the CPU's, since reading them would wait for a
// device.
void places_in(const Tensor& indices, const Tensor& tensor, int64_t spatial, int64_t least = 0);
void distances_of(const Tensor& distances, const Tensor& rows, const Tensor& other_rows);
void pairs_of(const Tensor& distances, const Tensor& rows);
void observer_of(const Tensor& least, const Tensor& most, const Tensor& scale, const Tensor& zero_point,
                 const Tensor& input, const Number& axis, bool per_row);
void lstm_of(const Tensors& parameters, const Tensors& state, const Tensor& input, bool has_biases,
             const Number& layers, bool bidirectional, bool batch_first);
void lstm_layer_of(const Tensor& input_weight, const Tensor& hidden_weight, const Tensor& input_bias,
                   const Tensor& hidden_bias, const Tensor& hidden, const Tensor& cell, const Tensor& input,
                   const Number& size, bool has_biases);
// A matrix whose columns fall into that many equal parts.
void gates(const Tensor& tensor, int64_t count);
void packed_4bit(const Tensor& packed, const Tensor& input, int64_t block_size, int64_t in_features,
                 int64_t out_features);

inline void pinned_memory() { in::pinned(true); }

}  // namespace ab::needs
