// Axis-aligned boxes: overlaps, coding and assignment.
#include <numbers>

#include "npu/detection.h"
#include "simulator/kernels/common/kernel.h"

namespace ab::kernels {
namespace {

constexpr double kEpsilon = 1e-10;

// Both corners hold x and y along their first axis.
struct Boxes {
  Tensor low, high;
  Tensor size() const { return high - low; }
  Tensor centre() const { return (low + high) / 2; }
  Tensor area() const { return area_of(size()); }
  static Tensor area_of(const Tensor& size) { return size[0] * size[1]; }
};

// From (4, ...) coordinates: corners, or centre and size.
Boxes boxes_of(const Tensor& coordinates, bool centred) {
  const Tensors halves = f32(coordinates).chunk(2);
  if (!centred) return {halves[0], halves[1]};
  return {halves[0] - halves[1] / 2, halves[0] + halves[1] / 2};
}

void check_boxes(std::string_view name, const Tensor& rows, const Size& count = kAny) {
  Check(name, rows).dtype(kHalfOrFloat).shape({count, 4});
}

Boxes rows_of(const Tensor& rows) { return boxes_of(rows.t(), false); }

struct Overlap {
  Boxes a, b;
  Tensor united, ratio;
  Tensor hull() const { return at::maximum(a.high, b.high) - at::minimum(a.low, b.low); }
  Tensor distance_penalty() const {
    return (a.centre() - b.centre()).square().sum(0) / (hull().square().sum(0) + kEpsilon);
  }
};

Overlap overlap_of(const Boxes& a, const Boxes& b, int64_t mode) {
  require_range("mode", mode, 0, 1);
  const Tensor shared = Boxes::area_of((at::minimum(a.high, b.high) - at::maximum(a.low, b.low)).clamp_min(0));
  const Tensor united = a.area() + b.area() - shared;
  return {a, b, united, shared / ((mode == 0 ? united : b.area()) + kEpsilon)};
}

// For the IoU losses: (1, n) for pairs, or (m, n) for every ground truth against every box.
Shape check_loss(const Tensor& self, const Tensor& gtboxes, bool trans, bool is_cross, int64_t mode) {
  unsupported(differentiating() && (!trans || is_cross || mode != 0),
              "a gradient with anything but trans=True, is_cross=False and mode=0");
  Check("self", self).dtype(kHalfOrFloat).shape({4, kAny});
  Check("gtboxes", gtboxes).dtype(kHalfOrFloat).shape({4, is_cross ? kAny : self.sym_size(1)});
  return {is_cross ? gtboxes.sym_size(1) : Size(1), self.sym_size(1)};
}

Overlap loss_overlap(const Tensor& self, const Tensor& gtboxes, bool trans, bool is_cross, int64_t mode) {
  return overlap_of(boxes_of(self.unsqueeze(1), trans), boxes_of(gtboxes.unsqueeze(is_cross ? 2 : 1), trans), mode);
}

Tensor column(at::ArrayRef<double> values) { return f32(at::tensor(values)).unsqueeze(1); }

}  // namespace

Tensor detection::npu_iou(const Tensor& bboxes, const Tensor& gtboxes, int64_t mode) {
  Check("bboxes", bboxes).dtype(kFloats).shape({kAny, 4});
  Check("gtboxes", gtboxes).dtype(kFloats).shape({kAny, 4});
  if (!yields({{{gtboxes.sym_size(0), bboxes.sym_size(0)}, bboxes.scalar_type()}})) return {};
  return overlap_of(boxes_of(bboxes.t().unsqueeze(1), false), boxes_of(gtboxes.t().unsqueeze(2), false), mode).ratio;
}

Tensor detection::npu_giou(const Tensor& self, const Tensor& gtboxes, bool trans, bool is_cross, int64_t mode) {
  unsupported(!trans, "trans=False");
  unsupported(is_cross, "is_cross=True");
  unsupported(mode != 0, "mode other than 0");
  if (!yields({{{check_loss(self, gtboxes, trans, is_cross, mode)[1], 1}, self.scalar_type()}})) return {};
  const Overlap overlap = loss_overlap(self, gtboxes, trans, is_cross, mode);
  const Tensor hull = Boxes::area_of(overlap.hull());
  return (overlap.ratio - (hull - overlap.united) / (hull + kEpsilon)).t();
}

Tensor detection::npu_diou(const Tensor& self, const Tensor& gtboxes, bool trans, bool is_cross, int64_t mode) {
  if (!yields({{check_loss(self, gtboxes, trans, is_cross, mode), self.scalar_type()}})) return {};
  const Overlap overlap = loss_overlap(self, gtboxes, trans, is_cross, mode);
  return overlap.ratio - overlap.distance_penalty();
}

Tensor detection::npu_ciou(const Tensor& self, const Tensor& gtboxes, bool trans, bool is_cross, int64_t mode,
                           bool /*atan_sub_flag*/) {
  if (!yields({{check_loss(self, gtboxes, trans, is_cross, mode), self.scalar_type()}})) return {};
  const Overlap overlap = loss_overlap(self, gtboxes, trans, is_cross, mode);
  const auto angle = [](const Tensor& size) { return (size[0] / (size[1] + kEpsilon)).atan(); };
  const Tensor v = ((angle(overlap.b.size()) - angle(overlap.a.size())) * (2 / std::numbers::pi)).square();
  const Tensor shape_penalty = v.square() / (1 - overlap.ratio + v + kEpsilon);
  return overlap.ratio - overlap.distance_penalty() - shape_penalty;
}

Tensor detection::npu_bounding_box_encode(const Tensor& anchor_box, const Tensor& ground_truth_box, double means0,
                                          double means1, double means2, double means3, double stds0, double stds1,
                                          double stds2, double stds3) {
  check_boxes("anchor_box", anchor_box);
  check_boxes("ground_truth_box", ground_truth_box, anchor_box.sym_size(0));
  if (!yields({anchor_box})) return {};
  const Boxes anchor = rows_of(anchor_box), truth = rows_of(ground_truth_box);
  const Tensor size = anchor.size() + 1;
  const Tensor deltas = at::cat({(truth.centre() - anchor.centre()) / size, ((truth.size() + 1) / size).log()});
  return ((deltas - column({means0, means1, means2, means3})) / column({stds0, stds1, stds2, stds3})).t();
}

Tensor detection::npu_bounding_box_decode(const Tensor& rois, const Tensor& deltas, double means0, double means1,
                                          double means2, double means3, double stds0, double stds1, double stds2,
                                          double stds3, at::IntArrayRef max_shape, double wh_ratio_clip) {
  check_boxes("rois", rois);
  check_boxes("deltas", deltas, rois.sym_size(0));
  require(max_shape.size() == 2, "max_shape must be [height, width], not ", max_shape);
  require(wh_ratio_clip > 0, "wh_ratio_clip must be positive, not ", wh_ratio_clip);
  if (!yields({rois})) return {};
  const Boxes anchor = rows_of(rois);
  const Tensors d =
      (f32(deltas).t() * column({stds0, stds1, stds2, stds3}) + column({means0, means1, means2, means3})).chunk(2);
  const double clip = std::abs(std::log(wh_ratio_clip));
  const Tensor size = anchor.size() + 1, centre = anchor.centre() + size * d[0];
  const Tensor reach = (size * d[1].clamp(-clip, clip).exp() - 1) / 2;
  const double right = max_shape[1] - 1.0, bottom = max_shape[0] - 1.0;
  const Tensor corners = at::cat({centre - reach, centre + reach}).clamp_min(0);
  return at::minimum(corners, column({right, bottom, right, bottom})).t();
}

Tensor detection::npu_yolo_boxes_encode(const Tensor& self, const Tensor& gt_bboxes, const Tensor& stride,
                                        bool /*performance_mode*/) {
  constexpr double kMargin = 1e-6;
  check_boxes("self", self);
  check_boxes("gt_bboxes", gt_bboxes, self.sym_size(0));
  if (!yields({self})) return {};
  const Boxes anchor = rows_of(self), truth = rows_of(gt_bboxes);
  Check("stride", stride).dtype(kIndices).shape({self.size(0)});
  const Tensor xy = ((truth.centre() - anchor.centre()) / stride + 0.5).clamp(kMargin, 1 - kMargin);
  return at::cat({xy, (truth.size() / anchor.size()).clamp_min(kMargin).log()}).t();
}

Tensor detection::npu_anchor_response_flags(const Tensor& self, at::IntArrayRef featmap_size, at::IntArrayRef stride,
                                            int64_t num_base_anchors) {
  check_boxes("self", self);
  require(featmap_size.size() == 2 && stride.size() == 2, "featmap_size and stride must have two entries each");
  for (int64_t size : featmap_size) require_positive("each entry of featmap_size", size);
  for (int64_t step : stride) require_positive("each entry of stride", step);
  require_positive("num_base_anchors", num_base_anchors);
  if (!yields({{{Shape(featmap_size).numel() * num_base_anchors}, at::kByte}})) return {};
  const Tensor centre = rows_of(self).centre().nan_to_num();
  const auto cell = [&](int64_t axis) {
    return (centre[axis] / stride[axis]).floor().clamp(0, featmap_size[1 - axis] - 1).to(at::kLong);
  };
  const Tensor flags = at::zeros({featmap_size[0] * featmap_size[1], num_base_anchors}, at::kByte);
  return flags.index_fill_(0, cell(1) * featmap_size[1] + cell(0), 1).flatten();
}

Tensor detection::npu_grid_assign_positive(const Tensor& self, const Tensor& overlaps,
                                           const Tensor& box_responsible_flags, const Tensor& max_overlaps,
                                           const Tensor& argmax_overlaps, const Tensor& gt_max_overlaps,
                                           const Tensor& gt_argmax_overlaps, int64_t num_gts, double pos_iou_thr,
                                           double min_pos_iou, bool gt_max_assign_all) {
  Check("self", self).dtype(kHalfOrFloat).rank(1);
  const Size boxes = self.sym_size(0);
  Check("overlaps", overlaps).dtype(kHalfOrFloat).shape({kAny, boxes});
  Check("box_responsible_flags", box_responsible_flags).dtype({at::kByte, at::kBool}).shape({boxes});
  Check("max_overlaps", max_overlaps).dtype(kHalfOrFloat).shape({boxes});
  Check("argmax_overlaps", argmax_overlaps).dtype(kIndices).shape({boxes});
  Check("gt_max_overlaps", gt_max_overlaps).dtype(kHalfOrFloat).shape({overlaps.sym_size(0)});
  Check("gt_argmax_overlaps", gt_argmax_overlaps).dtype(kIndices).shape({overlaps.sym_size(0)});
  require_range("num_gts", num_gts, 0, INT32_MAX);
  if (!yields({self})) return {};

  const Tensor flagged = box_responsible_flags.ne(0);
  const Tensor assigned =
      at::where(max_overlaps.gt(pos_iou_thr) & flagged, (argmax_overlaps + 1).to(self.scalar_type()), self);
  for (int64_t truth = 0; truth < std::min(num_gts, overlaps.size(0)); ++truth) {
    if (!gt_max_overlaps[truth].gt(min_pos_iou).item<bool>()) continue;
    const Tensor best = gt_max_assign_all ? overlaps[truth].eq(gt_max_overlaps[truth])
                                          : at::arange(boxes, at::kLong).eq(gt_argmax_overlaps[truth]);
    assigned.masked_fill_(best & flagged, truth + 1);
  }
  return assigned;
}

}  // namespace ab::kernels
