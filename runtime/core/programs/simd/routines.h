// The inner loops of frozen programs, on float32 in plain memory. They are written once, with the compiler's vector
// types, and compiled for each width of vector.
#pragma once

#include <cstdint>
#include <span>

#include "core/programs/simd/byte_routines.h"

namespace ab::programs::simd {

// A function of one element.
struct Unary {
  enum class Kind : uint8_t {
    kIdentity,
    kClamp,
    kLeakyRelu,
    kGelu,
    kGeluTanh,
    kSilu,
    kSigmoid,
    kTanh,
    kHardsigmoid,
    kHardswish,
    kExp,
    kNeg,
    kAbs,
    kSqrt,
    kRsqrt,
    kReciprocal,
    kSquare,
    kCube,
  };

  Kind kind = Kind::kIdentity;
  // The bounds of a clamp. `low` is also a leaky ReLU's slope.
  float low = 0, high = 0;
};

enum class Binary : uint8_t { kAdd, kSub, kMul, kDiv, kMaximum, kMinimum };

// Consecutive elements, or else one element that stands for all.
struct Elements {
  const float* data;
  bool is_repeated;
};

// Consecutive elements of a row, counted from the row's start. A convolution's row is scattered over several.
struct Run {
  int64_t offset, length;
};

// out = activation(rows x panel + bias + earlier out + residual), for up to `panel_width` columns.
struct Product {
  std::span<const float* const> rows;
  std::span<const Run> runs;
  // A row for each element of the runs. Like the bias, each can be read up to the end of its last vector.
  const float* panel;
  int64_t panel_stride;
  int columns;
  float* out;
  int64_t out_stride;
  const float* bias = nullptr;
  bool accumulates = false;
  // Laid out as `out` is.
  const float* residual = nullptr;
  Unary activation = {};
  // The panel that the next product will read, which is fetched into the cache meanwhile.
  const float* next_panel = nullptr;
};

// How a window moves along one dimension of an image.
struct Slide {
  int64_t size = 1, stride = 1, padding = 0, dilation = 1;

  int64_t span() const { return (size - 1) * dilation + 1; }
};

// One row of the result of a depthwise convolution, or of max pooling where there are no weights.
struct WindowRow {
  // Dense, with the channels last.
  const float* image;
  int64_t height, width, channels;
  Slide down, across;
  // [window's height, window's width, channels], and [channels].
  const float *weights, *bias;
  Unary activation;
  int64_t row, out_width;
  float* out;
};

// The 2 x 2 pixels, or fewer at an edge, that one tile of a Winograd convolution gives.
struct TileResults {
  // The first of 16 rows of channels.
  const float* products;
  int64_t plane_stride, channels;
  // The residual may be null, and is laid out as `out` is.
  const float *bias, *residual;
  Unary activation;
  float* out;
  int64_t row_stride, height, width;
};

struct Routines {
  // The floats in a vector, and the most columns of a product.
  int lanes, panel_width;
  void (*multiply)(const Product& product);
  // out[i] is the dot product of `vector` and row i.
  void (*dot_rows)(const float* vector, int64_t length, const float* rows, int64_t stride, int64_t count, float* out);
  // out[j * out_stride + i] = in[i * in_stride + j].
  void (*transpose)(const float* in, int64_t in_stride, int64_t rows, int64_t columns, float* out, int64_t out_stride);
  void (*map)(Unary function, const float* in, float* out, int64_t count);
  void (*combine)(Binary operation, Elements a, Elements b, float* out, int64_t count);
  // The numerators of softmax(row * scale + mask), in place. Returns their sum. The mask may be null.
  float (*exponentiate)(float* row, int64_t count, float scale, const float* mask);
  // Layer norm, or RMS norm if not centred. The weight and the bias may be null.
  void (*normalize)(const float* in, float* out, int64_t count, bool is_centred, float epsilon, const float* weight,
                    const float* bias);
  // in * cos + [-second half, first half] * sin.
  void (*rotate)(const float* in, const float* cos, const float* sin, float* out, int64_t half);
  void (*slide)(const WindowRow& row);
  // Transforms 4 x 4 pixels into 16 rows of channels. Returns the largest magnitude among them.
  float (*spread_tile)(const float* corner, int64_t row_stride, int64_t channels, float* out, int64_t plane_stride);
  void (*gather_tile)(const TileResults& tile);
  ByteRoutines bytes;
};

// For the widest vectors that ATen itself uses on this processor, so that ATEN_CPU_CAPABILITY governs both.
const Routines& routines();

}  // namespace ab::programs::simd
