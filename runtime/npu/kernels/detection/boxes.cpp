// Boxes: the overlaps of axis-aligned ones, coding and assignment.
#include <numbers>

#include "generated/npu/detection.h"
#include "npu/kernels/common/random.h"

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

// Checks an IoU loss and returns its shape: (1, n) for pairs, or (m, n) for every ground truth against every box.
Shape check_loss(const auto& args) {
  unsupported(differentiating() && (!args.trans || args.is_cross || args.mode != 0),
              "a gradient with anything but trans=True, is_cross=False and mode=0");
  Check("self", args.self).dtype(kHalfOrFloat).shape({4, kAny});
  Check("gtboxes", args.gtboxes).dtype(kHalfOrFloat).shape({4, args.is_cross ? kAny : args.self.sym_size(1)});
  return {args.is_cross ? args.gtboxes.sym_size(1) : Size(1), args.self.sym_size(1)};
}

Overlap loss_overlap(const auto& args) {
  return overlap_of(boxes_of(args.self.unsqueeze(1), args.trans),
                    boxes_of(args.gtboxes.unsqueeze(args.is_cross ? 2 : 1), args.trans), args.mode);
}

Tensor column(at::ArrayRef<double> values) { return f32(at::tensor(values)).unsqueeze(1); }

// Checks two sets of (B, 5, N) rotated boxes or deltas, and returns the five weights.
Tensor rotated_weights(const Tensor& self, std::string_view name, const Tensor& other, const Tensor& weight) {
  Check("self", self).dtype(kHalfOrFloat).shape({kAny, 5, kAny});
  Check(name, other).same(self);
  Check("weight", weight).dtype(kFloats).shape({5});
  return yields({self}) ? f32(weight).unsqueeze(1) : Tensor();
}

// The centre, the size and the slope of (B, 5, N) corners and degrees.
Tensors rotated_parts(const Tensor& boxes) {
  const Tensors parts = f32(boxes).split(2, 1);
  const Tensor size = (parts[1] - parts[0]).clamp_min(1);
  return {parts[0] + size / 2, size, parts[2].deg2rad().tan()};
}

}  // namespace

Tensor detection::npu_iou(const npu_iou_args& args) {
  Check("bboxes", args.bboxes).dtype(kFloats).shape({kAny, 4});
  Check("gtboxes", args.gtboxes).dtype(kFloats).shape({kAny, 4});
  if (!yields({{{args.gtboxes.sym_size(0), args.bboxes.sym_size(0)}, args.bboxes.scalar_type()}})) return {};
  return overlap_of(boxes_of(args.bboxes.t().unsqueeze(1), false), boxes_of(args.gtboxes.t().unsqueeze(2), false),
                    args.mode)
      .ratio;
}

Tensor detection::npu_giou(const npu_giou_args& args) {
  unsupported(!args.trans, "trans=False");
  unsupported(args.is_cross, "is_cross=True");
  unsupported(args.mode != 0, "mode other than 0");
  if (!yields({{{check_loss(args)[1], 1}, args.self.scalar_type()}})) return {};
  const Overlap overlap = loss_overlap(args);
  const Tensor hull = Boxes::area_of(overlap.hull());
  return (overlap.ratio - (hull - overlap.united) / (hull + kEpsilon)).t();
}

Tensor detection::npu_diou(const npu_diou_args& args) {
  if (!yields({{check_loss(args), args.self.scalar_type()}})) return {};
  const Overlap overlap = loss_overlap(args);
  return overlap.ratio - overlap.distance_penalty();
}

Tuple<2> detection::private_npu_ciou(const private_npu_ciou_args& args) {
  const Shape sizes = check_loss(args);
  if (!yields({{sizes, args.self.scalar_type()}, {sizes, at::kFloat}})) return {};
  const Overlap overlap = loss_overlap(args);
  const auto angle = [](const Tensor& size) { return (size[0] / (size[1] + kEpsilon)).atan(); };
  const Tensor turn = angle(overlap.b.size()) - angle(overlap.a.size()), v = (turn * (2 / std::numbers::pi)).square();
  const Tensor shape_penalty = v.square() / (1 - overlap.ratio + v + kEpsilon);
  return {overlap.ratio - overlap.distance_penalty() - shape_penalty, args.atan_sub_flag ? turn : Tensor()};
}

