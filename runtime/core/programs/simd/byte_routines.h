// The inner loops for quantised values, which bytes.h defines for each width of vector.
#pragma once

#include <cstdint>
#include <span>

namespace ab::programs::simd {

// `panel_width` columns of (steps - zero_points) * scales. The steps have a row for each input, and the other two have
// one for each group of inputs.
struct BytePanel {
  const int8_t *steps, *zero_points;
  const float* scales;
  int64_t depth, group_depth;
};

// For more rows than this, it is faster to widen a panel once.
inline constexpr int kMostByteRows = 4;

struct ByteRoutines {
  // `out` has a row of `panel_width` for each of the rows.
  void (*multiply)(const BytePanel& panel, std::span<const float* const> rows, float* out);
  // Some rows of the panel, as float32.
  void (*widen)(const BytePanel& panel, int64_t first, int64_t count, float* out);
  // clamp(round(in * factor) + zero_point), whose lowest byte serves as int8 and as uint8.
  void (*quantize)(const float* in, int8_t* out, int64_t count, float factor, float zero_point, float least,
                   float most);
  void (*dequantize)(const int8_t* in, bool is_signed, float* out, int64_t count, float scale, float zero_point);
  // (sums - totals * zero_point) * scale * scales. `out` may be where the sums are.
  void (*rescale)(const int32_t* sums, const int32_t* totals, int zero_point, const float* scales, float scale,
                  float* out, int64_t count);
};

}  // namespace ab::programs::simd
