#include "generated/npu/convolution.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

void check_filter(const Tensor& input, const Tensor& weight, const OptionalTensor& bias, int64_t groups) {
  Check("weight", weight).like(input).rank(input.dim());
  require_divides("groups", groups, input.sym_size(1), "input channels");
  require_divides("groups", groups, weight.sym_size(0), "output channels");
  require(weight.sym_size(1) == input.sym_size(1) / groups, "weight must have ", input.sym_size(1) / groups,
          " input channels, not ", weight.sym_size(1));
  Check("bias", bias).dtype(kFloats).shape({weight.sym_size(0)});
}

Shape convolved_shape(const Tensor& input, const Tensor& weight, const OptionalTensor& bias, at::IntArrayRef stride,
                      at::IntArrayRef padding, at::IntArrayRef dilation, int64_t groups) {
  check_filter(input, weight, bias, groups);
  const int64_t axes = input.dim() - 2;
  require_entries("stride", stride, axes, 1);
  require_entries("padding", padding, axes, 0);
  require_entries("dilation", dilation, axes, 1);
  Shape sizes = Shape(input).with(1, weight.sym_size(0));
  for (int64_t i = 0; i < axes; ++i) {
    const Size span = sizes[2 + i] + 2 * padding[i] - (weight.sym_size(2 + i) - 1) * dilation[i];
    require_positive("the room that the padded input leaves for the kernel", span);
    sizes = sizes.with(2 + i, ceil_div(span, stride[i]));
  }
  return sizes;
}

Tensor convolve(const auto& args) {
  Check("input", args.input).dtype(kFloats).rank(4, 5);
  const Shape sizes =
      convolved_shape(args.input, args.weight, args.bias, args.stride, args.padding, args.dilation, args.groups);
  if (!yields({{sizes, args.input.scalar_type()}})) return {};
  return at::convolution(f32(args.input), f32(args.weight), f32(args.bias), args.stride, args.padding, args.dilation,
                         false, Sizes(args.stride.size()), args.groups);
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

}  // namespace

Tensor convolution::npu_conv3d(const npu_conv3d_args& args) {
  Check("input", args.input).rank(5);
  return convolve(args);
}

Tuple<2> convolution::npu_deformable_conv2d(const npu_deformable_conv2d_args& args) {
  Check("input", args.input).dtype(kFloats).rank(4);
  check_filter(args.input, args.weight, args.bias, args.groups);
  require_entries("kernel_size", args.kernel_size, 2, 1);
  require_entries("stride", args.stride, 4, 1);
  require_entries("padding", args.padding, 4, 0);
  require_entries("dilation", args.dilation, 4, 1);
  require(args.stride[0] == 1 && args.stride[1] == 1, "stride must begin with 1, 1");
  require(args.dilation[0] == 1 && args.dilation[1] == 1, "dilation must begin with 1, 1");
  Check("offset", args.offset).rank(4);
  const Shape places = Shape(args.offset).from(2);
  if (!yields({{Shape{args.input.sym_size(0), args.weight.sym_size(0)} + places, args.input.scalar_type()},
               {{args.input.sym_size(0), args.input.sym_size(1), places[0] * args.kernel_size[0],
                 places[1] * args.kernel_size[1]},
                args.input.scalar_type()}}))
    return {};
  require(args.kernel_size == args.weight.sizes().slice(2), "kernel_size must be that of weight, ",
          args.weight.sizes().slice(2), ", not ", args.kernel_size);
  const int64_t batch = args.input.size(0), channels = args.input.size(1);
  require(args.deformable_groups > 0 && channels % args.deformable_groups == 0, "deformable_groups must divide the ",
          channels, " channels, but is ", args.deformable_groups);

  // The undisplaced coordinate of every (output, tap) along the height (0) or the width (1).
  const auto taps = [&](int64_t axis) {
    const int64_t span = args.input.size(2 + axis) + args.padding[2 * axis] + args.padding[2 * axis + 1] -
                         args.dilation[2 + axis] * (args.kernel_size[axis] - 1);
    require(span > 0, "input is smaller than the kernel, even with its padding");
    return at::arange(0, span, args.stride[2 + axis], at::kFloat).unsqueeze(1) - args.padding[2 * axis] +
           at::arange(args.kernel_size[axis], at::kFloat) * args.dilation[2 + axis];
  };
  const Tensor rows = taps(0), columns = taps(1);
  const int64_t planes = args.modulated ? 3 : 2;
  Check("offset", args.offset)
      .like(args.input)
      .shape({batch, planes * args.deformable_groups * args.kernel_size[0] * args.kernel_size[1], rows.size(0),
              columns.size(0)});

  // (planes, N, G, Ho, Kh, Wo, Kw)
  const Tensor shifts = f32(args.offset)
                            .unflatten(1, {planes, args.deformable_groups, args.kernel_size[0], args.kernel_size[1]})
                            .permute({1, 0, 2, 5, 3, 6, 4});
  const Tensor image = f32(args.input).unflatten(1, {args.deformable_groups, channels / args.deformable_groups});
  Tensor sampled =
      sample(image, (shifts[1] + rows.unsqueeze(2).unsqueeze(3)).flatten(2), (shifts[0] + columns).flatten(2));
  if (args.modulated) sampled = sampled * shifts[2].flatten(2).unsqueeze(2);
  sampled = sampled.reshape({batch, channels, rows.numel(), columns.numel()});
  const Tensor out =
      at::conv2d(sampled, f32(args.weight), f32(args.bias), args.kernel_size, at::IntArrayRef{0}, {1}, args.groups);
  return {out, sampled};
}

