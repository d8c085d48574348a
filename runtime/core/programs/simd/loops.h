// Every loop, for one width of vector. routines.cpp includes this once for each, so no file here has an include guard.

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Subtracting zero keeps the sign of a zero, which adding would not.
inline Floats all(float value) { return value - Floats{}; }

inline Floats load(const float* from) {
  Floats v;
  std::memcpy(&v, from, sizeof(v));
  return v;
}

inline void store(float* to, Floats v) { std::memcpy(to, &v, sizeof(v)); }

// These touch no more than `left` elements. The other lanes are loaded as zero.
inline Floats load(const float* from, int64_t left) { return left >= kLanes ? load(from) : load_first(from, left); }
inline void store(float* to, Floats v, int64_t left) { left >= kLanes ? store(to, v) : store_first(to, v, left); }

inline Ints lane_numbers() {
  Ints numbers;
  AB_UNROLLED for (int i = 0; i < kLanes; ++i) numbers[i] = i;
  return numbers;
}

// Lane i of the result is lane `from[i]` of the two vectors in a row.
inline Floats shuffle(Floats a, Floats b, Ints from) {
#ifdef __clang__
  Floats v;
  AB_UNROLLED for (int i = 0; i < kLanes; ++i) v[i] = from[i] < kLanes ? a[from[i]] : b[from[i] - kLanes];
  return v;
#else
  return __builtin_shuffle(a, b, from);
#endif
}

inline float sum(Floats v) {
  AB_UNROLLED for (int step = kLanes / 2; step > 0; step /= 2) v += shuffle(v, v, lane_numbers() ^ step);
  return v[0];
}

// clang-format off
#include "core/programs/simd/elements.h"
#include "core/programs/simd/products.h"
#include "core/programs/simd/rows.h"
#include "core/programs/simd/windows.h"
#include "core/programs/simd/winograd.h"
#include "core/programs/simd/bytes.h"
// clang-format on

constexpr Routines kRoutines{.lanes = kLanes,
                             .panel_width = kPanelVectors * kLanes,
                             .multiply = multiply,
                             .dot_rows = dot_rows,
                             .transpose = transpose,
                             .map = map,
                             .combine = combine,
                             .exponentiate = exponentiate,
                             .normalize = normalize,
                             .rotate = rotate,
                             .slide = slide,
                             .spread_tile = spread_tile,
                             .gather_tile = gather_tile,
                             .bytes = kByteRoutines};
