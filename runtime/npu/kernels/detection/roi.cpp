// Pooling over regions of interest. Both kinds are separable: a bin is rows^T * image * columns, for two weight
// vectors.
#include <algorithm>
#include <cmath>

#include "generated/npu/detection.h"
#include "npu/kernels/common/gradient.h"

namespace ab::kernels {
namespace {

// Farther out than any real region, and small enough to loop over.
constexpr double kLargestCoordinate = 1 << 20;

Tensor read_rois(const Tensor& rois, int64_t images, double spatial_scale) {
  require(spatial_scale > 0, "spatial_scale must be positive, not ", spatial_scale);
  const Tensor rows = f32(rois).contiguous();
  require((rows.slice(1, 1).abs() * spatial_scale).le(kLargestCoordinate).all().item<bool>(),
          "the scaled coordinates in rois must be finite and within 2^20");
  Check("the image indices in rois", rows.select(1, 0).to(at::kLong)).values(0, images - 1);
  return rows;
}

// (bins, size): each bin's mean over its bilinear samples along one axis.
Tensor sampling_weights(float start, float length, int64_t bins, int64_t samples, int64_t size) {
  const Tensor weights = at::zeros({bins, size}, at::kFloat);
  const float bin = length / bins;
  if (samples == 0) samples = std::ceil(bin);
  for (int64_t p = 0; p < bins; ++p) {
    float* row = weights.data_ptr<float>() + p * size;
    for (int64_t s = 0; s < samples; ++s) {
      const float position = start + p * bin + (s + 0.5f) * bin / samples;
      if (position < -1 || position > size) continue;
      const float inside = std::clamp<float>(position, 0, size - 1);
      const int64_t low = inside;
      row[low] += (1 - (inside - low)) / samples;
      row[std::min(low + 1, size - 1)] += (inside - low) / samples;
    }
  }
  return weights;
}

// (R, bins, size): each bin's mean over the pixels that it touches along one axis.
Tensor covering_weights(const Tensor& low, const Tensor& high, double scale, int64_t bins, int64_t size) {
  const Tensor start = low.round() * scale, bin = ((high + 1).round() * scale - start).clamp_min(0.1) / bins;
  const Tensor edges = (start.unsqueeze(1) + at::arange(bins + 1, at::kFloat) * bin.unsqueeze(1)).unsqueeze(2);
  const Tensor pixels = at::arange(size, at::kFloat);
  const Tensor covered = f32(pixels.ge(edges.slice(1, 0, -1).floor()) & pixels.lt(edges.slice(1, 1).ceil()));
  return covered / covered.sum(2, true).clamp_min(1);
}

}  // namespace

Tensor detection::npu_roi_align(const npu_roi_align_args& args) {
  require_range("roi_end_mode", args.roi_end_mode, 0, 3);
  unsupported(args.roi_end_mode == 2, "roi_end_mode 2");
  require_positive("pooled_height", args.pooled_height);
  require_positive("pooled_width", args.pooled_width);
  require_range("sample_num", args.sample_num, 0, 4096);
  Check("self", args.self).dtype(kHalfOrFloat).rank(4);
  Check("rois", args.rois).dtype(kHalfOrFloat).shape({kAny, 5});
  if (!yields({{{args.rois.sym_size(0), args.self.sym_size(1), args.pooled_height, args.pooled_width},
                args.self.scalar_type()}}))
    return {};
  require(args.self.size(2) > 0 && args.self.size(3) > 0, "self must not be empty");
  const Tensor regions = read_rois(args.rois, args.self.size(0), args.spatial_scale), images = f32(args.self);
  const Tensor result =
      at::empty({args.rois.size(0), args.self.size(1), args.pooled_height, args.pooled_width}, args.self.scalar_type());
  guessing(args.roi_end_mode == 1, "roi_end_mode 1 adds 1 to x2 and y2 before scaling");
  const bool aligned = args.roi_end_mode == 3;
  const float scale = args.spatial_scale;
  for (int64_t r = 0; r < args.rois.size(0); ++r) {
    const float* roi = regions.const_data_ptr<float>() + 5 * r;
    Tensor patch = images[static_cast<int64_t>(roi[0])];
    // Also cuts `patch` down to the pixels that have any weight.
    const auto weights = [&](int64_t axis, float low, float high, int64_t bins) {
      const float length = (high + (args.roi_end_mode == 1)) * scale - low * scale;
      const Tensor all = sampling_weights(low * scale - (aligned ? 0.5f : 0), aligned ? length : std::max(length, 1.0f),
                                          bins, args.sample_num, patch.size(axis));
      const Sizes used = to_sizes(all.any(0).nonzero());
      const int64_t first = used.empty() ? 0 : used.front(), end = used.empty() ? 0 : used.back() + 1;
      patch = patch.slice(axis, first, end);
      return all.slice(1, first, end);
    };
    const Tensor rows = weights(1, roi[2], roi[4], args.pooled_height),
                 columns = weights(2, roi[1], roi[3], args.pooled_width);
    result[r].copy_(rows.matmul(patch.matmul(columns.t())));
  }
  return result;
}

Tensor detection::npu_ps_roi_pooling(const npu_ps_roi_pooling_args& args) {
  require_range("group_size", args.group_size, 1, 127);
  require_positive("output_dim", args.output_dim);
  Check("self", args.self)
      .dtype(kHalfOrFloat)
      .shape({kAny, args.output_dim * args.group_size * args.group_size, kAny, kAny});
  Check("rois", args.rois).dtype(kHalfOrFloat).shape({kAny, 5, kAny});
  if (!yields({{{args.rois.sym_size(0) * args.rois.sym_size(2), args.output_dim, args.group_size, args.group_size},
                args.self.scalar_type()}}))
    return {};
  const Tensors region = read_rois(args.rois.mT().flatten(0, 1), args.self.size(0), args.spatial_scale).unbind(1);
  const Tensor rows = covering_weights(region[2], region[4], args.spatial_scale, args.group_size, args.self.size(2));
  const Tensor columns = covering_weights(region[1], region[3], args.spatial_scale, args.group_size, args.self.size(3));
  const Tensors images = f32(args.self).unflatten(1, {args.output_dim, args.group_size, args.group_size}).unbind();
  Tensor result = at::zeros({rows.size(0), args.output_dim, args.group_size, args.group_size}, at::kFloat);
  for (int64_t n = 0; n < args.self.size(0); ++n) {
    const Tensor own = region[0].to(at::kLong).eq(n).nonzero().squeeze(1);
    const Tensor across = at::einsum("cijhw,rjw->rcijh", {images[n], columns.index_select(0, own)});
    result = result.index_copy(0, own, at::einsum("rcijh,rih->rcij", {across, rows.index_select(0, own)}));
  }
  return result;
}

Tensor detection::npu_roi_alignbk(const npu_roi_alignbk_args& args) {
  require_entries("xdiff_shape", args.xdiff_shape, 4, 1);
  Check("rois", args.rois).rank(2);
  Check("self", args.self).dtype(kHalfOrFloat).rank(4);
  if (!yields({{args.xdiff_shape, args.self.scalar_type()}})) return {};
  Check("self", args.self).shape({args.rois.size(0), args.xdiff_shape[1], args.pooled_height, args.pooled_width});
  return pull_back(at::zeros(args.xdiff_shape, at::kFloat), f32(args.self), [&](const Tensors& images) {
    return Tensors{npu_roi_align({.self = images[0],
                                  .rois = args.rois,
                                  .spatial_scale = args.spatial_scale,
                                  .pooled_height = args.pooled_height,
                                  .pooled_width = args.pooled_width,
                                  .sample_num = args.sample_num,
                                  .roi_end_mode = args.roi_end_mode.value_or(1)})};
  })[0];
}

}  // namespace ab::kernels
