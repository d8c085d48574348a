#include "simulator/kernels/common.h"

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

Tensor write_out(std::string_view name, const Tensor& out, const Tensor& result) {
  Check(name, out).like(result);
  if (out.sizes() == result.sizes()) return out.copy_(result.is_alias_of(out) ? result.clone() : result);
  const Tensor values = result.clone();  // Resizing may move the memory that `result` views.
  return out.resize_(values.sizes()).copy_(values);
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

}  // namespace ab::kernels
