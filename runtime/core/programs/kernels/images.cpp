#include "core/programs/kernels/images.h"

#include <ATen/EmptyTensor.h>

#include "core/handles/error.h"

namespace ab::programs::kernels {

Images::Images(const Call& call, const Window& window, std::optional<int64_t> taken_channels)
    : call_(call),
      input_(call.floats(0)),
      is_flat_(window.dimensions == 1),
      is_batched_(input_.dim() == window.dimensions + 2) {
  if (!is_batched_ && input_.dim() != window.dimensions + 1) {
    fail(AB_ERROR_VALUE, "a window of ", window.dimensions, " dimensions is given the shape ", input_.sizes());
  }
  count = is_batched_ ? input_.size(0) : 1;
  channels = input_.size(is_batched_);
  height = is_flat_ ? 1 : input_.size(-2);
  width = input_.size(-1);
  if (taken_channels && channels != *taken_channels) {
    fail(AB_ERROR_VALUE, "a layer of ", *taken_channels, " channels is given the shape ", input_.sizes());
  }
  const auto positions = [&](const simd::Slide& slide, int64_t extent) {
    if (extent == 0 || channels == 0 || extent + 2 * slide.padding < slide.span()) {
      fail(AB_ERROR_VALUE, "the shape ", input_.sizes(), " is too small for a window of size ", slide.span());
    }
    return (extent + 2 * slide.padding - slide.span()) / slide.stride + 1;
  };
  out_height = positions(window.down, height);
  out_width = positions(window.across, width);
}

void Images::load(int64_t top, int64_t left, int64_t bottom, int64_t right) {
  const int64_t image_step = is_batched_ ? input_.stride(0) : 0, channel_step = input_.stride(is_batched_);
  const int64_t row_step = is_flat_ ? 0 : input_.stride(-2), pixel_step = input_.stride(-1);
  const bool has_dense_rows = (channels == 1 || channel_step == 1) && (width == 1 || pixel_step == channels);
  const float* const source = input_.const_data_ptr<float>();
  data = source;
  if (top + left + bottom + right == 0 && has_dense_rows && (height == 1 || row_step == width * channels) &&
      (count == 1 || image_step == height * width * channels)) {
    return;
  }
  const int64_t rows = std::exchange(height, top + height + bottom),
                pixels = std::exchange(width, left + width + right);
  copy_ = call_.scratch(at::detail::computeStorageNbytesContiguous({count, height, width, channels}, 1));
  data = copy_.data();
  in_parallel(count * height, width * channels * 2, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      float* to = copy_.data() + line * width * channels;
      const int64_t y = line % height - top;
      if (y < 0 || y >= rows) {
        std::fill_n(to, width * channels, 0.f);
        continue;
      }
      const float* const from = source + line / height * image_step + y * row_step;
      to = std::fill_n(to, left * channels, 0.f);
      if (has_dense_rows) {
        std::copy_n(from, pixels * channels, to);
      } else if (pixel_step == 1) {
        simd::routines().transpose(from, channel_step, channels, pixels, to, channels);
      } else {
        for (int64_t x = 0; x < pixels; ++x) {
          for (int64_t c = 0; c < channels; ++c) to[x * channels + c] = from[x * pixel_step + c * channel_step];
        }
      }
      std::fill_n(to + pixels * channels, right * channels, 0.f);
    }
  });
}

at::Tensor Images::empty_result(int64_t out_channels) const {
  at::DimVector sizes{count, out_channels, out_height, out_width};
  at::DimVector strides{out_height * out_width * out_channels, 1, out_width * out_channels, out_channels};
  for (at::DimVector* numbers : {&sizes, &strides}) {
    if (is_flat_) numbers->erase(numbers->begin() + 2);
    if (!is_batched_) numbers->erase(numbers->begin());
  }
  return call_.empty(sizes, strides);
}

}  // namespace ab::programs::kernels
