// Floating-point matrix products, convolutions and recurrence.
#include "simulator/kernels/common.h"
#include "simulator/kernels/quant_core.h"

namespace ab::kernels {
namespace {

void require_entries(std::string_view name, at::IntArrayRef values, size_t count, int64_t low) {
  require(values.size() == count, name, " must have ", count, " entries, not ", values);
  for (int64_t value : values) require_range(name, value, low, INT32_MAX);
}

void check_filter(const Tensor& input, const Tensor& weight, const OptionalTensor& bias, int64_t groups) {
  Check("weight", weight).like(input).rank(input.dim());
  require(groups > 0 && input.size(1) % groups == 0 && weight.size(0) % groups == 0,
          "groups must divide the input and output channels, but is ", groups);
  require(weight.size(1) == input.size(1) / groups, "weight must have ", input.size(1) / groups,
          " input channels, not ", weight.size(1));
  Check("bias", bias).dtype(kFloats).shape({weight.size(0)});
}

// Bilinear samples of image (N, G, C, H, W) at y and x (N, G, P), as (N, G, C, P). Outside, the image is 0.
// grid_sampler would round whole coordinates on their way through [-1, 1], and so flip the sign of their gradient.
Tensor sample(const Tensor& image, const Tensor& y, const Tensor& x) {
  const int64_t height = image.size(3), width = image.size(4);
  const Tensor pixels = image.flatten(3), top = y.detach().floor(), left = x.detach().floor();
  Tensor total = at::zeros({}, at::kFloat);
  for (int64_t corner = 0; corner < 4; ++corner) {
    const bool below = corner / 2, right = corner % 2;
    const Tensor row = top + int64_t{below}, column = left + int64_t{right};
    const Tensor inside = row.ge(0) & row.lt(height) & column.ge(0) & column.lt(width);
    const Tensor share = (below ? y - top : top + 1 - y) * (right ? x - left : left + 1 - x) * inside;
    const Tensor index = at::where(inside, row.to(at::kLong) * width + column.to(at::kLong), 0);
    total = total + pixels.gather(3, index.unsqueeze(2).expand({-1, -1, image.size(2), -1})) * share.unsqueeze(2);
  }
  return total;
}

bool is_order(at::OptionalIntArrayRef perm, at::IntArrayRef order, bool by_default) {
  return perm ? *perm == order : by_default;
}

}  // namespace

Tensor Kernels::npu_linear(const Tensor& input, const Tensor& weight, const OptionalTensor& bias) {
  Check("input", input).dtype(kFloats).rank(2);
  Check("weight", weight).like(input).shape({kAny, input.size(1)});
  Check("bias", bias).dtype(kFloats).shape({weight.size(0)});
  return at::linear(f32(input), f32(weight), f32(bias)).to(input.scalar_type());
}

Tensor Kernels::npu_bmmV2(const Tensor& self, const Tensor& mat2, at::IntArrayRef output_sizes) {
  Check("self", self).dtype(kFloats).rank(1, 8);
  Check("mat2", mat2).like(self).rank(1, 8);
  const int64_t rows = mat2.size(mat2.dim() == 1 ? 0 : -2);
  require(rows == self.size(-1), "mat2 must have ", self.size(-1), " rows, not ", rows);
  const Tensor product = f32(self).matmul(f32(mat2)).to(self.scalar_type());
  if (output_sizes.empty()) return product;
  require(c10::multiply_integers(output_sizes) == product.numel(), "output_sizes must be empty or fit the product, ",
          product.sizes(), ", but is ", output_sizes);
  return product.reshape(output_sizes);
}

Tensor Kernels::npu_transpose_batchmatmul(const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                                          const OptionalTensor& scale, at::OptionalIntArrayRef perm_x1,
                                          at::OptionalIntArrayRef perm_x2, at::OptionalIntArrayRef perm_y,
                                          std::optional<int64_t> batch_split_factor) {
  unsupported(bias.has_value(), "bias");
  const bool batch_second = is_order(perm_x1, {1, 0, 2}, false);
  unsupported(!batch_second && !is_order(perm_x1, {0, 1, 2}, true), "perm_x1 other than [0, 1, 2] or [1, 0, 2]");
  unsupported(!is_order(perm_x2, {0, 1, 2}, true), "perm_x2 other than [0, 1, 2]");
  unsupported(!is_order(perm_y, {1, 0, 2}, true), "perm_y other than [1, 0, 2]");
  Check("input", input).dtype(kFloats).rank(3);
  const Tensor x = batch_second ? input.transpose(0, 1) : input;
  Check("weight", weight).like(input).shape({x.size(0), x.size(2), kAny}).multiple(1, 16).multiple(2, 16);
  const int64_t batch = x.size(0), rows = x.size(1), columns = batch * weight.size(2);
  Check("scale", scale).dtype(kPackedScales).shape({columns});
  const int64_t split = batch_split_factor.value_or(1);
  require(split > 0 && batch % split == 0, "batch_split_factor must divide the batch of ", batch, ", but is ", split);
  unsupported(scale && split != 1, "scale with batch_split_factor");

  Tensor y = f32(x).bmm(f32(weight)).transpose(0, 1);
  if (scale) {
    const Affine map = read_scale(*scale, std::nullopt);
    return quantize(y.reshape({rows, 1, columns}), map, at::kChar);
  }
  if (split > 1) y = y.reshape({rows, split, columns / split}).transpose(0, 1);
  return y.to(input.scalar_type());
}

Tensor Kernels::npu_conv3d(const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                           at::IntArrayRef stride, at::IntArrayRef padding, at::IntArrayRef dilation, int64_t groups) {
  Check("input", input).dtype(kFloats).rank(5);
  check_filter(input, weight, bias, groups);
  require_entries("stride", stride, 3, 1);
  require_entries("padding", padding, 3, 0);
  require_entries("dilation", dilation, 3, 1);
  return at::conv3d(f32(input), f32(weight), f32(bias), stride, padding, dilation, groups).to(input.scalar_type());
}

Tensor Kernels::npu_conv3d_out(const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                               at::IntArrayRef stride, at::IntArrayRef padding, at::IntArrayRef dilation,
                               int64_t groups, const Tensor& out) {
  return write_out("out", out, npu_conv3d(input, weight, bias, stride, padding, dilation, groups));
}

std::tuple<Tensor, Tensor> Kernels::npu_deformable_conv2d(const Tensor& input, const Tensor& weight,
                                                          const Tensor& offset, const OptionalTensor& bias,
                                                          at::IntArrayRef kernel_size, at::IntArrayRef stride,
                                                          at::IntArrayRef padding, at::IntArrayRef dilation,
                                                          int64_t groups, int64_t deformable_groups, bool modulated) {
  Check("input", input).dtype(kFloats).rank(4);
  check_filter(input, weight, bias, groups);
  require(kernel_size == weight.sizes().slice(2), "kernel_size must be that of weight, ", weight.sizes().slice(2),
          ", not ", kernel_size);
  require_entries("kernel_size", kernel_size, 2, 1);
  require_entries("stride", stride, 4, 1);
  require_entries("padding", padding, 4, 0);
  require_entries("dilation", dilation, 4, 1);
  require(stride[0] == 1 && stride[1] == 1, "stride must begin with 1, 1");
  require(dilation[0] == 1 && dilation[1] == 1, "dilation must begin with 1, 1");
  const int64_t batch = input.size(0), channels = input.size(1);
  require(deformable_groups > 0 && channels % deformable_groups == 0, "deformable_groups must divide the ", channels,
          " channels, but is ", deformable_groups);

  // The undisplaced coordinate of every (output, tap) along the height (0) or the width (1).
  const auto taps = [&](int64_t axis) {
    const int64_t span =
        input.size(2 + axis) + padding[2 * axis] + padding[2 * axis + 1] - dilation[2 + axis] * (kernel_size[axis] - 1);
    require(span > 0, "input is smaller than the kernel, even with its padding");
    return at::arange(0, span, stride[2 + axis], at::kFloat).unsqueeze(1) - padding[2 * axis] +
           at::arange(kernel_size[axis], at::kFloat) * dilation[2 + axis];
  };
  const Tensor rows = taps(0), columns = taps(1);
  const int64_t planes = modulated ? 3 : 2;
  Check("offset", offset)
      .like(input)
      .shape({batch, planes * deformable_groups * kernel_size[0] * kernel_size[1], rows.size(0), columns.size(0)});

  // (planes, N, G, Ho, Kh, Wo, Kw)
  const Tensor shifts = f32(offset)
                            .unflatten(1, {planes, deformable_groups, kernel_size[0], kernel_size[1]})
                            .permute({1, 0, 2, 5, 3, 6, 4});
  const Tensor image = f32(input).unflatten(1, {deformable_groups, channels / deformable_groups});
  Tensor sampled =
      sample(image, (shifts[1] + rows.unsqueeze(2).unsqueeze(3)).flatten(2), (shifts[0] + columns).flatten(2));
  if (modulated) sampled = sampled * shifts[2].flatten(2).unsqueeze(2);
  sampled = sampled.reshape({batch, channels, rows.numel(), columns.numel()});
  const Tensor out = at::conv2d(sampled, f32(weight), f32(bias), kernel_size, at::IntArrayRef{0}, {1}, groups);
  return {out.to(input.scalar_type()), sampled.to(input.scalar_type())};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor> Kernels::npu_lstm(
    const Tensor& input, const Tensor& weight, const Tensor& bias, const Tensor& /*seq_mask*/, const Tensor& h,
    const Tensor& c, bool has_biases, int64_t num_layers, double dropout, bool /*train*/, bool bidirectional,
    bool batch_first, bool flag_seq, bool direction) {
  unsupported(num_layers != 1, "num_layers other than 1");
  unsupported(dropout != 0, "dropout");
  unsupported(bidirectional, "bidirectional=True");
  unsupported(batch_first, "batch_first=True");
  unsupported(flag_seq, "flag_seq=True");
  Check("input", input).dtype(kHalfOrFloat).rank(3);
  const int64_t steps = input.size(0), features = input.size(2);
  require_positive("the length of input", steps);
  Check("h", h).dtype(kHalfOrFloat).shape({1, input.size(1), kAny});
  Check("c", c).dtype(kHalfOrFloat).shape(h.sizes());
  const int64_t width = h.size(2);
  Check("weight", weight).dtype(kHalfOrFloat).shape({features + width, 4 * width});
  Check("bias", bias).dtype(kHalfOrFloat).shape({4 * width});

  const Tensors weights = f32(weight).split_with_sizes({features, width});
  const Tensor projected = f32(input).matmul(weights[0]);
  const Tensors driven = (has_biases ? projected + bias : projected).unbind();
  Tensor hidden = f32(h)[0], cell = f32(c)[0];
  std::vector<Tensors> history(7, Tensors(steps));
  for (int64_t step = 0; step < steps; ++step) {
    const int64_t t = direction ? steps - 1 - step : step;
    const Tensors gates = at::addmm(driven[t], hidden, weights[1]).chunk(4, 1);
    const Tensor i = gates[0].sigmoid(), f = gates[1].sigmoid(), j = gates[2].tanh(), o = gates[3].sigmoid();
    cell = f * cell + i * j;
    const Tensor squashed = cell.tanh();
    hidden = o * squashed;
    auto series = history.begin();
    for (const Tensor& value : {hidden, cell, i, j, f, o, squashed}) (*series++)[t] = value;
  }
  const auto all = [&](int series) { return at::stack(history[series]).to(input.scalar_type()); };
  return {all(0), all(0), all(1), all(2), all(3), all(4), all(5), all(6)};
}

}  // namespace ab::kernels
