// Non-maximum suppression.
#include <algorithm>

#include "npu/detection.h"
#include "simulator/kernels/common/kernel.h"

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

Tensor best_first(const Tensor& scores) { return scores.argsort(/*stable=*/true, 0, /*descending=*/true); }

Tensor candidates(const Tensor& scores, double threshold) {
  const Tensor order = best_first(scores);
  return order.masked_select(f32(scores).take(order).gt(threshold));
}

}  // namespace

std::tuple<Tensor, Tensor> detection::npu_nms_v4(const Tensor& self, const Tensor& scores,
                                                 const at::Scalar& max_output_size, const Tensor& iou_threshold,
                                                 const Tensor& scores_threshold, bool /*pad_to_max_output_size*/) {
  Check("self", self).dtype(kHalfOrFloat).shape({kAny, 4});
  Check("scores", scores).dtype(kHalfOrFloat).shape({self.sym_size(0)});
  Check("iou_threshold", iou_threshold).dtype(kHalfOrFloat).elements({1});
  Check("scores_threshold", scores_threshold).dtype(kHalfOrFloat).elements({1});
  const int64_t limit = max_output_size.toLong();
  require_range("max_output_size", limit, 0, INT32_MAX);
  if (!yields({{{limit}, at::kInt}, {{}, at::kInt}})) return {};
  const Tensor kept =
      suppress(self, candidates(scores, scores_threshold.item<double>()), iou_threshold.item<double>(), limit);
  return {at::constant_pad_nd(kept.to(at::kInt), {0, limit - kept.numel()}), at::full({}, kept.numel(), at::kInt)};
}

std::tuple<Tensor, Tensor, Tensor> detection::npu_nms_with_mask(const Tensor& input, const at::Scalar& iou_threshold) {
  Check("input", input).dtype(kHalfOrFloat).shapes({{kAny, 5}, {kAny, 8}});
  if (!yields({{{input.sym_size(0), 5}, input.scalar_type()},
               {{input.sym_size(0)}, at::kInt},
               {{input.sym_size(0)}, at::kByte}}))
    return {};
  const int64_t count = input.size(0);
  const Tensor order = at::arange(count, at::kInt);
  const Tensor kept = suppress(input.slice(1, 0, 4), order, iou_threshold.toDouble(), count);
  return {input.slice(1, 0, 5), order, at::zeros({count}, at::kByte).index_fill_(0, kept, 1)};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> detection::npu_batch_nms(const Tensor& self, const Tensor& scores,
                                                                    double score_threshold, double iou_threshold,
                                                                    int64_t max_size_per_class, int64_t max_total_size,
                                                                    bool change_coordinate_frame, bool transpose_box) {
  unsupported(change_coordinate_frame, "change_coordinate_frame=True");
  require_positive("max_size_per_class", max_size_per_class);
  require_positive("max_total_size", max_total_size);
  Check("scores", scores).dtype(kHalfOrFloat).rank(3);
  const Result per_box({scores.sym_size(0), max_total_size}, self.scalar_type());
  if (!yields({{per_box.shape + Shape{4}, per_box.dtype}, per_box, per_box, {{scores.sym_size(0)}, at::kInt}}))
    return {};
  const int64_t batch = scores.size(0), anchors = scores.size(1), classes = scores.size(2);
  require_positive("the number of classes in scores", classes);
  const auto laid_out = [&](int64_t q) {
    return transpose_box ? Sizes{batch, q, 4, anchors} : Sizes{batch, anchors, q, 4};
  };
  Check("self", self).dtype(kHalfOrFloat).shapes({laid_out(1), laid_out(classes)});
  const Tensor boxes = (transpose_box ? self.mT() : self.transpose(1, 2)).expand({batch, classes, anchors, 4});

  // Each row is a box, its score and its class.
  const Tensor found = at::zeros({batch, max_total_size, 6}, at::kFloat), counts = at::empty({batch}, at::kInt);
  for (int64_t b = 0; b < batch; ++b) {
    Tensors rows;
    for (int64_t c = 0; c < classes; ++c) {
      const Tensor score = f32(scores[b].select(1, c));
      const Tensor kept = suppress(boxes[b][c], candidates(score, score_threshold), iou_threshold, max_size_per_class);
      rows.push_back(at::cat({f32(boxes[b][c].index_select(0, kept)), score.take(kept).unsqueeze(1),
                              at::full({kept.numel(), 1}, c, at::kFloat)},
                             1));
    }
    const Tensor all = at::cat(rows), best = best_first(all.select(1, 4)).slice(0, 0, max_total_size);
    found[b].slice(0, 0, best.numel()).copy_(all.index_select(0, best));
    counts[b].fill_(best.numel());
  }

  return {found.slice(2, 0, 4), found.select(2, 4), found.select(2, 5), counts};
}

}  // namespace ab::kernels
