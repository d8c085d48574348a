// Overlaps of rotated boxes, by clipping one polygon with the other.
#include <cmath>
#include <complex>
#include <numbers>

#include "generated/npu/detection.h"
#include "npu/kernels/common/kernel.h"

namespace ab::kernels {
namespace {

using Point = std::complex<double>;
using Polygon = c10::SmallVector<Point, 12>;

double cross(Point a, Point b) { return a.real() * b.imag() - a.imag() * b.real(); }

// Anticlockwise, from (cx, cy, w, h, degrees).
Polygon corners_of(const double* box) {
  const Point centre(box[0], box[1]), turn = std::polar(1.0, box[4] * std::numbers::pi / 180);
  const double x = std::abs(box[2]) / 2, y = std::abs(box[3]) / 2;
  Polygon corners;
  for (Point corner : {Point(-x, -y), Point(x, -y), Point(x, y), Point(-x, y)})
    corners.push_back(centre + turn * corner);
  return corners;
}

double shared_area(Polygon polygon, const Polygon& window) {
  for (size_t edge = 0; edge < window.size(); ++edge) {
    const Point origin = window[edge], direction = window[(edge + 1) % window.size()] - origin;
    if (direction == 0.0) return 0;
    Polygon inside;
    for (size_t i = 0; i < polygon.size(); ++i) {
      const Point from = polygon[i], to = polygon[(i + 1) % polygon.size()];
      const double from_side = cross(direction, from - origin), to_side = cross(direction, to - origin);
      if (from_side >= 0) inside.push_back(from);
      if ((from_side >= 0) != (to_side >= 0))
        inside.push_back(from + (to - from) * (from_side / (from_side - to_side)));
    }
    polygon = inside;
  }
  double twice = 0;
  for (size_t i = 2; i < polygon.size(); ++i) twice += cross(polygon[i - 1] - polygon[0], polygon[i] - polygon[0]);
  return std::abs(twice) / 2;
}

// As contiguous float64 (cx, cy, w, h, degrees).
Tensor centred(const Tensor& boxes, bool trans) {
  const Tensor values = boxes.to(at::kDouble).contiguous();
  if (!trans) return values;
  const Tensors parts = values.split_with_sizes({2, 2, 1}, 2);
  return at::cat({(parts[0] + parts[1]) / 2, parts[1] - parts[0], parts[2]}, 2).contiguous();
}

struct RotatedOverlap {
  Tensor shared, united;
};

RotatedOverlap overlap_of(const Tensor& self, const Tensor& query_boxes, bool trans) {
  Check("self", self).dtype(kHalfOrFloat).shape({kAny, kAny, 5});
  Check("query_boxes", query_boxes).dtype(kHalfOrFloat).shape({self.sym_size(0), kAny, 5});
  if (!yields({{{self.sym_size(0), self.sym_size(1), query_boxes.sym_size(1)}, self.scalar_type()}})) return {};
  const int64_t rows = self.size(1), columns = query_boxes.size(1);
  require_range("the number of query_boxes", columns, 0, 1600);
  const Tensor a = centred(self, trans), b = centred(query_boxes, trans);
  const Tensor shared = at::empty({self.size(0), rows, columns}, at::kDouble);
  double* area = shared.data_ptr<double>();
  for (int64_t batch = 0; batch < self.size(0); ++batch) {
    std::vector<Polygon> windows;
    for (int64_t j = 0; j < columns; ++j)
      windows.push_back(corners_of(b.const_data_ptr<double>() + 5 * (batch * columns + j)));
    for (int64_t i = 0; i < rows; ++i) {
      const Polygon polygon = corners_of(a.const_data_ptr<double>() + 5 * (batch * rows + i));
      for (const Polygon& window : windows) *area++ = shared_area(polygon, window);
    }
  }
  const auto areas = [](const Tensor& boxes) { return (boxes.select(2, 2) * boxes.select(2, 3)).abs(); };
  return {shared, areas(a).unsqueeze(2) + areas(b).unsqueeze(1) - shared};
}

}  // namespace

Tensor detection::npu_rotated_overlaps(const npu_rotated_overlaps_args& args) {
  return overlap_of(args.self, args.query_boxes, args.trans).shared;
}

Tensor detection::npu_rotated_iou(const npu_rotated_iou_args& args) {
  unsupported(args.mode != 0, "mode other than 0");
  unsupported(!args.is_cross, "is_cross=False");
  unsupported(args.v_threshold != 0, "v_threshold");
  unsupported(args.e_threshold != 0, "e_threshold");
  const RotatedOverlap overlap = overlap_of(args.self, args.query_boxes, args.trans);
  return has_data() ? overlap.shared / overlap.united.clamp_min(1e-30) : Tensor();
}

Tuple<2> detection::npu_nms_rotated(const npu_nms_rotated_args& args) {
  unsupported(args.mode != 0, "mode other than 0");
  Check("self", args.self).dtype(kHalfOrFloat).shape({kAny, 5});
  Check("scores", args.scores).dtype(kHalfOrFloat).shape({args.self.sym_size(0)});
  require_data("the boxes decide how many are kept");
  const Tensor boxes = args.self.to(at::kDouble).contiguous();
  const double* data = boxes.const_data_ptr<double>();
  Sizes kept;
  for (int64_t candidate :
       to_sizes(largest(args.scores, args.scores.gt(args.scores_threshold).sum().item<int64_t>()))) {
    if (std::ssize(kept) == args.max_output_size) break;
    const double* a = data + 5 * candidate;
    const auto overlaps = [&](int64_t other) {
      const double *b = data + 5 * other, shared = shared_area(corners_of(a), corners_of(b));
      return shared > args.iou_threshold * (std::abs(a[2] * a[3]) + std::abs(b[2] * b[3]) - shared);
    };
    if (std::ranges::none_of(kept, overlaps)) kept.push_back(candidate);
  }
  if (!yields({{{std::ssize(kept)}, at::kInt}, {{1}, at::kInt}})) return {};
  return {at::tensor(kept), at::tensor(std::ssize(kept))};
}

}  // namespace ab::kernels
