// The device's generators: a seed and an offset, from which each random operator seeds a CPU engine of its own.
#pragma once

#include <ATen/core/Generator.h>

#include <optional>

#include "simulator/execution/body.h"

namespace ab::device {

at::Generator new_generator(c10::DeviceIndex device);
const at::Generator& default_generator(c10::DeviceIndex device);
// Also works before activation.
void seed_default_generators(uint64_t seed);

// Says, for next_random_state, which operator is running on this thread. A rehearsal leaves generators as they are.
class RandomScope {
 public:
  RandomScope(c10::DeviceIndex device, bool rehearsal);
  RandomScope(const RandomScope&) = delete;
  RandomScope& operator=(const RandomScope&) = delete;
  ~RandomScope();

  // From the given generator, or else from the device's default one.
  RandomState next(const std::optional<at::Generator>& given) const;

 private:
  c10::DeviceIndex device_;
  bool rehearsal_;
  const RandomScope* outer_;
};

}  // namespace ab::device