Tensor convolution::npu_conv2d(const npu_conv2d_args& args) {
  Check("input", args.input).rank(4);
  return convolve(args);
}

Tensor convolution::npu_convolution(const npu_convolution_args& args) { return convolve(args); }

Tensor convolution::npu_convolution_transpose(const npu_convolution_transpose_args& args) {
  Check("input", args.input).dtype(kFloats).rank(4, 5);
  Check("weight", args.weight)
      .like(args.input)
      .rank(args.input.dim())
      .shape(Shape(args.weight).with(0, args.input.sym_size(1)));
  require_divides("groups", args.groups, args.input.sym_size(1), "input channels");
  const int64_t axes = args.input.dim() - 2;
  require_entries("stride", args.stride, axes, 1);
  require_entries("padding", args.padding, axes, 0);
  require_entries("output_padding", args.output_padding, axes, 0);
  require_entries("dilation", args.dilation, axes, 1);
  Shape sizes = Shape(args.input).with(1, args.weight.sym_size(1) * args.groups);
  Check("bias", args.bias).dtype(kFloats).shape({sizes[1]});
  for (int64_t i = 0; i < axes; ++i) {
    sizes =
        sizes.with(2 + i, (sizes[2 + i] - 1) * args.stride[i] + (args.weight.sym_size(2 + i) - 1) * args.dilation[i] +
                              (args.output_padding[i] + 1 - 2 * args.padding[i]));
    require_positive("each size of the result", sizes[2 + i]);
  }
  if (!yields({{sizes, args.input.scalar_type()}})) return {};
  return at::convolution(f32(args.input), f32(args.weight), f32(args.bias), args.stride, args.padding, args.dilation,
                         true, args.output_padding, args.groups);
}

Tensor convolution::npu_quant_conv2d(const npu_quant_conv2d_args& args) {
  unsupported(args.offset.has_value(), "offset");
  require_choice("round_mode", args.round_mode, {"rint"});
  require_range("offset_x", args.offset_x, INT8_MIN, INT8_MAX);
  require_own_dtype("input_dtype", args.input_dtype, args.input);
  require_own_dtype("weight_dtype", args.weight_dtype, args.weight);
  Check("input", args.input).dtype(at::kChar).rank(4);
  const Shape sizes =
      convolved_shape(args.input, args.weight, {}, args.strides, args.pads, args.dilations, args.groups);
  Check("scale", args.scale).dtype(kPackedScales).shape({sizes[1]});
  Check("bias", args.bias).dtype(at::kInt).shape({sizes[1]});
  if (!yields({{sizes, dtype_argument("output_dtype", args.output_dtype, at::kHalf)}})) return {};
  guessing(args.offset_x != 0, "offset_x of npu_quant_conv2d is the value of the padding");
  // Float64 holds these sums exactly.
  const Tensor padded = at::constant_pad_nd(args.input.to(at::kDouble),
                                            {args.pads[1], args.pads[1], args.pads[0], args.pads[0]}, args.offset_x);
  const Tensor sums = at::conv2d(padded, args.weight.to(at::kDouble), {}, args.strides, at::IntArrayRef{0, 0},
                                 args.dilations, args.groups);
  return f32(plus(sums, reshaped(args.bias, {-1, 1, 1}))) * read_scale(args.scale, {}).scale.view({-1, 1, 1});
}

}  // namespace ab::kernels
