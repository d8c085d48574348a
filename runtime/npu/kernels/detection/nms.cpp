// Non-maximum suppression.
#include <algorithm>

#include "generated/npu/detection.h"
#include "npu/kernels/common/kernel.h"

namespace ab::kernels {
namespace {

// Goes through the corner boxes (N, 4) in `order` and keeps up to `limit` that no earlier kept box overlaps by more
// than `threshold`. Returns their indices.
Tensor suppress(const Tensor& boxes, const Tensor& order, double threshold, int64_t limit) {
  const Tensors corners = f32(boxes).chunk(2, 1);
  const Tensor sorted =
      at::cat({at::minimum(corners[0], corners[1]), at::maximum(corners[0], corners[1])}, 1).contiguous();
  const float* data = sorted.const_data_ptr<float>();
  const auto area = [](const float* box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  Sizes kept;
  for (int64_t candidate : to_sizes(order)) {
    if (std::ssize(kept) >= limit) break;
    const float* a = data + 4 * candidate;
    const auto overlaps = [&](int64_t other) {
      const float* b = data + 4 * other;
      const auto side = [&](int i) { return std::max(0.0f, std::min(a[i + 2], b[i + 2]) - std::max(a[i], b[i])); };
      const float shared = side(0) * side(1);
      return shared / (area(a) + area(b) - shared) > static_cast<float>(threshold);
    };
    if (std::ranges::none_of(kept, overlaps)) kept.push_back(candidate);
  }
  return at::tensor(kept);
}

Tensor candidates(const Tensor& scores, double threshold) {
  const Tensor order = largest(scores, scores.numel());
  return order.masked_select(f32(scores).take(order).gt(threshold));
}

}  // namespace

Tuple<2> detection::npu_nms_v4(const npu_nms_v4_args& args) {
  Check("self", args.self).dtype(kHalfOrFloat).shape({kAny, 4});
  Check("scores", args.scores).dtype(kHalfOrFloat).shape({args.self.sym_size(0)});
  Check("iou_threshold", args.iou_threshold).dtype(kHalfOrFloat).elements({1});
  Check("scores_threshold", args.scores_threshold).dtype(kHalfOrFloat).elements({1});
  const int64_t limit = args.max_output_size.toLong();
  require_range("max_output_size", limit, 0, INT32_MAX);
  if (!yields({{{limit}, at::kInt}, {{}, at::kInt}})) return {};
  const Tensor kept = suppress(args.self, candidates(args.scores, args.scores_threshold.item<double>()),
                               args.iou_threshold.item<double>(), limit);
  return {at::constant_pad_nd(kept.to(at::kInt), {0, limit - kept.numel()}), at::full({}, kept.numel(), at::kInt)};
}

Tuple<3> detection::npu_nms_with_mask(const npu_nms_with_mask_args& args) {
  Check("input", args.input).dtype(kHalfOrFloat).shapes({{kAny, 5}, {kAny, 8}});
  if (!yields({{{args.input.sym_size(0), 5}, args.input.scalar_type()},
               {{args.input.sym_size(0)}, at::kInt},
               {{args.input.sym_size(0)}, at::kByte}}))
    return {};
  const int64_t count = args.input.size(0);
  const Tensor order = at::arange(count, at::kInt);
  const Tensor kept = suppress(args.input.slice(1, 0, 4), order, args.iou_threshold.toDouble(), count);
  return {args.input.slice(1, 0, 5), order, at::zeros({count}, at::kByte).index_fill_(0, kept, 1)};
}

Tuple<4> detection::npu_batch_nms(const npu_batch_nms_args& args) {
  unsupported(args.change_coordinate_frame, "change_coordinate_frame=True");
  require_positive("max_size_per_class", args.max_size_per_class);
  require_positive("max_total_size", args.max_total_size);
  Check("scores", args.scores).dtype(kHalfOrFloat).rank(3);
  const Result per_box({args.scores.sym_size(0), args.max_total_size}, args.self.scalar_type());
  if (!yields({{per_box.shape + Shape{4}, per_box.dtype}, per_box, per_box, {{args.scores.sym_size(0)}, at::kInt}}))
    return {};
  const int64_t batch = args.scores.size(0), anchors = args.scores.size(1), classes = args.scores.size(2);
  require_positive("the number of classes in scores", classes);
  const auto laid_out = [&](int64_t q) {
    return args.transpose_box ? Sizes{batch, q, 4, anchors} : Sizes{batch, anchors, q, 4};
  };
  Check("self", args.self).dtype(kHalfOrFloat).shapes({laid_out(1), laid_out(classes)});
  const Tensor boxes =
      (args.transpose_box ? args.self.mT() : args.self.transpose(1, 2)).expand({batch, classes, anchors, 4});

  // Each row is a box, its score and its class.
  const Tensor found = at::zeros({batch, args.max_total_size, 6}, at::kFloat), counts = at::empty({batch}, at::kInt);
  for (int64_t b = 0; b < batch; ++b) {
    Tensors rows;
    for (int64_t c = 0; c < classes; ++c) {
      const Tensor score = f32(args.scores[b].select(1, c));
      const Tensor kept =
          suppress(boxes[b][c], candidates(score, args.score_threshold), args.iou_threshold, args.max_size_per_class);
      rows.push_back(at::cat({f32(boxes[b][c].index_select(0, kept)), score.take(kept).unsqueeze(1),
                              at::full({kept.numel(), 1}, c, at::kFloat)},
                             1));
    }
    const Tensor all = at::cat(rows), best = largest(all.select(1, 4), args.max_total_size);
    found[b].slice(0, 0, best.numel()).copy_(all.index_select(0, best));
    counts[b].fill_(best.numel());
  }

  return {found.slice(2, 0, 4), found.select(2, 4), found.select(2, 5), counts};
}

}  // namespace ab::kernels
