#include "simulator/execution/generator.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>

#include <cstring>

#include "core/error.h"
#include "simulator/streams/state.h"

namespace ab::device {
namespace {

// Philox, which a card uses, makes four numbers at a time.
constexpr uint64_t kOffsetStep = 4;

class Generator final : public c10::GeneratorImpl {
 public:
  Generator(DeviceIndex device, RandomState state)
      : GeneratorImpl(c10::Device(kNpu, device), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1)), state_(state) {}

  void set_current_seed(uint64_t seed) override { state_ = {seed, 0}; }
  uint64_t current_seed() const override { return state_.seed; }
  uint64_t get_offset() const override { return state_.offset; }

  void set_offset(uint64_t offset) override {
    if (offset % kOffsetStep != 0) fail(AB_ERROR_VALUE, "offset must be a multiple of 4, but is ", offset);
    state_.offset = offset;
  }

  uint64_t seed() override {
    set_current_seed(c10::detail::getNonDeterministicRandom(/*is_cuda=*/true));
    return state_.seed;
  }

  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    const at::TensorBase bytes = at::detail::empty_cpu({sizeof state_}, at::kByte);
    std::memcpy(bytes.mutable_data_ptr(), &state_, sizeof state_);
    return bytes.getIntrusivePtr();
  }

  void set_state(const c10::TensorImpl& bytes) override {
    at::detail::check_rng_state(bytes);
    RandomState state;
    if (bytes.numel() != sizeof state) {
      fail(AB_ERROR_VALUE, "the state of an NPU generator has ", sizeof state, " bytes, not ", bytes.numel());
    }
    std::memcpy(&state, bytes.data(), sizeof state);
    set_offset(state.offset);
    state_.seed = state.seed;
  }

 private:
  GeneratorImpl* clone_impl() const override { return new Generator(device().index(), state_); }

  RandomState state_;
};

std::vector<at::Generator>& default_generators() {
  static auto* const all = [] {
    auto* generators = new std::vector<at::Generator>;
    for (int device = 0; device < kMaxDevices; ++device) generators->push_back(new_generator(device));
    return generators;
  }();
  return *all;
}

// SplitMix64's finaliser.
uint64_t mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

thread_local const RandomScope* running = nullptr;

}  // namespace

at::Generator new_generator(DeviceIndex device) {
  return at::make_generator<Generator>(device, RandomState{c10::default_rng_seed_val, 0});
}

const at::Generator& default_generator(DeviceIndex device) { return default_generators()[device]; }

void seed_default_generators(uint64_t seed) {
  for (at::Generator& generator : default_generators()) {
    const std::lock_guard held(generator.mutex());
    generator.set_current_seed(seed);
  }
}

RandomScope::RandomScope(DeviceIndex device, bool rehearsal)
    : device_(device), rehearsal_(rehearsal), outer_(std::exchange(running, this)) {}

RandomScope::~RandomScope() { running = outer_; }

RandomState RandomScope::next(const std::optional<at::Generator>& given) const {
  at::Generator generator = given && given->defined() ? *given : default_generator(device_);
  if (generator.device().type() != kNpu) {
    fail(AB_ERROR_RUNTIME, "Expected a 'npu' device type for generator but found '", generator.device().type(), "'");
  }
  const std::lock_guard held(generator.mutex());
  const RandomState state{generator.current_seed(), generator.get_offset()};
  if (!rehearsal_) generator.set_offset(state.offset + kOffsetStep);
  return state;
}

RandomState next_random_state() {
  TORCH_INTERNAL_ASSERT(running != nullptr, "next_random_state is for use inside a launch");
  return running->next(std::nullopt);
}

at::Generator cpu_generator(RandomState state) {
  // At offset 0 this is the CPU's own sequence for the seed, which lets random operators be checked against it.
  at::Generator generator = at::make_generator<at::CPUGeneratorImpl>(state.seed);
  if (state.offset == 0) return generator;

  // Seeding takes only 32 bits, so operators would repeat one another within a long run. Fill the whole state.
  auto* cpu = generator.get<at::CPUGeneratorImpl>();
  at::mt19937 engine = cpu->engine();
  auto data = engine.data();
  uint64_t counter = mix(mix(state.seed) + state.offset);
  for (uint32_t& word : data.state_) word = static_cast<uint32_t>(mix(counter += 0x9e3779b97f4a7c15));
  engine.set_data(data);
  cpu->set_engine(engine);
  return generator;
}

}  // namespace ab::device
