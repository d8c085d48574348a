// The buffers of a frozen program as they were at the freeze, which each session starts from.
#pragma once

#include "core/programs/exported.h"

namespace ab::programs {

class InitialBuffers {
 public:
  explicit InitialBuffers(const std::vector<StoredWeight>& buffers);

  // Gives each of those buffers a tensor of its own. They share memory with each other as they did.
  void restore(std::vector<StoredWeight>& buffers) const;

 private:
  struct Kept {
    // Of a buffer that is all zeros, as a cache is at first, this has only the layout, on the meta device.
    at::Tensor tensor;
    c10::Device device;
  };

  std::vector<Kept> kept_;
};

}  // namespace ab::programs