Tensor detection::npu_bounding_box_encode(const npu_bounding_box_encode_args& args) {
  check_boxes("anchor_box", args.anchor_box);
  check_boxes("ground_truth_box", args.ground_truth_box, args.anchor_box.sym_size(0));
  if (!yields({args.anchor_box})) return {};
  const Boxes anchor = rows_of(args.anchor_box), truth = rows_of(args.ground_truth_box);
  const Tensor size = anchor.size() + 1;
  const Tensor deltas = at::cat({(truth.centre() - anchor.centre()) / size, ((truth.size() + 1) / size).log()});
  return ((deltas - column({args.means0, args.means1, args.means2, args.means3})) /
          column({args.stds0, args.stds1, args.stds2, args.stds3}))
      .t();
}

Tensor detection::npu_bounding_box_decode(const npu_bounding_box_decode_args& args) {
  check_boxes("rois", args.rois);
  check_boxes("deltas", args.deltas, args.rois.sym_size(0));
  require(args.max_shape.size() == 2, "max_shape must be [height, width], not ", args.max_shape);
  require(args.wh_ratio_clip > 0, "wh_ratio_clip must be positive, not ", args.wh_ratio_clip);
  if (!yields({args.rois})) return {};
  const Boxes anchor = rows_of(args.rois);
  const Tensors d = (f32(args.deltas).t() * column({args.stds0, args.stds1, args.stds2, args.stds3}) +
                     column({args.means0, args.means1, args.means2, args.means3}))
                        .chunk(2);
  const double clip = std::abs(std::log(args.wh_ratio_clip));
  const Tensor size = anchor.size() + 1, centre = anchor.centre() + size * d[0];
  const Tensor reach = (size * d[1].clamp(-clip, clip).exp() - 1) / 2;
  const double right = args.max_shape[1] - 1.0, bottom = args.max_shape[0] - 1.0;
  const Tensor corners = at::cat({centre - reach, centre + reach}).clamp_min(0);
  return at::minimum(corners, column({right, bottom, right, bottom})).t();
}

Tensor detection::npu_yolo_boxes_encode(const npu_yolo_boxes_encode_args& args) {
  constexpr double kMargin = 1e-6;
  check_boxes("self", args.self);
  check_boxes("gt_bboxes", args.gt_bboxes, args.self.sym_size(0));
  if (!yields({args.self})) return {};
  const Boxes anchor = rows_of(args.self), truth = rows_of(args.gt_bboxes);
  Check("stride", args.stride).dtype(kIndices).shape({args.self.size(0)});
  const Tensor xy = ((truth.centre() - anchor.centre()) / args.stride + 0.5).clamp(kMargin, 1 - kMargin);
  return at::cat({xy, (truth.size() / anchor.size()).clamp_min(kMargin).log()}).t();
}

Tensor detection::npu_anchor_response_flags(const npu_anchor_response_flags_args& args) {
  check_boxes("self", args.self);
  require(args.featmap_size.size() == 2 && args.stride.size() == 2,
          "featmap_size and stride must have two entries each");
  for (int64_t size : args.featmap_size) require_positive("each entry of featmap_size", size);
  for (int64_t step : args.stride) require_positive("each entry of stride", step);
  require_positive("num_base_anchors", args.num_base_anchors);
  if (!yields({{{Shape(args.featmap_size).numel() * args.num_base_anchors}, at::kByte}})) return {};
  const Tensor centre = rows_of(args.self).centre().nan_to_num();
  const auto cell = [&](int64_t axis) {
    return (centre[axis] / args.stride[axis]).floor().clamp(0, args.featmap_size[1 - axis] - 1).to(at::kLong);
  };
  const Tensor flags = at::zeros({args.featmap_size[0] * args.featmap_size[1], args.num_base_anchors}, at::kByte);
  return flags.index_fill_(0, cell(1) * args.featmap_size[1] + cell(0), 1).flatten();
}

