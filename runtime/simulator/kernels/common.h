// What every family of kernels uses. Kernels compute in float32 and cast once, at the end.
#pragma once

#include <limits>
#include <vector>

#include "npu/kernels.h"
#include "simulator/kernels/checks.h"

namespace ab::kernels {

using Tensors = std::vector<Tensor>;
using Sizes = std::vector<int64_t>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// For sizes that are not negative.
constexpr int64_t ceil_div(int64_t size, int64_t step) { return size / step + (size % step != 0); }

// A kernel runs with gradients enabled only when it is run again for a backward pass.
inline bool differentiating() { return at::GradMode::is_enabled(); }

Tensor f32(const Tensor& tensor);
OptionalTensor f32(const OptionalTensor& tensor);

// x + term and x * factor, or x itself for None.
Tensor plus(const Tensor& x, const OptionalTensor& term);
Tensor times(const Tensor& x, const OptionalTensor& factor);
OptionalTensor reshaped(const OptionalTensor& tensor, at::IntArrayRef sizes);

// All axes but the last as one.
Tensor as_rows(const Tensor& tensor);
Sizes to_sizes(const Tensor& tensor);

// The lengths of the runs that stop at these running totals, the last of which is at most `total`.
Sizes run_lengths(std::string_view name, at::IntArrayRef ends, int64_t total);

// Stores the result of an `out=` overload.
Tensor write_out(std::string_view name, const Tensor& out, const Tensor& result);

// Calls `compute` on matching float32 slices of `inputs` along `dim` and joins the results as `dtype`. The slices are
// small enough for the temporaries to stay in cache. `compute` must not change them.
Tensor map_slices(at::TensorList inputs, int64_t dim, at::ScalarType dtype,
                  c10::function_ref<Tensor(const Tensors&)> compute);

// Shared between families.
Tensor quick_gelu(const Tensor& x, double slope = 1.702);
Tensor inverse_rms(const Tensor& rows, double epsilon);
Tensor interleaved_rope(const Tensor& x, const Tensor& cos, const Tensor& sin);

}  // namespace ab::kernels
