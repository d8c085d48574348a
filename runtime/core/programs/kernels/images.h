// The input and the result of a window that slides over images.
#pragma once

#include "core/programs/kernels/layers.h"

namespace ab::programs::kernels {

// A batch of images, dense and with the channels last. It is copied only if it has another layout or needs a border.
class Images {
 public:
  // Operand 0, which fails unless the window fits. `channels` is what the layer takes, if it is particular.
  Images(const Call& call, const Window& window, std::optional<int64_t> channels);

  // Makes `data` valid, with this many zeros around each image.
  void load(int64_t top = 0, int64_t left = 0, int64_t bottom = 0, int64_t right = 0);
  at::Tensor empty_result(int64_t out_channels) const;

  // Once loaded, the height and the width include the border.
  int64_t count, channels, height, width, out_height, out_width;
  const float* data = nullptr;

 private:
  const Call& call_;
  const at::Tensor input_;
  const bool is_flat_, is_batched_;
  Scratch copy_;
};

}  // namespace ab::programs::kernels
