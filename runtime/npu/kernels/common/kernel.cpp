#include "npu/kernels/common/kernel.h"

#include <algorithm>

namespace ab::kernels {

Tensor f32(const Tensor& tensor) { return tensor.to(at::kFloat); }

OptionalTensor f32(const OptionalTensor& tensor) { return tensor ? OptionalTensor(f32(*tensor)) : std::nullopt; }

Tensor plus(const Tensor& x, const OptionalTensor& term) { return term ? x + *term : x; }

Tensor times(const Tensor& x, const OptionalTensor& factor) { return factor ? x * *factor : x; }

OptionalTensor reshaped(const OptionalTensor& tensor, at::IntArrayRef sizes) {
  return tensor ? OptionalTensor(tensor->reshape(sizes)) : std::nullopt;
}

Tensor as_rows(const Tensor& tensor) { return tensor.dim() == 1 ? tensor.unsqueeze(0) : tensor.flatten(0, -2); }

Sizes to_sizes(const Tensor& tensor) {
  const Tensor values = tensor.to(at::kLong).contiguous();
  const int64_t* first = values.const_data_ptr<int64_t>();
  return Sizes(first, first + values.numel());
}

Sizes run_lengths(std::string_view name, at::IntArrayRef ends, int64_t total) {
  Sizes lengths;
  int64_t start = 0;
  for (int64_t end : ends) {
    require(start <= end && end <= total, name, " must be running totals that never fall and stay within ", total,
            ", but ", end, " follows ", start);
    lengths.push_back(end - start);
    start = end;
  }
  return lengths;
}

Sizes to_sizes(c10::SymIntArrayRef list) { return C10_AS_INTARRAYREF_SLOW(list).vec(); }

Sizes lengths_of(std::string_view name, const OptionalTensor& lengths) {
  Check(name, lengths).dtype(kIndices).rank(1);
  return lengths && has_data() ? to_sizes(*lengths) : Sizes();
}

Sizes lengths_of(std::string_view, c10::SymIntArrayRef lengths) { return has_data() ? to_sizes(lengths) : Sizes(); }

Sizes group_sizes_of(std::string_view name, const Tensor& groups, bool counts, int64_t total) {
  Check(name, groups).dtype(kIndices).rank(1).values(0, total);
  return run_lengths(name, to_sizes(counts ? groups.cumsum(0) : groups), total);
}

Shape batch_shape(const Shape& left, const Shape& right) {
  if (left.rank() < right.rank()) return batch_shape(right, left);
  Shape batch = left;
  for (int64_t axis = -right.rank(); axis < -2; ++axis) {
    if (batch[axis].maybe_as_int() == 1) batch = batch.with(axis, right[axis]);
  }
  return batch.before(-2);
}

Tensor map_slices(at::TensorList inputs, int64_t dim, at::ScalarType dtype,
                  c10::function_ref<Tensor(const Tensors&)> compute) {
  constexpr int64_t kSliceElements = 1 << 17;
  const auto slice = [&](int64_t start, int64_t end) {
    Tensors parts;
    for (const Tensor& input : inputs)
      parts.push_back(f32(input.size(dim) == 1 ? input : input.slice(dim, start, end)));
    return compute(parts);
  };
  const int64_t length = inputs[0].size(dim);
  // Autograd would pad the gradient of every slice to the full size.
  if (inputs[0].numel() <= kSliceElements || differentiating()) return slice(0, length).to(dtype);

  const int64_t step = std::max<int64_t>(1, kSliceElements / (inputs[0].numel() / length));
  Tensor result;
  for (int64_t start = 0; start < length; start += step) {
    const Tensor part = slice(start, start + step);
    if (!result.defined()) {
      Sizes sizes = part.sizes().vec();
      sizes[dim] = length;
      result = at::empty(sizes, dtype);
    }
    result.slice(dim, start, start + step).copy_(part);
  }
  return result;
}

int64_t gate_axis(std::string_view name, const Tensor& x, int64_t dim) {
  Check(name, x).dtype(kFloats).rank(1, 8);
  const int64_t axis = wrap_axis("dim", dim, x.dim());
  Check(name, x).multiple(axis, 2);
  return axis;
}

Shape halved(const Tensor& x, int64_t axis) { return Shape(x).with(axis, x.sym_size(axis) / 2); }

Shape reduced(const Tensor& x, int64_t axis) { return Shape(x).before(axis) + Sizes(x.dim() - axis, 1); }

Tensor split_at(const Tensor& x, int64_t axis) {
  return x.reshape({c10::multiply_integers(x.sizes().slice(0, axis)), c10::multiply_integers(x.sizes().slice(axis))});
}

Tensor quick_gelu(const Tensor& x, double slope) { return x * at::sigmoid(x * slope); }

Tensor softmax_gradient(const Tensor& grad, const Tensor& probabilities, int64_t axis) {
  return at::_softmax_backward_data(f32(grad), f32(probabilities), axis, at::kFloat);
}

Tensor inverse_rms(const Tensor& rows, double epsilon) { return (rows.square().mean(-1, true) + epsilon).rsqrt(); }

Tensor rms_normed(const Tensor& x, const Tensor& gamma, double epsilon) {
  const Tensor wide = f32(x);
  return wide * inverse_rms(wide, epsilon) * gamma;
}

Tensor swiglu(const Tensor& x, bool activate_left) {
  const int64_t half = x.size(-1) / 2;
  return at::silu(x.narrow(-1, activate_left ? 0 : half, half)).mul_(x.narrow(-1, activate_left ? half : 0, half));
}

Tensor clipped_swiglu(const Tensor& gate, const Tensor& linear, double alpha, double limit, double bias) {
  return quick_gelu(gate.clamp_max(limit), alpha) * (linear.clamp(-limit, limit) + bias);
}

Tensor largest(const Tensor& x, int64_t k) {
  return x.argsort(/*stable=*/true, -1, /*descending=*/true).slice(-1, 0, k);
}

Tensor stable_order(const Tensor& keys) { return keys.argsort(/*stable=*/true, -1, /*descending=*/false); }

}  // namespace ab::kernels