Tensor detection::npu_grid_assign_positive(const npu_grid_assign_positive_args& args) {
  Check("self", args.self).dtype(kHalfOrFloat).rank(1);
  const Size boxes = args.self.sym_size(0);
  Check("overlaps", args.overlaps).dtype(kHalfOrFloat).shape({kAny, boxes});
  Check("box_responsible_flags", args.box_responsible_flags).dtype({at::kByte, at::kBool}).shape({boxes});
  Check("max_overlaps", args.max_overlaps).dtype(kHalfOrFloat).shape({boxes});
  Check("argmax_overlaps", args.argmax_overlaps).dtype(kIndices).shape({boxes});
  Check("gt_max_overlaps", args.gt_max_overlaps).dtype(kHalfOrFloat).shape({args.overlaps.sym_size(0)});
  Check("gt_argmax_overlaps", args.gt_argmax_overlaps).dtype(kIndices).shape({args.overlaps.sym_size(0)});
  require_range("num_gts", args.num_gts, 0, INT32_MAX);
  if (!yields({args.self})) return {};

  const Tensor flagged = args.box_responsible_flags.ne(0);
  const Tensor assigned = at::where(args.max_overlaps.gt(args.pos_iou_thr) & flagged,
                                    (args.argmax_overlaps + 1).to(args.self.scalar_type()), args.self);
  for (int64_t truth = 0; truth < std::min(args.num_gts, args.overlaps.size(0)); ++truth) {
    if (!args.gt_max_overlaps[truth].gt(args.min_pos_iou).item<bool>()) continue;
    const Tensor best = args.gt_max_assign_all ? args.overlaps[truth].eq(args.gt_max_overlaps[truth])
                                               : at::arange(boxes, at::kLong).eq(args.gt_argmax_overlaps[truth]);
    assigned.masked_fill_(best & flagged, truth + 1);
  }
  return assigned;
}

Tensor detection::npu_rotated_box_encode(const npu_rotated_box_encode_args& args) {
  const Tensor weight = rotated_weights(args.self, "gt_bboxes", args.gt_bboxes, args.weight);
  if (!has_data()) return {};
  const Tensors a = rotated_parts(args.self), b = rotated_parts(args.gt_bboxes);
  return at::cat({(b[0] - a[0]) / a[1], (b[1] / a[1]).log(), b[2] - a[2]}, 1) * weight;
}

Tensor detection::npu_rotated_box_decode(const npu_rotated_box_decode_args& args) {
  const Tensor weight = rotated_weights(args.self, "deltas", args.deltas, args.weight);
  if (!has_data()) return {};
  const Tensors a = rotated_parts(args.self), d = (args.deltas / weight).split(2, 1);
  const Tensor centre = a[0] + d[0] * a[1], reach = a[1] * d[1].exp() / 2;
  return at::cat({centre - reach, centre + reach, (a[2] + d[2]).atan().rad2deg()}, 1);
}

Tensor detection::npu_sub_sample(const npu_sub_sample_args& args) {
  Check("self", args.self).dtype(at::kInt).rank(1);
  require_range("per_images", args.per_images, 0, INT32_MAX);
  require_probability("positive_fraction", args.positive_fraction);
  if (!yields({args.self})) return {};
  const Tensor order = at::randperm(args.self.numel(), make_generator(draw_random_state()), at::kLong);
  const Tensor labels = args.self.take(order), positive = labels.gt(0), negative = labels.eq(0);
  const Tensor kept = positive & positive.cumsum(0).le(std::floor(args.per_images * args.positive_fraction));
  const Tensor chosen = kept | (negative & negative.cumsum(0).le(args.per_images - kept.sum()));
  return args.self.index_copy(0, order, labels.where(chosen, -1));
}

}  // namespace ab::kernels
