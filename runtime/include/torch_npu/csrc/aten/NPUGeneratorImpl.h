// The device's generators: a seed and an offset. The simulator's own are of this class, so extensions may cast to it.
#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/core/Generator.h>

#include <cstring>
#include <memory>
#include <utility>

#include "torch_npu/csrc/core/npu/NPUHooksInterface.h"

namespace at_npu {

// Always the values themselves: an extension's own kernels cannot be captured in a graph.
struct PhiloxNpuState {
  struct Payload {
    uint64_t val;
  };

  Payload seed_{};
  Payload offset_{};
  bool captured_ = false;
};

// As with every generator, callers hold its mutex_.
struct NPUGeneratorImpl : c10::GeneratorImpl {
  // Philox, which a card uses, makes four numbers at a time.
  static constexpr uint64_t kOffsetStep = 4;

  NPUGeneratorImpl(c10::DeviceIndex device_index = -1)
      : GeneratorImpl(c10::Device(device_type(), device_index), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1)) {}

  static c10::DeviceType device_type() { return c10::kPrivateUse1; }
  std::shared_ptr<NPUGeneratorImpl> clone() const { return std::shared_ptr<NPUGeneratorImpl>(clone_impl()); }

  void set_current_seed(uint64_t seed) override { state_ = {seed, 0}; }
  uint64_t current_seed() const override { return state_.seed; }

  uint64_t seed() override {
    set_current_seed(c10::detail::getNonDeterministicRandom(/*is_cuda=*/true));
    return state_.seed;
  }

  void set_offset(uint64_t offset) override {
    TORCH_CHECK_VALUE(offset % kOffsetStep == 0, "offset must be a multiple of 4, but is ", offset);
    state_.offset = offset;
  }
  uint64_t get_offset() const override { return state_.offset; }
  void set_philox_offset_per_thread(uint64_t offset) { set_offset(offset); }
  uint64_t philox_offset_per_thread() const { return get_offset(); }

  // The seed and offset for a kernel that draws `increment` numbers. The generator moves past them.
  std::pair<uint64_t, uint64_t> philox_engine_inputs(uint64_t increment) {
    const uint64_t rounded = (increment + kOffsetStep - 1) / kOffsetStep * kOffsetStep;
    const uint64_t offset = get_offset();
    set_offset(offset + rounded);
    return {current_seed(), offset};
  }

  PhiloxNpuState philox_npu_state(uint64_t increment) {
    const auto [seed, offset] = philox_engine_inputs(increment);
    return {{seed}, {offset}};
  }

  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    const at::TensorBase bytes = at::detail::empty_cpu({sizeof state_}, at::kByte);
    std::memcpy(bytes.mutable_data_ptr(), &state_, sizeof state_);
    return bytes.getIntrusivePtr();
  }

  void set_state(const c10::TensorImpl& new_state) override {
    at::detail::check_rng_state(new_state);
    State state;
    TORCH_CHECK_VALUE(new_state.numel() == sizeof state, "the state of an NPU generator has ", sizeof state,
                      " bytes, not ", new_state.numel());
    std::memcpy(&state, new_state.data(), sizeof state);
    set_offset(state.offset);
    state_.seed = state.seed;
  }

 private:
  struct State {
    uint64_t seed;
    uint64_t offset;
  };

  NPUGeneratorImpl* clone_impl() const override {
    auto* copy = new NPUGeneratorImpl(device().index());
    copy->state_ = state_;
    return copy;
  }

  State state_{c10::default_rng_seed_val, 0};
};

namespace detail {

inline const at::Generator& getDefaultNPUGenerator(c10::DeviceIndex device_index = -1) {
  return c10_npu::get_npu_hooks()->getDefaultGenerator(device_index);
}

inline at::Generator createNPUGenerator(c10::DeviceIndex device_index = -1) {
  return c10_npu::get_npu_hooks()->getNewGenerator(device_index);
}

}  // namespace detail
}  // namespace at_npu
