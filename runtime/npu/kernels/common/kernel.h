// What every family of kernels uses. Kernels compute in float32, and their results are cast once, at the end.
#pragma once

#include <limits>
#include <vector>

#include "npu/kernels/common/checks.h"
#include "npu/kernels/common/results.h"

namespace ab::kernels {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// For sizes that are not negative.
constexpr int64_t ceil_div(int64_t size, int64_t step) { return size / step + (size % step != 0); }

// A kernel runs with gradients enabled only when it is run again for a backward pass.
inline bool differentiating() { return at::GradMode::is_enabled(); }

// The first N tensors of a list, and undefined ones for those that it lacks.
template <size_t N>
Tuple<N> as_tuple(const Tensors& list) {
  std::array<Tensor, N> first;
  std::copy_n(list.begin(), std::min(N, list.size()), first.begin());
  return std::tuple_cat(first);
}

Tensor f32(const Tensor& tensor);
OptionalTensor f32(const OptionalTensor& tensor);

// x + term and x * factor, or x itself for None.
Tensor plus(const Tensor& x, const OptionalTensor& term);
Tensor times(const Tensor& x, const OptionalTensor& factor);
OptionalTensor reshaped(const OptionalTensor& tensor, at::IntArrayRef sizes);

// Flattens all axes but the last into one.
Tensor as_rows(const Tensor& tensor);
Sizes to_sizes(const Tensor& tensor);
Sizes to_sizes(c10::SymIntArrayRef list);

// The values of a vector of integers. There are none for None, or in a call without data.
Sizes lengths_of(std::string_view name, const OptionalTensor& lengths);
Sizes lengths_of(std::string_view name, c10::SymIntArrayRef lengths);

// Reshapes to two axes: everything before `axis`, and everything from it on.
Tensor split_at(const Tensor& x, int64_t axis);

// Checks that `x` is floating and can be halved along `dim`, and returns that axis.
int64_t gate_axis(std::string_view name, const Tensor& x, int64_t dim);
Shape halved(const Tensor& x, int64_t axis);

// The shape of a norm's statistics over the axes from `axis` on.
Shape reduced(const Tensor& x, int64_t axis);

// The batch axes of the product of two stacks of matrices, if they broadcast.
Shape batch_shape(const Shape& left, const Shape& right);

inline at::IntArrayRef or_empty(at::OptionalIntArrayRef list) { return list ? *list : at::IntArrayRef(); }

// The lengths of the runs that stop at these running totals, the last of which is at most `total`.
Sizes run_lengths(std::string_view name, at::IntArrayRef ends, int64_t total);

// The sizes of groups that cover at most `total` rows, from a vector of counts or of running totals.
Sizes group_sizes_of(std::string_view name, const Tensor& groups, bool counts, int64_t total);

// Calls `compute` on matching float32 slices of `inputs` along `dim` and joins the results as `dtype`. The slices are
// small enough for the temporaries to stay in cache. `compute` must not change them.
Tensor map_slices(at::TensorList inputs, int64_t dim, at::ScalarType dtype,
                  c10::function_ref<Tensor(const Tensors&)> compute);

// Shared between families.
Tensor quick_gelu(const Tensor& x, double slope = 1.702);
Tensor softmax_gradient(const Tensor& grad, const Tensor& probabilities, int64_t axis = -1);
Tensor inverse_rms(const Tensor& rows, double epsilon);

// x / rms(x) * gamma along the last axis, in float32.
Tensor rms_normed(const Tensor& x, const Tensor& gamma, double epsilon);
// Halves the last axis, and multiplies the SiLU of one half with the other.
Tensor swiglu(const Tensor& x, bool activate_left = true);
Tensor clipped_swiglu(const Tensor& gate, const Tensor& linear, double alpha, double limit, double bias);
// The positions of the `k` largest values along the last axis, the largest first. A tie goes to the first.
Tensor largest(const Tensor& x, int64_t k);
Tensor stable_order(const Tensor& keys);

}  // namespace ab::kernels
